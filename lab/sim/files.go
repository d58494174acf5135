package sim

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

var (
	errDenied = errors.New("access is denied")
	errNoFile = errors.New("the system cannot find the path specified")
)

// isOrdinaryUser reports whether the container has only the rights that a Windows host gives to Users.
func (c *Container) isOrdinaryUser() bool {
	return c.kubelet.Machine.OS == corev1.Windows && strings.EqualFold(ptr.Deref(c.WindowsOptions().RunAsUserName, ""), "ContainerUser")
}

func (c *Container) readFile(file string) (string, error) {
	content, exists := c.Files[file]
	switch {
	case !exists:
		return "", fmt.Errorf("open %s: %w", file, errNoFile)
	case c.isOrdinaryUser() && c.kubelet.Machine.network.currentFaults().UsersCannotRead:
		return "", fmt.Errorf("open %s: %w", file, errDenied)
	}
	return content, nil
}

// writeFile succeeds only in an emptyDir volume, and discards the content.
func (c *Container) writeFile(file string) error {
	switch {
	case !slices.Contains(c.emptyDirs, path.Dir(file)):
		return fmt.Errorf("open %s: %w", file, errNoFile)
	case c.isOrdinaryUser() && c.kubelet.Machine.network.currentFaults().UsersCannotWrite:
		return fmt.Errorf("open %s: %w", file, errDenied)
	}
	return nil
}

// mountTest is agnhost's mounttest.
func mountTest(_ context.Context, c *Container) error {
	flags := NewFlags()
	written := flags.String("new_file_0644", "", "")
	read := flags.String("file_content", "", "")
	if err := flags.Parse(c.Command[1:]); err != nil {
		return err
	}
	if *written != "" {
		if err := c.writeFile(*written); err != nil {
			return fmt.Errorf("error writing new file %q: %w", *written, err)
		}
	}
	if *read != "" {
		if _, err := c.readFile(*read); err != nil {
			return fmt.Errorf("error reading file content for %q: %w", *read, err)
		}
	}
	return nil
}
