package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// Remove undoes Plan in reverse order. It resets the machines first, so that no pin is removed while one could still be a node.
func (c *Cluster) Remove(in steps.Input, p *plan.Plan, target plan.Removal) error {
	all := c.removableHosts(in)
	selected, err := selectHosts(in, all, target)
	if err != nil {
		return err
	}
	var nodes []*corev1.Node
	for _, h := range selected {
		if h.node != nil {
			nodes = append(nodes, h.node)
		}
	}
	drained := maintenance.PlanDrain(in, p, nodes)
	var listed []string
	for _, h := range selected {
		step := h.resetStep()
		if target.Forget {
			step = h.forgetStep()
		}
		p.Add(step)
		if step.OnHost {
			c.toIdentify = append(c.toIdentify, h)
		}
		if h.node != nil {
			step.Needs = []string{drained[h.node.Name]}
			p.Add(steps.DeleteNode(h.node, step.ID))
		}
		if h.listed {
			listed = append(listed, h.Host.Address)
		}
	}
	switch {
	case target.All:
		c.network.RemoveAll(in, p, target.Restore)
		in.CleanUp(p, target.Restore, tokens.Access("deletecollection"), func(ctx context.Context, run *plan.Run) error {
			return deleteTokens(ctx, run.Client, cluster.OwnSelector)
		})
		c.identifyUnusedHosts(p, all)
	case len(listed) == 1:
		p.Notef("Remove %s from the file too, or the next apply joins it again.", listed[0])
	case len(listed) > 1:
		p.Notef("Remove %s from the file too, or the next apply joins them again.", words.List(listed))
	}
	return nil
}

// identifyUnusedHosts makes Inspect check the file's other hosts too, because one of them may still be joined when the pins are removed.
func (c *Cluster) identifyUnusedHosts(p *plan.Plan, all []removableHost) {
	for _, h := range all {
		if !h.used && len(p.Steps) > 0 {
			c.toIdentify = append(c.toIdentify, h)
			p.InspectsHosts = true
		}
	}
}

// selectHosts returns the machines to remove. A host that dormer is not known to have changed is selected only if --host names it.
func selectHosts(in steps.Input, all []removableHost, target plan.Removal) ([]removableHost, error) {
	for _, pool := range target.Pools {
		_, listed := in.Config.Pool(pool)
		if !listed && !slices.ContainsFunc(all, func(h removableHost) bool { return h.record.Pool == pool }) {
			return nil, platform.UnknownPool(pool)
		}
	}
	for _, name := range target.Hosts {
		switch matches := hostsNamed(all, name); {
		case len(matches) == 0:
			return nil, fmt.Errorf("%q is neither a host in the file nor a node that dormer added; `dormer status` lists them", name)
		case !isOneMachine(matches):
			return nil, ambiguousNameError(all, name)
		}
	}
	return lists.Where(all, func(h removableHost) bool {
		covered := h.used && (target.All || slices.Contains(target.Pools, h.record.Pool))
		return covered || slices.ContainsFunc(target.Hosts, h.hasName)
	}), nil
}

// names lists the values of --host that select this machine. Some may be empty.
func (h removableHost) names() []string {
	return []string{h.record.Host, h.record.Node, h.record.NodeIP, h.Host.Address, h.Host.NodeName, h.Expected.HostID, h.hostLabel()}
}

func (h removableHost) hostLabel() string {
	if h.node == nil {
		return ""
	}
	return h.node.Labels[config.HostLabel]
}

func (h removableHost) hasName(name string) bool {
	return name != "" && slices.ContainsFunc(h.names(), func(own string) bool { return strings.EqualFold(own, name) })
}

func hostsNamed(all []removableHost, name string) []removableHost {
	return lists.Where(all, func(h removableHost) bool { return h.hasName(name) })
}

// isOneMachine reports whether all the entries are the same machine, which may have joined under several node names.
// A clone has the same host label too, but is Ready at another address.
func isOneMachine(some []removableHost) bool {
	readyAt := map[string]bool{}
	for _, h := range some {
		if h.hostLabel() == "" || h.hostLabel() != some[0].hostLabel() {
			return len(some) == 1
		}
		if isReady(h.node) {
			readyAt[h.record.NodeIP] = true
		}
	}
	return len(readyAt) <= 1
}

// ambiguousNameError explains that a name matches several machines, such as the SSH alias of one and the node name of another.
func ambiguousNameError(all []removableHost, name string) error {
	text := fmt.Sprintf("nothing was changed, because %q names more than one machine:", name)
	for _, h := range hostsNamed(all, name) {
		text += "\n  - the host " + h.name()
		if h.record.Node != "" {
			text += ", whose node is " + h.record.Node
		}
		if unique, found := lists.Lookup(h.names(), func(own string) bool { return len(hostsNamed(all, own)) == 1 }); found {
			text += ": pass --host " + words.Shell(unique)
		} else {
			text += ": list it in the file under another address, and pass that"
		}
	}
	return errors.New(text)
}
