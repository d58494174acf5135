// Package winhost simulates a Windows Server as dormer sees it: real OpenSSH and real PowerShell,
// a folder in place of drive C:, and stand-ins for the programs and cmdlets that only Windows has.
// The stand-ins reject what the real ones are known to reject.
package winhost

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

//go:embed profile.ps1
var profile []byte

//go:embed permissions.ps1
var permissionsProfile []byte

// Site is what all hosts of a lab share.
type Site struct {
	ControlPlane *controlplane.ControlPlane
	Network      *sim.Network
	Registry     *sim.Registry
	// Standin is the path of the program built from lab/cmd/standin.
	Standin string
	// AuthorizedKeys is the file of keys that may log in.
	AuthorizedKeys string
}

// Host is one running machine.
type Host struct {
	// Address is where its SSH server listens.
	Address string

	site    Site
	dir     string
	machine *sim.Machine
	life    context.Context
	running sync.WaitGroup
	// images are those that the kubelet had containerd pull.
	images sync.Map

	mutex sync.Mutex
	state State
	// stops has a function to stop each running service, process and SSH connection, by name.
	stops   map[string]func()
	counter int
}

// Start boots a fresh Windows Server 2022, which runs until ctx ends.
func Start(ctx context.Context, site Site, dir, name, ip string) (*Host, error) {
	h := &Host{site: site, dir: dir, life: ctx, stops: map[string]func(){}}
	h.machine = site.Network.Attach(corev1.Windows, ip, h.admits)
	standIns := slices.Concat(profile, permissionsProfile, []byte(EgressProfile))
	err := errors.Join(os.MkdirAll(h.home(), 0o755), h.write(filepath.Join(dir, "config/powershell/profile.ps1"), standIns), h.NewHostKey())
	for _, name := range []string{"whoami", "hostname", "cmd", "curl", "tar", "sc", "schtasks", "shutdown", "powershell"} {
		err = errors.Join(err, h.write(h.Path(`C:\Windows\System32\`+name+".exe"), Executable(site.Standin, name, "")))
	}
	err = errors.Join(err, os.MkdirAll(h.Path(`C:\Windows\Temp`), 0o755))
	for _, name := range []string{"login", "cmdlet"} {
		err = errors.Join(err, h.write(filepath.Join(dir, name), Executable(site.Standin, name, "")))
	}
	if err != nil {
		return nil, err
	}
	h.Change(func(s *State) {
		*s = State{
			Name: strings.ToUpper(name), UUID: string(uuid.NewUUID()),
			Build: 20348, FreeGB: 80, MemoryMB: 16383, Elevated: true, Containers: "Available", BootTime: time.Now().Add(-time.Hour),
			Addresses: []Address{{IPAddress: ip, InterfaceAlias: "Ethernet"}}, Routes: slices.Clone(Routes),
		}
	})
	return h, errors.Join(h.serveStandins(), h.serveSSH(ip))
}

// Wait waits for everything to stop. Call it after the context has ended.
func (h *Host) Wait() { h.running.Wait() }

// Executable returns the content of a file that, when run, has the lab simulate the program.
func Executable(standin, program, version string) []byte {
	return fmt.Appendf(nil, "#!%s %s\n%s\n", standin, program, version)
}

// Path converts a Windows path to a local one. A path that PowerShell has already converted is unchanged.
func (h *Host) Path(windows string) string {
	path := strings.ReplaceAll(windows, `\`, "/")
	if rest, found := strings.CutPrefix(path, "C:/"); found {
		return filepath.Join(h.dir, "C", rest)
	}
	return path
}

func (h *Host) home() string { return h.Path(`C:\Users\Administrator`) }

func (h *Host) exists(windows string) bool {
	_, err := os.Stat(h.Path(windows))
	return err == nil
}

func (h *Host) write(path string, content []byte) error {
	// Windows has no executable bit, so every file gets one here.
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755))
}

// Files lists the files on drive C: that are outside C:\Windows. A name with a backslash
// or a colon comes from a .NET call that bypassed the simulated drive.
func (h *Host) Files() []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(h.Path(`C:\`)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "Windows/") {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// State is a copy of what the cmdlets see.
func (h *Host) State() State {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.state.clone()
}

// Change modifies the host's state.
func (h *Host) Change(change func(*State)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change(&h.state)
	shown := h.state.clone()
	shown.Revision = shown.UBR()
	data, _ := json.Marshal(shown)
	// It fails only once the lab's folder is being removed.
	if file := filepath.Join(h.dir, "state.json"); os.WriteFile(file+".new", data, 0o600) == nil {
		_ = os.Rename(file+".new", file)
	}
}

func (h *Host) admits(port sim.Port) bool {
	return h.State().Admits(string(port.Protocol), port.Number, "")
}

// track makes something stoppable under a name, until the returned function is called.
func (h *Host) track(name string, stop func()) (untrack func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.stops[name] = stop
	return func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(h.stops, name)
	}
}

func (h *Host) nextID() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.counter++
	return h.counter
}

// tracked returns the stop functions whose names start with prefix.
func (h *Host) tracked(prefix string) []func() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var stops []func()
	for name, stop := range h.stops {
		if strings.HasPrefix(name, prefix) {
			stops = append(stops, stop)
		}
	}
	return stops
}

func (h *Host) stop(prefix string) {
	for _, stop := range h.tracked(prefix) {
		stop()
	}
}
