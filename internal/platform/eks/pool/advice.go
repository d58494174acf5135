package pool

import (
	"fmt"
	"maps"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/words"
)

// advice lists notes about a pool's group, including safer settings that need new nodes. Plans and exports both show them.
func (r rollout) advice() []string {
	if r.IsManual() {
		return nil
	}
	notes := []string{
		r.imageAdvice(), r.metadataAdvice(), r.memoryAdvice(), r.zoneAdvice(), r.tagAdvice(), r.propagatedTagAdvice(),
		r.sizeAdvice(), r.spotAdvice(),
	}
	return lists.Without(append(notes, r.inv.Skipped...), "")
}

func (r rollout) imageAdvice() string {
	const expiry = " Amazon makes the pool's AMI private around %s. After that, the pool cannot launch nodes."
	var note string
	switch running := r.inv.Images[r.group.SourceImage]; {
	case r.EKS.OwnAMI() && !running.Published.IsZero():
		note = fmt.Sprintf("Pool %s uses the AMI %s."+expiry, r.Name, r.image, running.PrivateFrom())
	case r.isNew:
	case r.hasNewerLinux(r.group):
		note = fmt.Sprintf("Pool %s runs Amazon Linux %s, and the newest release is %s. Add %s, which replaces its nodes.",
			r.Name, r.group.ReleaseVersion, r.release, r.settingToAdd("ami: "+config.LatestAMI))
	case r.image != "" && r.group.SourceImage != r.image:
		note = fmt.Sprintf("Pool %s runs %s, and Amazon's newest AMI is %s. With eks.ami set to %s, apply replaces the nodes.",
			r.Name, r.group.SourceImage, r.image, config.LatestAMI)
		note += words.If(!running.Published.IsZero(), fmt.Sprintf(expiry, running.PrivateFrom()))
	}
	return note
}

// settingToAdd returns a setting for the pool together with the place in the configuration where it goes.
func (p Pool) settingToAdd(setting string) string {
	place := "its eks block"
	if p.implied {
		// An entry of another name would make a second pool.
		setting = "linuxPools: [{name: " + p.Name + ", " + setting + "}]"
		place = "the top-level eks block"
	} else if p.IsLinux() {
		place = "its entry in eks.linuxPools"
	}
	return "`" + setting + "` to " + place + words.If(p.inEksctlFile, " of the dormer.yaml that `dormer init --from` or --dry-run writes")
}

func (r rollout) metadataAdvice() string {
	switch {
	case r.EKS.DisablePodIMDS != nil:
		return ""
	case r.hopLimit > inventory.HopLimitHostOnly:
		return fmt.Sprintf("Every pod of pool %s can use its node's IAM role. "+
			"To prevent that, add %s, which replaces its nodes. "+
			"If pods need that role, add `disablePodIMDS: false`.", r.Name, r.settingToAdd("disablePodIMDS: true"))
	case r.isNew && len(r.old) == 0 && len(r.EKS.Policies) > 0:
		return fmt.Sprintf("Only pods with hostNetwork can use the policies of pool %s. If others need them, add %s.",
			r.Name, r.settingToAdd("disablePodIMDS: false"))
	}
	return ""
}

func (r rollout) memoryAdvice() string {
	if r.IsLinux() || !r.isStock() {
		return ""
	}
	risk := "Pool " + r.Name + " reserves no memory for Windows, so its pods can starve a node."
	if r.inEksctlFile || r.inv.NeedsStockImage() {
		// No single setting fixes this here, so the note is shown only for a new group.
		return words.If(r.isNew, risk+" Give each pod a memory limit, or set eks.group to self-managed.")
	}
	effect := words.If(!r.isNew, ", which replaces its nodes")
	return risk + " Add " + r.settingToAdd("reservedMemory: "+config.RecommendedReservedMemory) + effect + "."
}

func (r rollout) zoneAdvice() string {
	zones := inventory.ZonesOf(r.subnets)
	if !r.isNew || len(zones) != 1 || len(r.EKS.Subnets)+len(r.EKS.Zones) > 0 {
		return ""
	}
	return fmt.Sprintf("All nodes of pool %s will be in %s. To survive the loss of a zone, name subnets in several zones under eks.subnets.",
		r.Name, zones[0])
}

// unlistedTags returns the sorted keys of the tags that the pool does not have.
func (p Pool) unlistedTags(tags inventory.Tags) []string {
	return lists.Without(slices.Sorted(maps.Keys(tags)), slices.Collect(maps.Keys(p.tags))...)
}

func (r rollout) tagAdvice() string {
	dropped := r.unlistedTags(r.group.LaunchTags)
	return words.If(len(dropped) > 0,
		fmt.Sprintf("The nodes of pool %s keep these tags, which the file no longer lists, until they are replaced: %s.",
			r.Name, words.List(dropped)))
}

// propagatedTagAdvice notes the tags that were added in place and are no longer listed. Terraform removes such tags by itself.
func (r rollout) propagatedTagAdvice() string {
	g := r.group
	dropped := lists.Where(r.unlistedTags(g.PropagatedTags.UserTags()), func(key string) bool {
		_, inTemplate := g.LaunchTags[key]
		// dormer also tags the node group, which tells its tags apart from those that EKS gives the Auto Scaling group.
		_, onGroup := g.Tags[key]
		byEKS := g.Managed && (!onGroup || key == inventory.AutoscalerTag+"enabled" || key == inventory.AutoscalerTag+r.inv.Cluster.Name)
		return !inTemplate && !byEKS
	})
	return words.If(g.Own && len(dropped) > 0, fmt.Sprintf("New instances of pool %s get tags that the file does not list: %s. "+
		"To stop that, delete them from the Auto Scaling group %s.", r.Name, words.List(dropped), g.AutoScalingGroup))
}

func (r rollout) sizeAdvice() string {
	return words.If(r.autoscaled && !r.EKS.Autoscaler && r.EKS.Size != nil, "Cluster Autoscaler runs in this cluster and scales pool "+r.Name+
		", so its size is only the initial size. To scale it, change minSize and maxSize.")
}

func (r rollout) spotAdvice() string {
	return words.If(r.EKS.Spot && !r.isManaged() && !r.inv.Runs("node-termination-handler"), "Nothing drains a Spot instance of pool "+r.Name+
		" before AWS terminates it. Run aws-node-termination-handler, or use a managed node group.")
}
