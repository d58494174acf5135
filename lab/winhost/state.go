package winhost

import (
	"cmp"
	"slices"
	"time"
)

// Routes are the adapter's routes that a new virtual switch drops: one through a gateway, and one on-link.
var Routes = []Route{{"169.254.0.7/32", "127.0.0.1"}, {"169.254.0.8/32", "0.0.0.0"}}

// State is all of the host's state other than its files. The cmdlets of profile.ps1 read it as JSON, by these field names.
type State struct {
	Name string
	// UUID is the firmware's UUID, in lower case. A cloned host may have the same one.
	UUID     string
	Build    int
	FreeGB   int
	Elevated bool
	// Containers is the feature's InstallState: Available, InstallPending or Installed.
	Containers string
	BootTime   time.Time
	Reboots    int
	// Offline makes the host close every new SSH connection.
	Offline bool
	// PowerShellLogin makes PowerShell the login shell, in place of cmd.
	PowerShellLogin bool
	// BrokenKubelet is a version or a flag with which the kubelet service exits as soon as it has started.
	// A script that waits for it times out at once.
	BrokenKubelet string
	// ClockStopped keeps every wait of a script from timing out.
	ClockStopped bool
	// PoliciesLost makes HNS lose the load balancer policies of a running kube-proxy. Traffic is not affected.
	PoliciesLost bool

	// Revision is the patch level. With 0, the host has a recent one of its build.
	Revision int
	MemoryMB int
	// ClockAhead is the number of seconds by which the host's clock is ahead.
	ClockAhead int
	// Team names the adapter that is a NIC team, if any.
	Team string
	// FeatureFailures is how many more times Get-WindowsFeature fails after Windows has restarted.
	FeatureFailures int
	// PullGB is the disk space that each image takes when ctr pulls it.
	PullGB int
	// CalicoBoot is the LastBootTime that Calico has stored in the registry.
	CalicoBoot time.Time `json:",omitzero"`
	// CalicoLate keeps calico-node from deleting the networks of the previous boot.
	CalicoLate bool

	Sandboxes   []Sandbox
	Addresses   []Address
	Routes      []Route
	Services    []Service
	Processes   []Process
	Rules       []Rule
	Networks    []HNSNetwork
	Endpoints   []HNSEndpoint
	Policies    []Policy
	Permissions []Permission
	Tasks       []Task
	// PluginFolder is where the kubelet, when it last started, looked for FlexVolume drivers to run.
	PluginFolder string
}

// Address is an IPv4 address of an adapter.
type Address struct{ IPAddress, InterfaceAlias string }

// Route is a route of the adapter.
type Route struct{ DestinationPrefix, NextHop string }

// Service is a Windows service.
type Service struct {
	Name, PathName, DependsOn string
	// Restarts is set if Windows restarts the service after every failure.
	Running, Restarts bool
}

// Process is a program that a pod started.
type Process struct {
	ID   int
	Path string
	// Version is the version of the file when the process started.
	Version string
	Started time.Time
}

// Rule is an inbound firewall rule.
type Rule struct {
	Name, Protocol string
	// LocalPort is 0 for any port. LastPort is 0 unless it ends a range.
	LocalPort, LastPort int
	Program             string
}

// HNSNetwork is a network of the Host Networking Service.
type HNSNetwork struct {
	Name, ManagementIP string
	Subnets            []struct{ AddressPrefix string }
}

// HNSEndpoint is an endpoint of a pod, or one that a network has for the host itself.
type HNSEndpoint struct{ Name, IPAddress string }

// Policy is a registry value that Group Policy has set.
type Policy struct {
	Key, Name string
	Value     int
}

// copyList never returns nil, because PowerShell would treat null as a list with one item.
func copyList[T any](items []T) []T { return append([]T{}, items...) }

func (s State) clone() State {
	s.Addresses = copyList(s.Addresses)
	s.Routes = copyList(s.Routes)
	s.Services = copyList(s.Services)
	s.Processes = copyList(s.Processes)
	s.Rules = copyList(s.Rules)
	s.Networks = copyList(s.Networks)
	s.Policies = copyList(s.Policies)
	s.Permissions = copyList(s.Permissions)
	s.Endpoints, s.Sandboxes = copyList(s.Endpoints), copyList(s.Sandboxes)
	s.Tasks = copyList(s.Tasks)
	return s
}

// UBR returns the patch level (update build revision) that the registry has.
func (s State) UBR() int {
	return cmp.Or(s.Revision, map[int]int{17763: 7678, 26100: 7171}[s.Build], 4052)
}

// Service returns nil if there is none of that name.
func (s State) Service(name string) *Service {
	if i := slices.IndexFunc(s.Services, func(service Service) bool { return service.Name == name }); i >= 0 {
		return &s.Services[i]
	}
	return nil
}

func (s State) network(name string) *HNSNetwork {
	if i := slices.IndexFunc(s.Networks, func(network HNSNetwork) bool { return network.Name == name }); i >= 0 {
		return &s.Networks[i]
	}
	return nil
}

func (s State) hasAddress(ip string) bool {
	return slices.ContainsFunc(s.Addresses, func(address Address) bool { return address.IPAddress == ip })
}
