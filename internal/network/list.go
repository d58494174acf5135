package network

import (
	"context"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
)

// List is the networks that a platform supports. It must not be empty, because the first one is the default.
type List []Provider

// Where keeps the networks that have a capability.
func (l List) Where(isCapable func(Info) bool) List {
	return lists.Where(l, func(provider Provider) bool { return isCapable(provider.Info()) })
}

// Read has every network read the cluster, since a removal also reverts one that the cluster no longer runs.
func (l List) Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot) (Selection, error) {
	var all List
	for _, provider := range l {
		withFacts, err := provider.Read(ctx, client, s)
		if err != nil {
			return Selection{}, err
		}
		all = append(all, withFacts)
	}
	return all.Select(s), nil
}

// Select picks the network that the cluster runs.
func (l List) Select(s *snapshot.Snapshot) Selection {
	name := WellKnown(s)
	for _, provider := range l {
		if name == "" && provider.Detect(s) {
			name = provider.Info().Name
		}
	}
	return l.named(name)
}

// At picks the network that the user has named, or else the one that the cluster runs.
func (l List) At(site artifact.Site) Selection {
	if site.Network != "" {
		return l.named(site.Network)
	}
	return l.Select(site.Snapshot)
}

func (l List) named(name string) Selection {
	i := slices.IndexFunc(l, func(provider Provider) bool { return provider.Info().Name == name })
	return Selection{Provider: l[max(i, 0)], Detected: name, all: l}
}

// Selection is the pod network of one cluster.
type Selection struct {
	// Provider is the default one if the cluster runs no network of the list.
	Provider
	// Detected names the network that the cluster runs, supported or not. It is empty if none was recognised.
	Detected string
	all      List
}

// Plan plans the selected network, or blocks the plan if the cluster runs one that is not supported.
func (s Selection) Plan(in steps.Input, p *plan.Plan, c Cluster) HNS {
	supported := lists.Map(s.all, func(provider Provider) string { return provider.Info().Supported })
	c.Supported = strings.Join(supported, ", and to ")
	if s.Detected != "" && s.Detected != s.Info().Name {
		p.Block("The cluster's pod network is "+s.Detected+".", Advice(s.Detected, c.Supported))
		return HNS{}
	}
	return s.Provider.Plan(in, p, c)
}

// RemoveAll adds the steps that delete dormer's objects and revert its changes, once the nodes are gone.
// The pins are part of it, because they must be restored before a network is uninstalled.
func (s Selection) RemoveAll(in steps.Input, p *plan.Plan, restore bool) {
	if restore && len(in.Ledger.Entries) > 0 {
		in.RefuseRestoreWithForeignNodes(p)
	}
	in.DeleteOwn(p, func(object *cluster.Object) bool {
		return slices.ContainsFunc(s.all, func(provider Provider) bool { return provider.Keeps(object) })
	})
	for _, provider := range slices.Backward(s.all) {
		provider.Remove(in, p, restore)
	}
	if restore {
		guard.Restore(in, p)
	}
	for _, provider := range slices.Backward(s.all) {
		provider.Uninstall(in, p, restore)
	}
}
