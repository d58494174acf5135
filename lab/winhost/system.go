package winhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

func unknownUse(c *call) error { return fmt.Errorf("invalid syntax: %q", c.args) }

func (h *Host) whoami(_ context.Context, c *call) error {
	if slices.Equal(c.args, []string{"/user"}) {
		_, err := fmt.Fprintln(c.out, `lab\administrator `+sessionUser)
		return err
	}
	level := map[bool]string{true: "S-1-16-12288", false: "S-1-16-8192"}[h.State().Elevated]
	_, err := fmt.Fprintln(c.out, "Mandatory Label    Label    "+level)
	return err
}

func (h *Host) hostname(_ context.Context, c *call) error {
	_, err := fmt.Fprintln(c.out, h.State().Name)
	return err
}

// cmd supports only rmdir, which does not delete a running program but still exits with 0.
func (h *Host) cmd(_ context.Context, c *call) error {
	if len(c.args) != 5 || strings.Join(c.args[:4], " ") != "/c rmdir /s /q" {
		return unknownUse(c)
	}
	state, inside := h.State(), c.args[4]+`\`
	if slices.ContainsFunc(state.Processes, func(p Process) bool { return strings.HasPrefix(p.Path, inside) }) ||
		slices.ContainsFunc(state.Services, func(s Service) bool { return s.Running && strings.Contains(s.PathName, inside) }) {
		_, err := fmt.Fprintln(c.errOut, "Access is denied.")
		return err
	}
	h.Change(func(s *State) { s.deletePermissions(c.args[4]) })
	return os.RemoveAll(h.path(c, c.args[4]))
}

func (h *Host) tar(ctx context.Context, c *call) error {
	if len(c.args) != 4 || c.args[0] != "-xf" || c.args[2] != "-C" {
		return unknownUse(c)
	}
	return c.run(tools.Command(ctx, h.dir, "tar", "-xf", h.path(c, c.args[1]), "-C", h.path(c, c.args[3])))
}

// shutdown restarts Windows when its delay is over, or sooner if nobody is logged in.
func (h *Host) shutdown(_ context.Context, c *call) error {
	if len(c.args) < 3 || c.args[0] != "/r" || c.args[1] != "/t" {
		return unknownUse(c)
	}
	seconds, err := strconv.Atoi(c.args[2])
	if err != nil {
		return err
	}
	overSSH := len(h.tracked("ssh/")) > 0
	h.running.Go(func() {
		delay, cancel := context.WithTimeout(h.life, time.Duration(seconds)*time.Second)
		defer cancel()
		_ = tools.Until(delay, func() bool { return overSSH && len(h.tracked("ssh/")) == 0 })
		h.Reboot()
	})
	return nil
}

// Reboot restarts Windows. Flannel's HNS network is lost, and Calico's networks are kept.
func (h *Host) Reboot() {
	h.Change(func(s *State) { s.Offline = true })
	h.stop("ssh/")
	_ = h.stopService("containerd", true)
	_ = h.machine.SetTunnel(sim.Tunnel{})
	if tools.Sleep(h.life, 500*time.Millisecond) != nil {
		return
	}
	h.Change(func(s *State) {
		s.Offline = false
		s.BootTime = time.Now().Add(time.Duration(s.Reboots) * time.Second)
		s.Reboots++
		s.Networks = slices.DeleteFunc(s.Networks, func(n HNSNetwork) bool { return strings.HasPrefix(n.Name, "flannel.") })
		s.Containers = strings.Replace(s.Containers, "InstallPending", "Installed", 1)
	})
	for _, service := range h.State().Services {
		_ = h.startService(service.Name)
	}
}

// cmdlet makes the changes that the cmdlets of profile.ps1 ask for.
func (h *Host) cmdlet(_ context.Context, c *call) (err error) {
	if !h.State().Elevated {
		return errors.New("access is denied")
	}
	switch verb, args := c.args[0], c.args[1:]; verb {
	case "new-service":
		return h.newService(Service{Name: args[0], PathName: args[1], DependsOn: args[2]})
	case "change-service":
		return h.changeService(args[0], func(s *Service) { s.PathName = args[1] })
	case "start-service":
		return h.startService(args[0])
	case "stop-service":
		return h.stopService(args[0], args[1] == "True")
	case "stop-process":
		h.stop("process/" + args[0] + "/")
	case "fail-feature":
		h.Change(func(s *State) { s.FeatureFailures-- })
		return errors.New("the request to list features available on the specified server failed")
	case "install-feature":
		h.Change(func(s *State) { s.Containers = "InstallPending" })
	case "new-rule", "set-rule":
		return h.setRule(args, verb == "new-rule")
	case "get-entries":
		_, err = fmt.Fprint(c.out, h.State().entries(args[0]))
	case "set-acl":
		return h.setACL(args[0], args[1])
	case "remove-rule":
		h.Change(func(s *State) { s.Rules = slices.DeleteFunc(s.Rules, func(r Rule) bool { return r.Name == args[0] }) })
	case "new-route":
		h.Change(func(s *State) { s.Routes = append(s.Routes, Route{args[0], args[1]}) })
	case "remove-network":
		h.RemoveNetwork(args[0])
		err = h.machine.SetTunnel(sim.Tunnel{})
		h.stop("ssh/")
	default:
		return unknownUse(c)
	}
	return err
}
