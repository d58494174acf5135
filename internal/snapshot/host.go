package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// WindowsHosts is not a Kubernetes kind. It carries a machine's report to the rules and into a bundle.
var WindowsHosts = cluster.Kind{APIVersion: bundleAPI, Kind: "WindowsHost", Resource: "windowshosts"}

const hostVersion = 1

// Host is the report of the diagnose script on one machine. A part is nil if it was not read.
type Host struct {
	// Name is the name of the machine's node, if that is known.
	Name    string    `json:"-"`
	Version int       `json:"version"`
	Time    time.Time `json:"time,omitzero"`
	// NotSeen says why the script did not run. Unread says why single parts failed, by their JSON keys.
	NotSeen string            `json:"notSeen,omitempty"`
	Unread  map[string]string `json:"unread,omitempty"`

	System   *HostSystem   `json:"system,omitempty"`
	Disk     *HostDisk     `json:"disk,omitempty"`
	Programs *HostPrograms `json:"programs,omitempty"`
	HNS      *HNS          `json:"hns,omitempty"`
	Pods     *HostPods     `json:"pods,omitempty"`
	Firewall *Firewall     `json:"firewall,omitempty"`
	Defender *Defender     `json:"defender,omitempty"`
	Logs     *HostLogs     `json:"logs,omitempty"`
	Setup    *HostSetup    `json:"setup,omitempty"`
}

// HostSetup is what dormer's own script has set up. The rest is empty unless ByDormer is set.
type HostSetup struct {
	ByDormer bool `json:"byDormer"`
	// KubeletFlags has the names of the flags, with dashes and without values.
	KubeletFlags []string `json:"kubeletFlags,omitempty"`
	// OpenFolders lists the private folders that an account other than SYSTEM and Administrators can access.
	OpenFolders []string `json:"openFolders,omitempty"`
}

// HostSystem describes Windows itself.
type HostSystem struct {
	// Version has the patch level, as in 10.0.20348.2762.
	Version   string    `json:"version"`
	Booted    time.Time `json:"booted,omitzero"`
	Addresses []struct {
		Address string `json:"address"`
		Adapter string `json:"adapter"`
	} `json:"addresses"`
}

// HostDisk describes drive C:.
type HostDisk struct {
	FreeGB int `json:"freeGB"`
	SizeGB int `json:"sizeGB"`
}

// HostPrograms lists the node's services, and the processes that may run as pods instead.
type HostPrograms struct {
	Services  []Program `json:"services"`
	Processes []Program `json:"processes"`
}

// Program is a service or a process. A process has no State.
type Program struct {
	Name    string    `json:"name"`
	State   string    `json:"state,omitempty"`
	Started time.Time `json:"started,omitzero"`
}

// HNS is the state of the Host Networking Service.
type HNS struct {
	Networks      []HNSNetwork `json:"networks"`
	Endpoints     int          `json:"endpoints"`
	LoadBalancers int          `json:"loadBalancers"`
	// Dangling counts the load balancers that name an endpoint which does not exist.
	Dangling int `json:"dangling"`
}

// HNSNetwork has its Type in lower case, such as overlay, l2bridge or nat.
type HNSNetwork struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// HostPods is what containerd and HNS together show of the node's pods.
type HostPods struct {
	// Disconnected lists the pods that run on the pod network and have no HNS endpoint.
	Disconnected []struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"disconnected"`
}

// Firewall has the active profiles and the enabled inbound rules.
type Firewall struct {
	Profiles []FirewallProfile `json:"profiles"`
	Rules    []FirewallRule    `json:"rules"`
}

// FirewallProfile is Domain, Private or Public.
type FirewallProfile struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	// Blocks is set if the default inbound action is to block.
	Blocks bool `json:"blocks"`
	// LocalRules is false where Group Policy ignores the machine's own rules.
	LocalRules bool `json:"localRules"`
}

// FirewallRule has Any for every profile, protocol or port. A port may be a range.
type FirewallRule struct {
	Name     string   `json:"name"`
	Allows   bool     `json:"allows"`
	Local    bool     `json:"local"`
	Profiles string   `json:"profiles"`
	Protocol string   `json:"protocol"`
	Ports    []string `json:"ports"`
}

// Defender is Microsoft's virus scanner.
type Defender struct {
	Scans              bool `json:"scans"`
	ExcludesContainerd bool `json:"sparesContainerd"`
}

// HostLogs has each program's newest log files, oldest first.
type HostLogs struct {
	Files []LogFile `json:"files"`
}

// LogFile has the last lines of a log that look like errors.
type LogFile struct {
	// Program is kubelet, containerd, kube-proxy, network or storage.
	Program string    `json:"program"`
	File    string    `json:"file"`
	Written time.Time `json:"written,omitzero"`
	SizeMB  int       `json:"sizeMB,omitempty"`
	Lines   []string  `json:"lines"`
}

// UnseenHost returns the report for a machine on which the script did not run.
func UnseenHost(name string, why error) Host {
	return Host{Name: name, Version: hostVersion, NotSeen: why.Error()}
}

// ParseHost reads the script's document.
func ParseHost(data []byte) (Host, error) {
	var document struct {
		Metadata struct{ Name string }
		Spec     Host
	}
	err := json.Unmarshal(data, &document)
	host := document.Spec
	host.Name = document.Metadata.Name
	switch {
	case host.Version > hostVersion:
		return Host{}, fmt.Errorf("it has format version %d, and this dormer reads up to %d; use a newer dormer", host.Version, hostVersion)
	case err != nil:
		// The error is not wrapped, because a partly decoded report must not be mistaken for one with a harmless type error.
		return Host{}, errors.New(err.Error())
	case host.Version < 1 || host.Name == "":
		return Host{}, errors.New("it lacks its name or its format version; run the script from `dormer export diagnose-script` again")
	}
	return host, nil
}

// hostEntry masks again what the script has masked, since the script may be old or edited.
func hostEntry(host Host) *entry {
	host.NotSeen = redactMessage(host.NotSeen)
	for part, why := range host.Unread {
		host.Unread[part] = redactMessage(why)
	}
	if host.Logs != nil {
		for _, file := range host.Logs.Files {
			for i, line := range file.Lines {
				file.Lines[i] = redactMessage(line)
			}
		}
	}
	put := func(b *builder) {
		// The later of two reports from one machine is used. But a report that is over a day old does not hide that the machine is unreachable
		// now.
		if i := slices.IndexFunc(b.Hosts, func(other Host) bool { return other.Name == host.Name }); i < 0 {
			b.Hosts = append(b.Hosts, host)
		} else if b.Hosts[i].Time.Before(host.Time) || host.NotSeen != "" && b.Time.Sub(b.Hosts[i].Time) > 24*time.Hour {
			b.Hosts[i] = host
		}
	}
	return &entry{WindowsHosts, &metav1.ObjectMeta{Name: host.Name}, put, func() json.RawMessage {
		return cluster.Nest([]string{"spec"}, cluster.JSON(host))
	}}
}
