//go:build unix && !linux

package output

import "os"

// copyACL does nothing on this system. The temporary file keeps the ACL that its folder gives to new files.
func copyACL(*os.File, string) error { return nil }
