package pin

import (
	"os"

	"golang.org/x/sys/windows"
)

func hasHardLinks(path string, _ os.FileInfo) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// copyAttributes has nothing to copy: the access control list is kept when the file is replaced.
func copyAttributes(*os.File, string) error { return nil }
