//go:build unix

package output

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit gives a temporary file the owner, group, ACL and mode of the file that it replaces.
func inherit(temp *os.File, path string, old fs.FileInfo) error {
	mode := old.Mode().Perm()
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		// Only root may change the owner. Any other user becomes the owner of the new file.
		_ = temp.Chown(int(stat.Uid), -1)
		if err := temp.Chown(-1, int(stat.Gid)); err != nil {
			// The file stays in another group, so that group gets no more permissions than all other users have.
			mode &= 0o707 | mode<<3
		}
	}
	if err := copyACL(temp, path); err != nil {
		return err
	}
	if now, err := temp.Stat(); err == nil && now.Mode().Perm() == mode {
		// A file system without modes, such as FAT or an SMB mount, may refuse the call.
		return nil
	}
	return temp.Chmod(mode)
}
