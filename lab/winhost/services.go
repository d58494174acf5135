package winhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

const containerdConfig = `C:\Program Files\containerd\config.toml`

func noService(name string) error {
	return fmt.Errorf("cannot find any service with service name '%s'", name)
}

func (h *Host) newService(service Service) error {
	if h.State().Service(service.Name) != nil {
		return fmt.Errorf("service %s already exists", service.Name)
	}
	h.Change(func(s *State) { s.Services = append(s.Services, service) })
	return nil
}

func (h *Host) changeService(name string, change func(*Service)) (err error) {
	h.Change(func(s *State) {
		if service := s.Service(name); service != nil {
			change(service)
		} else {
			err = noService(name)
		}
	})
	return err
}

func (h *Host) deleteService(name string) error {
	if service := h.State().Service(name); service == nil || service.Running {
		return fmt.Errorf("service %s does not exist, or is only marked for deletion while it runs", name)
	}
	h.Change(func(s *State) {
		s.Services = slices.DeleteFunc(s.Services, func(service Service) bool { return service.Name == name })
	})
	return nil
}

func (h *Host) startService(name string) (err error) {
	state := h.State()
	service := state.Service(name)
	switch {
	case service == nil:
		return noService(name)
	case service.Running:
		return nil
	case service.DependsOn != "":
		err = h.startService(service.DependsOn)
	}
	switch {
	case err != nil:
	case name == "kubelet" && state.BrokenKubelet != "" &&
		slices.Contains(append(strings.Fields(service.PathName), versionOf(h.Path(`C:\k\kubelet.exe`))), state.BrokenKubelet):
		return h.write(h.Path(kubeletLog), []byte(`E0101 00:00:00.000000    4120 run.go:72] "command failed" `+
			`err="failed to parse kubelet flag: unknown flag: --windows-priorityclass"`+"\n"))
	case name == "kubelet":
		err = h.startKubelet(service.PathName)
	case state.Containers != "Installed":
		err = errors.New("failed to load vmcompute.dll, ensure that the Containers feature is installed")
	case !h.exists(`C:\Program Files\containerd\containerd-shim-runhcs-v1.exe`):
		err = errors.New("runtime io.containerd.runhcs.v1 binary not installed")
	}
	err = errors.Join(err, h.readAtStart(name))
	if err != nil {
		return fmt.Errorf("failed to start service %s: %w", name, err)
	}
	return h.changeService(name, func(s *Service) { s.Running = true })
}

func (h *Host) stopService(name string, force bool) error {
	for _, other := range h.State().Services {
		if other.DependsOn != name || !other.Running {
			continue
		}
		if !force {
			return fmt.Errorf("cannot stop service %s because it has dependent services", name)
		}
		if err := h.stopService(other.Name, force); err != nil {
			return err
		}
	}
	h.stop("service/" + name)
	return h.changeService(name, func(s *Service) { s.Running = false })
}

func (h *Host) sc(_ context.Context, c *call) error {
	switch {
	case len(c.args) == 2 && c.args[0] == "delete":
		return h.deleteService(c.args[1])
	case len(c.args) == 6 && c.args[0] == "failure" && c.args[2] == "reset=" && c.args[4] == "actions=":
		return h.changeService(c.args[1], func(s *Service) { s.Restarts = strings.HasPrefix(c.args[5], "restart/") })
	}
	return unknownUse(c)
}

func (h *Host) containerd(_ context.Context, c *call) error {
	switch {
	case slices.Contains(c.args, "--register-service"):
		// containerd's default recovery actions give up after two failures in a day.
		return h.newService(Service{Name: "containerd", PathName: `C:\Program Files\containerd\containerd.exe`})
	case slices.Contains(c.args, "--unregister-service"):
		return h.deleteService("containerd")
	}
	return unknownUse(c)
}

// cniFolder reads one of the CNI folders from containerd's configuration. The default is inside containerd's own folder.
func (h *Host) cniFolder(key string) string {
	config, _ := os.ReadFile(h.Path(containerdConfig))
	setting := regexp.MustCompile(`(?s)^version = 3\n.*\[plugins\.'io\.containerd\.cri\.v1\.runtime'\.cni\]\n(?:\w[^\n]*\n)*` +
		key + ` = \[?'([^']+)'`)
	if match := setting.FindSubmatch(config); match != nil {
		return h.Path(string(match[1]))
	}
	return h.Path(`C:\Program Files\containerd\cni`)
}
