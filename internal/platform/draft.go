package platform

import (
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
)

// DraftFlags are the flags of `dormer init` that describe the first pool. A platform ignores those that it has no use for.
type DraftFlags struct {
	Pool           string
	Windows        windows.Release
	Hosts          []string
	AllowReboot    bool
	SSH            config.SSH
	InstallFlannel bool

	Size            int
	InstanceType    string
	CreateEndpoints bool
	// ManagedElsewhere is nil if the user has not answered, and empty if the answer is none.
	ManagedElsewhere []string
}

// Validate checks every flag before dormer connects, when the platform is not known yet.
func (f DraftFlags) Validate() error {
	// Only the eks blocks have a field for each of the remaining flags.
	draft := NewDraft(f)
	draft.EKS.ManagedElsewhere = f.ManagedElsewhere
	draft.Pools[0].EKS = config.EKSPool{Size: &f.Size, InstanceTypes: []string{f.InstanceType}}
	return draft.Validate()
}

// Draft is the dormer.yaml that `init` is about to write. A platform adds its own fields, with comments and examples.
type Draft struct {
	config.Document
	Flags DraftFlags
}

// NewDraft returns the part of the file that all platforms share. It has one pool.
func NewDraft(flags DraftFlags) *Draft {
	pool := config.Pool{Name: flags.Pool, Windows: flags.Windows}
	for _, address := range flags.Hosts {
		pool.Hosts = append(pool.Hosts, config.Host{Address: address})
	}
	draft := &Draft{Flags: flags}
	draft.Config = config.Config{
		APIVersion: config.APIVersion,
		Kind:       config.Kind,
		Pools:      []config.Pool{pool},
		SSH:        flags.SSH,
		Network:    config.Network{InstallFlannel: flags.InstallFlannel},
	}
	draft.AddComments(config.Comments{
		"owner":                  {Inline: "The cluster already has pools. This name separates this file from the one that created them."},
		"cluster.id":             {Inline: "dormer refuses any other cluster."},
		"pools.windows":          {Inline: "2019, 2022 or 2025"},
		"pools.taints":           {Example: `["` + config.DefaultTaint + `"]`, Inline: "Nodes get this taint unless you list others."},
		"network.installFlannel": {Inline: "dormer installs it only if no node has a pod network."},
	})
	return draft
}
