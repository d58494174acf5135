package output

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// inherit gives a draft the access control list of the file that it replaces. Otherwise it would have its folder's.
func inherit(draft *os.File, path string, _ fs.FileInfo) error {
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
		// A file system without such lists, such as FAT, gives a null one.
		return err
	}
	var parts windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(draft.Name(), windows.SE_FILE_OBJECT, parts, nil, nil, list, nil)
}
