package output

import (
	"bytes"
	"encoding/binary"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAReplacedFileKeepsItsACL(t *testing.T) {
	enter(t)
	// The owner and the user 1234 may read, and the group may not, although the mode shows 0640.
	const version, noID = 2, 0xffffffff
	acl, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, []struct {
		Tag, Permissions uint16
		ID               uint32
	}{{0x01, 6, noID}, {0x02, 4, 1234}, {0x04, 0, noID}, {0x10, 4, noID}, {0x20, 0, noID}})
	must(t, err, os.WriteFile("file", nil, 0o600))
	if err := unix.Setxattr("file", aclAttribute, acl, 0); err != nil {
		t.Skipf("this file system takes no ACL: %v", err)
	}
	write(t, "file", report)
	got := make([]byte, len(acl))
	if _, err := unix.Getxattr("file", aclAttribute, got); err != nil || !bytes.Equal(got, acl) {
		t.Errorf("got the ACL %x, %v", got, err)
	}
}

func TestAReplacedFileKeepsItsOwner(t *testing.T) {
	enter(t)
	must(t, os.WriteFile("file", nil, 0o600))
	if err := os.Chown("file", 1234, 5678); err != nil {
		t.Skipf("only root may give a file away: %v", err)
	}
	write(t, "file", report)
	var stat syscall.Stat_t
	if err := syscall.Stat("file", &stat); err != nil || stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("got %d:%d, %v", stat.Uid, stat.Gid, err)
	}
}
