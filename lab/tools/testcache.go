package tools

import "flag"

// DisableTestCache keeps `go test` from saving this run's result. Call it in TestMain, before m.Run.
//
// The cache knows only the packages that a test imports, so it cannot see a change to a program that the test builds.
// cmd/go saves no result without the log of the files that the test read, and this turns that log off.
func DisableTestCache() error {
	// Parsing later would set the flag again.
	if !flag.Parsed() {
		flag.Parse()
	}
	return flag.Set("test.testlogfile", "")
}
