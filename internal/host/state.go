package host

import (
	_ "embed"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
)

// Port is an inbound firewall rule.
type Port struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	// Port is a number, a range such as 9000-9100, or Any.
	Port string `json:"port"`
	// Program limits the rule to one program, unless it is empty.
	Program string `json:"program"`
}

// healthPorts are what load balancers probe. kube-proxy itself listens on each Service's health check
// node port, so a rule for the program covers them whatever the cluster's range of node ports is.
var healthPorts = []Port{
	{Name: "kube-proxy-health", Protocol: "TCP", Port: "10256"},
	{Name: "health-check-node-ports", Protocol: "TCP", Port: "Any", Program: `C:\k\kube-proxy.exe`},
}

// PoolPorts are the rules for a pool's firewallPorts.
func PoolPorts(pool config.Pool) []Port {
	var ports []Port
	for _, r := range pool.PortRanges() {
		ports = append(ports, Port{Name: strings.ToLower(r.Protocol) + "-" + r.Ports(), Protocol: r.Protocol, Port: r.Ports()})
	}
	return ports
}

// Access says who may open a folder.
type Access string

// The kinds of access.
const (
	// Private folders belong to SYSTEM and Administrators alone.
	Private Access = "private"
	// Inherited folders have their parent's permissions.
	Inherited Access = "inherited"
	// ForContainers keeps the drive's permissions inside a private folder. ContainerUser reads its volumes through them.
	ForContainers Access = "containers"
)

// Folder is a folder that dormer creates, and removes when the host leaves.
type Folder struct {
	Path   string `json:"path"`
	Access Access `json:"access"`
}

// folders has each parent before its children.
var folders = []Folder{
	{`C:\k`, Private}, {`C:\Program Files\containerd`, Inherited},
	{`C:\etc\kubernetes`, Private}, {`C:\etc\kubernetes\pki`, Inherited}, {`C:\etc\kubernetes\manifests`, Inherited},
	{`C:\etc\cni`, Private}, {`C:\etc\cni\net.d`, Inherited},
	{`C:\opt\cni`, Private}, {`C:\run\flannel`, Private}, {`C:\var\lib\cni`, Private},
	{`C:\var\lib\kubelet`, Private}, {`C:\var\lib\kubelet\pki`, Private}, {`C:\var\lib\kubelet\pods`, ForContainers},
	{`C:\var\log\kubelet`, Private}, {`C:\var\log\containerd`, Private},
}

// Recovery is what Windows does each time that a service fails, in the format of sc.exe.
type Recovery struct {
	Service string `json:"service"`
	Actions string `json:"actions"`
}

// Task is a script that Windows runs as SYSTEM at an interval.
type Task struct {
	Name    string `json:"name"`
	Minutes int    `json:"minutes"`
	Script  string `json:"script"`
}

//go:embed rotate-logs.ps1
var rotateLogs string

// State is the part of a host that the script can change while the node runs.
type State struct {
	Folders  []Folder   `json:"folders"`
	Firewall []Port     `json:"firewall"`
	Recovery []Recovery `json:"recovery"`
	Tasks    []Task     `json:"tasks"`
	// Exclusions are the programs whose files Defender does not scan.
	Exclusions []string `json:"exclusions"`
}

// State is what a host with these settings should have.
func (s Settings) State() State {
	state := State{
		Folders:  slices.Clone(folders),
		Firewall: slices.Concat(s.Ports, healthPorts),
		// By default, Windows stops restarting containerd after two failures in a day.
		Recovery:   []Recovery{{"containerd", "restart/10000"}, {"kubelet", "restart/10000"}},
		Tasks:      []Task{{"dormer-rotate-logs", 15, rotateLogs}},
		Exclusions: []string{},
	}
	// The pod network's programs run as SYSTEM.
	for _, path := range s.Leftovers.Folders {
		state.Folders = append(state.Folders, Folder{path, Private})
	}
	if s.DefenderExclusions {
		state.Exclusions = windows.DefenderExclusions
	}
	return state
}

// Leftovers are what the pod network's own pods put on a host, and what Leave removes.
type Leftovers struct {
	Folders       []string `json:"folders"`
	FirewallRules []string `json:"firewallRules"`
	RegistryKeys  []string `json:"registryKeys"`
}
