package pin

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const openFiles = "/proc/self/fd"

// openUnnamed makes a file that giveName can later link to path.
// It returns nil if the file system has no such files, or if too many are open.
func openUnnamed(path string, count int) *os.File {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || uint64(count) > limit.Cur/2 || unix.Access(openFiles, unix.X_OK) != nil {
		return nil
	}
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}

func giveName(file *os.File) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint(openFiles, "/", file.Fd()), unix.AT_FDCWD, file.Name(), unix.AT_SYMLINK_FOLLOW)
}
