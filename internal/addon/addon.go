// Package addon defines what dormer needs from a program that runs on every Windows node, such as kube-proxy.
// Each package below it implements Provider for one add-on, except hostprocess, which is code that they share.
package addon

import (
	"context"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
)

// Provider is an add-on. Only Status does I/O. Embed Defaults for the methods that you do not need.
type Provider interface {
	// AppliesTo reports whether the Windows nodes of such a cluster need the add-on.
	AppliesTo(env Environment) bool
	// Plan adds the steps that run the add-on on the pools' nodes. They come after the pod network, and before any node joins.
	Plan(in steps.Input, p *plan.Plan, c Cluster)
	// Status checks once whether the add-on is ready on a node. A new or upgraded node is not used before it is.
	Status(ctx context.Context, client *cluster.Client, node string) (wait.State, error)
	// Artifacts lists the files and images that a new node fetches for the add-on.
	Artifacts(site artifact.Site) artifact.Set
	// Rules lists what `dormer check` can find wrong with the add-on.
	Rules() []check.Rule
}

// Cloud is a cloud in which a platform creates machines.
type Cloud string

// The clouds.
const (
	AWS   Cloud = "AWS"
	Azure Cloud = "Azure"
)

// Environment decides which add-ons apply. It is known even without a cluster to read.
type Environment struct {
	// Cloud is empty if the user provides the machines.
	Cloud Cloud
	// Network names the pod network that dormer sets up. It is empty if the machine image has a pod network and kube-proxy built in.
	Network string
}

// Cluster is what the platform and the pod network tell an add-on about the cluster.
type Cluster struct {
	// APIEndpoint is the API server's host:port as nodes reach it, never the address of its Service.
	APIEndpoint string
	// HNS is empty if dormer does not set up the pod network, or if the network has blocked the plan.
	HNS network.HNS
	// SyncedPoolLabel, if set, marks the pools' nodes that the platform adds without config.PoolLabel.
	SyncedPoolLabel string
	// LabelsAfterProviderID is set if some pool's nodes get their labels only after they have a provider ID.
	LabelsAfterProviderID bool
}

// Defaults implements the methods of Provider that a simple add-on does not need.
type Defaults struct{}

// Status does not wait for the add-on.
func (Defaults) Status(context.Context, *cluster.Client, string) (wait.State, error) {
	return wait.Done, nil
}

// Artifacts returns no files or images.
func (Defaults) Artifacts(artifact.Site) artifact.Set { return artifact.Set{} }

// Rules returns no rules.
func (Defaults) Rules() []check.Rule { return nil }

// List is add-ons in the order of their steps.
type List []Provider

// For keeps the add-ons that apply. A platform calls it before any other method.
func (l List) For(env Environment) List {
	return lists.Where(l, func(provider Provider) bool { return provider.AppliesTo(env) })
}

// Plan adds the steps of every add-on.
func (l List) Plan(in steps.Input, p *plan.Plan, c Cluster) {
	for _, provider := range l {
		provider.Plan(in, p, c)
	}
}

// Status returns the state of the first add-on that is not ready on a node, or wait.Done.
func (l List) Status(ctx context.Context, client *cluster.Client, node string) (wait.State, error) {
	for _, provider := range l {
		state, err := provider.Status(ctx, client, node)
		if err != nil || state != wait.Done {
			return state, err
		}
	}
	return wait.Done, nil
}

// Artifacts lists the files and images of every add-on.
func (l List) Artifacts(site artifact.Site) artifact.Set {
	var all artifact.Set
	for _, provider := range l {
		all = artifact.Join(all, provider.Artifacts(site))
	}
	return all
}
