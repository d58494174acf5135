package eks

import (
	"fmt"
	"maps"
	"slices"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/words"
)

// advice lists what to know about a pool's group, and the safer settings that need new nodes. Plans and exports both show it.
func (k *Cluster) advice(c course) []string {
	if c.isManual() {
		return nil
	}
	notes := []string{
		k.imageAdvice(c), c.metadataAdvice(), k.memoryAdvice(c), c.zoneAdvice(), c.tagAdvice(), k.passedOnAdvice(c),
		k.sizeAdvice(c), k.spotAdvice(c),
	}
	return slices.DeleteFunc(append(notes, k.skipped...), func(note string) bool { return note == "" })
}

func (k *Cluster) imageAdvice(c course) string {
	const expiry = " Amazon makes the pool's image private around %s, and the group can then launch no node."
	var note string
	switch running := k.Images[c.group.release]; {
	case c.EKS.OwnAMI() && !running.Published.IsZero():
		note = fmt.Sprintf("Pool %s names %s."+expiry, c.Name, c.image, running.privateFrom())
	case c.isNew:
	case c.hasNewerLinux(c.group):
		note = fmt.Sprintf("Pool %s runs Amazon Linux %s, and the newest release is %s. Add %s, which replaces its nodes.",
			c.Name, c.group.version, c.release, c.addition("ami: "+config.LatestAMI))
	case c.image != "" && c.group.release != c.image:
		note = fmt.Sprintf("Pool %s runs %s, and Amazon's newest image is %s. With eks.ami set to %s, apply replaces the nodes.",
			c.Name, c.group.release, c.image, config.LatestAMI)
		note += when(!running.Published.IsZero(), fmt.Sprintf(expiry, running.privateFrom()))
	}
	return note
}

// addition gives the line that sets one of the pool's fields, and says where it goes.
func (p pool) addition(setting string) string {
	place := "its eks block"
	if p.implied {
		// An entry of another name would make a second pool.
		setting, place = "linuxPools: [{name: "+p.Name+", "+setting+"}]", "the top-level eks block"
	} else if p.isLinux() {
		place = "its entry in eks.linuxPools"
	}
	return "`" + setting + "` to " + place + when(p.inEksctlFile, " of the dormer.yaml that `dormer init --from` or --dry-run gives")
}

func (c course) metadataAdvice() string {
	switch {
	case c.EKS.DisablePodIMDS != nil:
		return ""
	case c.hops > hostOnly:
		return fmt.Sprintf("Every pod of pool %s can take its node's AWS role. "+
			"To end that, add %s, which replaces its nodes. "+
			"If pods need that role, add `disablePodIMDS: false`.", c.Name, c.addition("disablePodIMDS: true"))
	case c.isNew && len(c.old) == 0 && len(c.EKS.Policies) > 0:
		return fmt.Sprintf("Only pods in the host's network can use the policies of pool %s. If others need them, add %s.",
			c.Name, c.addition("disablePodIMDS: false"))
	}
	return ""
}

func (k *Cluster) memoryAdvice(c course) string {
	if c.isLinux() || !c.isStock() {
		return ""
	}
	risk := "Pool " + c.Name + " reserves no memory for Windows, so its pods can starve a node."
	if c.inEksctlFile || k.NeedsStockImage() {
		// No one line changes that here, so it is said once.
		return when(c.isNew, risk+" Give each pod a memory limit, or use a self-managed group.")
	}
	return risk + " Add " + c.addition("reservedMemory: "+config.RecommendedReservedMemory) + when(!c.isNew, ", which replaces its nodes") + "."
}

func (c course) zoneAdvice() string {
	zones := zonesOf(c.subnets)
	if !c.isNew || len(zones) != 1 || len(c.EKS.Subnets)+len(c.EKS.Zones) > 0 {
		return ""
	}
	return fmt.Sprintf("All nodes of pool %s will be in %s. To outlast the loss of a zone, name subnets of several under eks.subnets.", c.Name, zones[0])
}

func (c course) tagAdvice() string {
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(c.group.launchTags)), func(key string) bool {
		_, listed := c.tags[key]
		return listed
	})
	return when(len(dropped) > 0,
		fmt.Sprintf("The nodes of pool %s keep tags that have left the file until its group is replaced: %s.", c.Name, words.List(dropped)))
}

// passedOnAdvice is about tags that were added in place. Terraform takes those off by itself.
func (k *Cluster) passedOnAdvice(c course) string {
	g := c.group
	dropped := distinct(slices.Collect(maps.Keys(g.passedOn.users())), func(key string) string {
		_, listed := c.tags[key]
		_, inTemplate := g.launchTags[key]
		// dormer tags a managed group too, which sets its tags apart from those that EKS gives the Auto Scaling group.
		_, onGroup := g.tags[key]
		byEKS := g.Managed && (!onGroup || key == autoscalerTag+"enabled" || key == autoscalerTag+k.Cluster.Name)
		return when(!listed && !inTemplate && !byEKS, key)
	})
	return when(g.Own && len(dropped) > 0, fmt.Sprintf("New instances of pool %s get tags that the file does not list: %s. "+
		"To end that, delete them from the Auto Scaling group %s.", c.Name, words.List(dropped), g.Scaling))
}

func (k *Cluster) sizeAdvice(c course) string {
	return when(c.autoscaled && !c.EKS.Autoscaler && c.EKS.Size != nil, "Cluster Autoscaler runs in this cluster and sets the count of pool "+c.Name+
		", so its size counts only at the start. Change minSize and maxSize to move the count.")
}

func (k *Cluster) spotAdvice(c course) string {
	return when(c.EKS.Spot && !c.isManaged() && !k.runs("node-termination-handler"), "Nothing drains a Spot instance of pool "+c.Name+
		" before AWS ends it. Run aws-node-termination-handler, or use a managed group.")
}
