package eksctl

import (
	"cmp"

	"dormer.dev/dormer/internal/config"
)

func (g *group) metadataService() {
	stated := g.fieldFor(g.from, "disablePodIMDS", g.machines+".disablePodIMDS")
	g.spec.PodIMDSUnstated = stated.Shape == config.Null
	if g.boolean(stated, false) {
		g.spec.DisablePodIMDS = new(true)
	}
}

// keepPodIMDS sets eksctl's default explicitly, because dormer's own is the opposite.
func (t *translation) keepPodIMDS() {
	for i := range t.config.Pools {
		spec := &t.config.Pools[i].EKS
		spec.DisablePodIMDS = cmp.Or(spec.DisablePodIMDS, new(false))
	}
	for i := range t.config.EKS.LinuxPools {
		spec := &t.config.EKS.LinuxPools[i]
		spec.DisablePodIMDS = cmp.Or(spec.DisablePodIMDS, new(false))
	}
}

// staysSelfManaged reports whether the pool is self-managed. A Linux group under nodeGroups becomes a managed one.
func (g *group) staysSelfManaged() bool { return !g.managed && g.isWindows() }

func (g *group) updates() {
	update := g.field(g.from, "updateConfig")
	limit := func(key string) int { return *cmp.Or(g.number(g.fieldFor(update, key, g.machines+"."+key)), new(0)) }
	count, percentage := limit("maxUnavailable"), limit("maxUnavailablePercentage")
	g.finish(update, "")
	parallel := count > 1 || percentage > 0
	if g.staysSelfManaged() {
		if parallel {
			g.note("this is ignored, because only a managed group has this setting, as in eksctl.", update)
		}
		return
	}
	g.spec.MaxUnavailable, g.spec.MaxUnavailablePercentage = count, percentage
	if parallel {
		g.note("this limits the updates that EKS makes. Where dormer replaces a group, it drains one node at a time.", update)
	}
}

func (g *group) processes() {
	listed := g.fieldFor(g.from, "asgSuspendProcesses", g.machines+".suspendProcesses")
	if names := g.texts(listed); g.staysSelfManaged() {
		g.spec.SuspendProcesses = names
	} else if len(names) > 0 {
		g.note("EKS runs the Auto Scaling group of a managed group, so none of its processes is suspended.", listed)
	}
}
