//go:build unix

package output

import (
	"io/fs"
	"os"
	"syscall"
)

// inherit gives a draft the owner, group, ACL and mode of the file that it replaces.
func inherit(draft *os.File, path string, old fs.FileInfo) error {
	mode := old.Mode().Perm()
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		// Only root may give a file away. Anyone else becomes its owner.
		_ = draft.Chown(int(stat.Uid), -1)
		if err := draft.Chown(-1, int(stat.Gid)); err != nil {
			// The draft stays in another group, which gets no more than everybody has.
			mode &= 0o707 | mode<<3
		}
	}
	if err := copyACL(draft, path); err != nil {
		return err
	}
	if now, err := draft.Stat(); err == nil && now.Mode().Perm() == mode {
		// A file system without modes, such as FAT or an SMB mount, may refuse the call.
		return nil
	}
	return draft.Chmod(mode)
}
