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
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/words"
)

// Remove undoes Plan in reverse: machines first, so that no pin is lifted while one could still be a node.
func (k *Cluster) Remove(b steps.Input, p *plan.Plan, target platform.Target) error {
	all := k.leavers(b)
	chosen, err := choose(b, all, target)
	if err != nil {
		return err
	}
	var nodes []*corev1.Node
	for _, l := range chosen {
		if l.node != nil {
			nodes = append(nodes, l.node)
		}
	}
	drained := maintenance.PlanDrain(b, p, nodes)
	var listed []string
	for _, l := range chosen {
		step := l.resetStep()
		if target.Forget {
			step = l.forgetStep()
		}
		p.Add(step)
		if step.OnHost {
			k.leaving = append(k.leaving, l)
		}
		if l.node != nil {
			step.Needs = []string{drained[l.node.Name]}
			p.Add(steps.DeleteNode(l.node, step.ID))
		}
		if l.listed {
			listed = append(listed, l.Host.Address)
		}
	}
	switch {
	case target.All:
		k.removeAll(b, p, target.Restore)
		k.askUnused(p, all)
	case len(listed) == 1:
		p.Note(fmt.Sprintf("Take %s out of the file too, or the next apply joins it again.", listed[0]))
	case len(listed) > 1:
		p.Note(fmt.Sprintf("Take %s out of the file too, or the next apply joins them again.", words.List(listed)))
	}
	return nil
}

// askUnused has Inspect ask the file's other hosts too, before the cluster loses what protects it from them.
func (k *Cluster) askUnused(p *plan.Plan, all []leaver) {
	for _, l := range all {
		if !l.used && len(p.Steps) > 0 {
			k.leaving, p.InspectsHosts = append(k.leaving, l), true
		}
	}
}

// choose finds the target's machines. A host that dormer is not known to have touched is taken only by name.
func choose(b steps.Input, all []leaver, target platform.Target) ([]leaver, error) {
	for _, pool := range target.Pools {
		_, listed := b.Config.Pool(pool)
		if !listed && !slices.ContainsFunc(all, func(l leaver) bool { return l.record.Pool == pool }) {
			return nil, platform.UnknownPool(pool)
		}
	}
	for _, name := range target.Hosts {
		switch called := calledBy(all, name); {
		case len(called) == 0:
			return nil, fmt.Errorf("%q is neither a host of the file nor a node that dormer added; `dormer status` lists them", name)
		case !isOneMachine(called):
			return nil, ambiguous(all, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(l leaver) bool {
		covered := l.used && (target.All || slices.Contains(target.Pools, l.record.Pool))
		return !covered && !slices.ContainsFunc(target.Hosts, l.isCalled)
	}), nil
}

// names lists what --host takes for the machine. Some are empty.
func (l leaver) names() []string {
	return []string{l.record.Host, l.record.Node, l.record.NodeIP, l.Host.Address, l.Host.NodeName, l.Expected.HostID, l.hostLabel()}
}

func (l leaver) hostLabel() string {
	if l.node == nil {
		return ""
	}
	return l.node.Labels[config.HostLabel]
}

func (l leaver) isCalled(name string) bool {
	return name != "" && slices.ContainsFunc(l.names(), func(own string) bool { return strings.EqualFold(own, name) })
}

func calledBy(all []leaver, name string) []leaver {
	return slices.DeleteFunc(slices.Clone(all), func(l leaver) bool { return !l.isCalled(name) })
}

// isOneMachine is also true of the Nodes that a host has left by joining under several names.
// A clone has the host's label too, but is Ready at another address.
func isOneMachine(some []leaver) bool {
	readyAt := map[string]bool{}
	for _, l := range some {
		if l.hostLabel() == "" || l.hostLabel() != some[0].hostLabel() {
			return len(some) == 1
		}
		if isReady(l.node) {
			readyAt[l.record.NodeIP] = true
		}
	}
	return len(readyAt) <= 1
}

// ambiguous refuses a name of several machines, such as the SSH alias of one that is the node name of another.
func ambiguous(all []leaver, name string) error {
	text := fmt.Sprintf("nothing was changed, because %q names more than one machine:", name)
	for _, l := range calledBy(all, name) {
		text += "\n  - the host " + l.name()
		if l.record.Node != "" {
			text += ", whose node is " + l.record.Node
		}
		if i := slices.IndexFunc(l.names(), func(own string) bool { return len(calledBy(all, own)) == 1 }); i >= 0 {
			text += ": pass --host " + words.Shell(l.names()[i])
		} else {
			text += ": list it in the file under another address, and pass that"
		}
	}
	return errors.New(text)
}

func (k *Cluster) removeAll(b steps.Input, p *plan.Plan, restore bool) {
	k.network.RemoveAll(b, p, restore)
	b.CleanUp(p, restore, tokens.Access("deletecollection"), func(ctx context.Context, run *plan.Run) error {
		return deleteTokens(ctx, run.Client, cluster.OwnSelector)
	})
}
