package output

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// inherit gives a temporary file the access control list of the file that it replaces. Otherwise it would have its folder's.
func inherit(temp *os.File, path string, _ fs.FileInfo) error {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || descriptor == nil {
		return err
	}
	control, _, err := descriptor.Control()
	if err != nil || control&windows.SE_DACL_PRESENT == 0 {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil || list == nil {
		// A file system without access control lists, such as FAT, returns a null list.
		return err
	}
	var parts windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(temp.Name(), windows.SE_FILE_OBJECT, parts, nil, nil, list, nil)
}
