package eks

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
)

// Launch describes an instance of a manual pool, which must have been applied.
func (k *Cluster) Launch(c *config.Config, name string) (platform.Launch, error) {
	one := *first(k.pools(c), func(p pool) bool { return p.Name == name })
	wall := k.ownFirewall(name)
	if !one.isManual() {
		return platform.Launch{}, fmt.Errorf("pool %s launches its own instances; for instances of yours, add a pool with eks.group: %s", name, config.Manual)
	} else if wall == nil || len(one.subnets) == 0 {
		return platform.Launch{}, fmt.Errorf("pool %s is not set up yet; run `dormer apply`", name)
	}
	// The cluster's tag alone: with dormer's own, the instance would pass for one that dormer may delete.
	l := platform.Launch{
		Image: one.image, InstanceProfile: one.own, SecurityGroups: append(k.sharedFirewalls(one), wall.ID), Subnets: idsOf(one.subnets),
		Tags: tags{k.Cluster.tag(): "owned"},
	}
	needs := fmt.Sprintf("# The instance needs the tag %s, the instance profile %s,\n# and the security groups %s.\n", tags(l.Tags), l.InstanceProfile, strings.Join(l.SecurityGroups, " and "))
	l.UserData = strings.Replace(k.userData(one, ""), "\n", "\n"+needs, 1)
	l.Command = fmt.Sprintf("%s --image-id %s --instance-type %s --subnet-id %s --security-group-ids %s --iam-instance-profile Name=%s "+
		"--tag-specifications 'ResourceType=instance,Tags=[{Key=%s,Value=owned}]' --metadata-options 'HttpTokens=required,HttpPutResponseHopLimit=%d' "+
		"--block-device-mappings 'DeviceName=%s,Ebs={VolumeSize=%d,VolumeType=%s,Encrypted=true}' --user-data file://%s",
		k.Cluster.cli("ec2 run-instances"), l.Image, one.EKS.InstanceTypes[0], l.Subnets[0], strings.Join(l.SecurityGroups, " "), l.InstanceProfile,
		k.Cluster.tag(), one.hops, k.Images[l.Image].device, one.EKS.VolumeSize, one.EKS.VolumeType, platform.UserDataFile)
	return l, nil
}

// NeededByInstances lists the steps that must be done before an instance of a manual pool can join. Those about groups are not among them.
func NeededByInstances(p *plan.Plan) []string {
	aboutGroups := []string{groupStep, scaleStep, shrinkStep, tuneStep, tagsStep, "cordon", "drain/", "delete/"}
	return slices.DeleteFunc(p.IDs(), func(id string) bool {
		return p.Step(id).Housekeeping || slices.ContainsFunc(aboutGroups, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
	})
}
