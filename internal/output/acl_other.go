//go:build unix && !linux

package output

import "os"

// copyACL has no system call to use here. The draft has the ACL that its folder gives to new files.
func copyACL(*os.File, string) error { return nil }
