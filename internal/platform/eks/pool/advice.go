package pool

import (
	"fmt"
	"maps"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/words"
)

// advice lists what to know about a pool's group, and the safer settings that need new nodes. Plans and exports both show it.
func (r rollout) advice() []string {
	if r.IsManual() {
		return nil
	}
	notes := []string{
		r.imageAdvice(), r.metadataAdvice(), r.memoryAdvice(), r.zoneAdvice(), r.tagAdvice(), r.propagatedTagAdvice(),
		r.sizeAdvice(), r.spotAdvice(),
	}
	return slices.DeleteFunc(append(notes, r.inv.Skipped...), func(note string) bool { return note == "" })
}

func (r rollout) imageAdvice() string {
	const expiry = " Amazon makes the pool's image private around %s, and the group can then launch no node."
	var note string
	switch running := r.inv.Images[r.group.SourceImage]; {
	case r.EKS.OwnAMI() && !running.Published.IsZero():
		note = fmt.Sprintf("Pool %s names %s."+expiry, r.Name, r.image, running.PrivateFrom())
	case r.isNew:
	case r.hasNewerLinux(r.group):
		note = fmt.Sprintf("Pool %s runs Amazon Linux %s, and the newest release is %s. Add %s, which replaces its nodes.",
			r.Name, r.group.ReleaseVersion, r.release, r.addition("ami: "+config.LatestAMI))
	case r.image != "" && r.group.SourceImage != r.image:
		note = fmt.Sprintf("Pool %s runs %s, and Amazon's newest image is %s. With eks.ami set to %s, apply replaces the nodes.",
			r.Name, r.group.SourceImage, r.image, config.LatestAMI)
		note += pick.If(!running.Published.IsZero(), fmt.Sprintf(expiry, running.PrivateFrom()))
	}
	return note
}

// addition gives the line that sets one of the pool's fields, and says where it goes.
func (p Pool) addition(setting string) string {
	place := "its eks block"
	if p.implied {
		// An entry of another name would make a second pool.
		setting, place = "linuxPools: [{name: "+p.Name+", "+setting+"}]", "the top-level eks block"
	} else if p.IsLinux() {
		place = "its entry in eks.linuxPools"
	}
	return "`" + setting + "` to " + place + pick.If(p.inEksctlFile, " of the dormer.yaml that `dormer init --from` or --dry-run gives")
}

func (r rollout) metadataAdvice() string {
	switch {
	case r.EKS.DisablePodIMDS != nil:
		return ""
	case r.hopLimit > inventory.HopLimitHostOnly:
		return fmt.Sprintf("Every pod of pool %s can take its node's AWS role. "+
			"To end that, add %s, which replaces its nodes. "+
			"If pods need that role, add `disablePodIMDS: false`.", r.Name, r.addition("disablePodIMDS: true"))
	case r.isNew && len(r.old) == 0 && len(r.EKS.Policies) > 0:
		return fmt.Sprintf("Only pods in the host's network can use the policies of pool %s. If others need them, add %s.",
			r.Name, r.addition("disablePodIMDS: false"))
	}
	return ""
}

func (r rollout) memoryAdvice() string {
	if r.IsLinux() || !r.isStock() {
		return ""
	}
	risk := "Pool " + r.Name + " reserves no memory for Windows, so its pods can starve a node."
	if r.inEksctlFile || r.inv.NeedsStockImage() {
		// No one line changes that here, so it is said once.
		return pick.If(r.isNew, risk+" Give each pod a memory limit, or use a self-managed group.")
	}
	return risk + " Add " + r.addition("reservedMemory: "+config.RecommendedReservedMemory) + pick.If(!r.isNew, ", which replaces its nodes") + "."
}

func (r rollout) zoneAdvice() string {
	zones := inventory.ZonesOf(r.subnets)
	if !r.isNew || len(zones) != 1 || len(r.EKS.Subnets)+len(r.EKS.Zones) > 0 {
		return ""
	}
	return fmt.Sprintf("All nodes of pool %s will be in %s. To outlast the loss of a zone, name subnets of several under eks.subnets.", r.Name, zones[0])
}

func (r rollout) tagAdvice() string {
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(r.group.LaunchTags)), func(key string) bool {
		_, listed := r.tags[key]
		return listed
	})
	return pick.If(len(dropped) > 0,
		fmt.Sprintf("The nodes of pool %s keep tags that have left the file until its group is replaced: %s.", r.Name, words.List(dropped)))
}

// propagatedTagAdvice is about tags that were added in place. Terraform takes those off by itself.
func (r rollout) propagatedTagAdvice() string {
	g := r.group
	dropped := pick.Distinct(slices.Collect(maps.Keys(g.PropagatedTags.UserTags())), func(key string) string {
		_, listed := r.tags[key]
		_, inTemplate := g.LaunchTags[key]
		// dormer tags a managed group too, which sets its tags apart from those that EKS gives the Auto Scaling group.
		_, onGroup := g.Tags[key]
		byEKS := g.Managed && (!onGroup || key == inventory.AutoscalerTag+"enabled" || key == inventory.AutoscalerTag+r.inv.Cluster.Name)
		return pick.If(!listed && !inTemplate && !byEKS, key)
	})
	return pick.If(g.Own && len(dropped) > 0, fmt.Sprintf("New instances of pool %s get tags that the file does not list: %s. "+
		"To end that, delete them from the Auto Scaling group %s.", r.Name, words.List(dropped), g.AutoScalingGroup))
}

func (r rollout) sizeAdvice() string {
	return pick.If(r.autoscaled && !r.EKS.Autoscaler && r.EKS.Size != nil, "Cluster Autoscaler runs in this cluster and sets the count of pool "+r.Name+
		", so its size counts only at the start. Change minSize and maxSize to move the count.")
}

func (r rollout) spotAdvice() string {
	return pick.If(r.EKS.Spot && !r.isManaged() && !r.inv.Runs("node-termination-handler"), "Nothing drains a Spot instance of pool "+r.Name+
		" before AWS ends it. Run aws-node-termination-handler, or use a managed group.")
}
