package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/guard"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/network/flannel"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/words"
)

// Remove undoes Plan in reverse: machines first, so that no pin is lifted while one could still be a node.
func (k *Cluster) Remove(b change.Basis, p *plan.Plan, target platform.Target) error {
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
	drained := b.Drain(p, nodes)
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
			p.Add(change.DeleteNode(l.node, step.ID))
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
			k.leaving, p.AsksHosts = append(k.leaving, l), true
		}
	}
}

// choose finds the target's machines. A host that dormer is not known to have touched is taken only by name.
func choose(b change.Basis, all []leaver, target platform.Target) ([]leaver, error) {
	for _, pool := range target.Pools {
		_, listed := b.Config.Pool(pool)
		if !listed && !slices.ContainsFunc(all, func(l leaver) bool { return l.record.Pool == pool }) {
			return nil, platform.UnknownPool(pool)
		}
	}
	for _, name := range target.Hosts {
		if !slices.ContainsFunc(all, func(l leaver) bool { return l.isCalled(name) }) {
			return nil, fmt.Errorf("%q is neither a host of the file nor a node that dormer added; `dormer status` lists them", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(l leaver) bool {
		covered := l.used && (target.All || slices.Contains(target.Pools, l.record.Pool))
		return !covered && !slices.ContainsFunc(target.Hosts, l.isCalled)
	}), nil
}

func (l leaver) isCalled(name string) bool {
	names := []string{l.record.Host, l.record.Node, l.record.NodeIP, l.Host.Address, l.Host.NodeName, l.Expected.HostID}
	if l.node != nil {
		names = append(names, l.node.Labels[config.HostLabel])
	}
	return name != "" && slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
}

func (k *Cluster) removeAll(b change.Basis, p *plan.Plan, restore bool) {
	if restore && (len(b.Ledger.Entries) > 0 || slices.ContainsFunc(b.Snapshot.Own, flannel.IsInstalled)) {
		b.RefuseRestoreBesideOthers(p)
	}
	b.DeleteOwn(p, func(o *cluster.Object) bool { return flannel.IsInstalled(o) || calico.Keeps(o) })
	k.calico.Remove(b, p, restore)
	flannel.MoveBack(b, p, restore)
	if restore {
		guard.Restore(b, p)
	}
	// Last, because the steps above probe Linux through it.
	flannel.Uninstall(b, p, restore)
	b.CleanUp(p, restore, tokens.Access("deletecollection"), func(ctx context.Context, run *plan.Run) error {
		return deleteTokens(ctx, run.Client, cluster.OwnSelector)
	})
}
