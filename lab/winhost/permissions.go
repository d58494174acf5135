package winhost

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The SIDs that own files in the lab.
const (
	Administrators = "S-1-5-32-544"
	// OrdinaryUser is a member of Users, and of no other group.
	OrdinaryUser = "S-1-5-21-7-7-7-1001"
	// OtherAdministrator is a member of Administrators who is not logged in.
	OtherAdministrator = "S-1-5-21-7-7-7-1002"
	sessionUser        = "S-1-5-21-7-7-7-500"
)

// The entries of C:\, in SDDL.
const (
	// ServerDrive is what Windows Server installs: Users may add folders anywhere, and files below the top.
	ServerDrive = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)(A;CI;LC;;;BU)(A;CIIO;DC;;;BU)(A;OICIIO;GA;;;CO)"
	// ModifiableDrive is that of the images in which Authenticated Users may change everything.
	ModifiableDrive = ServerDrive + "(A;OICIIO;0x1301bf;;;AU)"
	programFiles    = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)"
)

// Permission is the security descriptor of a path. A path without one is owned by Administrators, and inherits its entries.
type Permission struct {
	Path, Owner string
	// Entries are the explicit entries, in SDDL. Unless the path is Protected, it also inherits its parent's.
	Entries   string
	Protected bool
}

// Right is a bit of an access mask.
type Right int64

// The rights that tests ask about.
const (
	Read      Right = 0x1
	AddFile   Right = 0x2
	AddFolder Right = 0x4
	Rename    Right = 0x10000
)

var accessEntry = regexp.MustCompile(`\(A;([A-Z]*);(\w+);;;([-\w]+)\)`)

func (s State) permission(path string) Permission {
	if i := slices.IndexFunc(s.Permissions, func(p Permission) bool { return p.Path == path }); i >= 0 {
		return s.Permissions[i]
	}
	own := map[string]string{"C:": ServerDrive, `C:\Program Files`: programFiles, `C:\Windows`: programFiles}[path]
	return Permission{Path: path, Owner: Administrators, Entries: own, Protected: own != ""}
}

// SetPermission replaces a path's descriptor. The drive's path is C:.
func (s *State) SetPermission(p Permission) {
	p.Owner = cmp.Or(p.Owner, Administrators)
	s.Permissions = append(slices.DeleteFunc(s.Permissions, func(other Permission) bool { return other.Path == p.Path }), p)
}

func (s *State) deletePermissions(folder string) {
	s.Permissions = slices.DeleteFunc(s.Permissions, func(p Permission) bool { return strings.HasPrefix(p.Path+`\`, folder+`\`) })
}

// entries returns a folder's explicit entries, followed by the inherited ones.
func (s State) entries(folder string) string {
	own := s.permission(folder)
	if own.Protected {
		return own.Entries
	}
	for _, entry := range accessEntry.FindAllStringSubmatch(s.entries(folder[:strings.LastIndex(folder, `\`)]), -1) {
		if !strings.Contains(entry[1], "CI") {
			continue
		}
		flags := "CI"
		if strings.HasPrefix(entry[1], "OI") {
			flags = "OICI"
		}
		// A CREATOR OWNER entry applies only to children.
		if entry[3] == "CO" {
			flags += "IO"
		}
		own.Entries += fmt.Sprintf("(A;%sID;%s;;;%s)", flags, entry[2], entry[3])
	}
	return own.Entries
}

// UserMay reports whether OrdinaryUser has a right on a folder, which need not exist yet.
func (s State) UserMay(right Right, folder string) bool {
	named := map[string]int64{"FA": 0x1f01ff, "GA": 0x1f01ff, "DC": int64(AddFile), "LC": int64(AddFolder)}
	for _, entry := range accessEntry.FindAllStringSubmatch(s.entries(folder), -1) {
		mask, err := strconv.ParseInt(entry[2], 0, 64)
		if err != nil {
			mask = named[entry[2]]
		}
		if slices.Contains([]string{"BU", "AU", "WD", OrdinaryUser}, entry[3]) && !strings.Contains(entry[1], "IO") && mask&int64(right) != 0 {
			return true
		}
	}
	// An owner can give itself any right.
	return s.permission(folder).Owner == OrdinaryUser
}

var descriptor = regexp.MustCompile(`^O:BAD:(P?)(?:AI)?((?:\(A;(?:OI)?(?:CI)?(?:IO)?;\w+;;;[-\w]+\))+)$`)

func (h *Host) setACL(path, sddl string) error {
	match := descriptor.FindStringSubmatch(sddl)
	if match == nil {
		return fmt.Errorf("the SDDL form of a security descriptor object is invalid: %s", sddl)
	}
	h.Change(func(s *State) { s.SetPermission(Permission{Path: path, Entries: match[2], Protected: match[1] != ""}) })
	return nil
}
