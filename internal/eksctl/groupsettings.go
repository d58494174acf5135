package eksctl

import "cmp"

func (g *group) metadataService() {
	stated := g.setting("disablePodIMDS", "disablePodIMDS")
	g.spec.PodIMDSUnstated = !stated.isSet()
	if stated.boolean(false) {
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
	update := g.field("updateConfig")
	limit := func(key string) int { return update.fieldFor(key, g.machines+"."+key).numberOrZero() }
	count, percentage := limit("maxUnavailable"), limit("maxUnavailablePercentage")
	update.finish()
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
	listed := g.setting("asgSuspendProcesses", "suspendProcesses")
	if names := listed.texts(); g.staysSelfManaged() {
		g.spec.SuspendProcesses = names
	} else if len(names) > 0 {
		g.note("EKS runs the Auto Scaling group of a managed group, so none of its processes is suspended.", listed)
	}
}
