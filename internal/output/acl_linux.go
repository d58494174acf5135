package output

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// copyACL matters because the group bits of a file with an ACL are its mask. Without the ACL, the whole group would get them.
func copyACL(draft *os.File, path string) error {
	const largestAttribute = 64 << 10
	acl := make([]byte, largestAttribute)
	size, err := unix.Getxattr(path, aclAttribute, acl)
	switch {
	case errors.Is(err, unix.ENODATA), errors.Is(err, unix.ENOTSUP):
		// The draft may have got one from its folder's default ACL.
		_ = unix.Fremovexattr(int(draft.Fd()), aclAttribute)
		return nil
	case err != nil:
		return err
	}
	return unix.Fsetxattr(int(draft.Fd()), aclAttribute, acl[:size], 0)
}
