package pool

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

// Launch describes an instance of a manual pool, which must have been applied.
func (pl *Planner) Launch(c *config.Config, name string) (platform.Launch, error) {
	np := lists.First(List(pl.inv, c), func(p Pool) bool { return p.Name == name })
	sg := pl.inv.OwnSecurityGroup(name)
	if !np.IsManual() {
		return platform.Launch{}, fmt.Errorf("pool %s launches its own instances; to launch instances yourself, add a pool with eks.group: %s",
			name, config.Manual)
	}
	if sg == nil || len(np.subnets) == 0 {
		return platform.Launch{}, fmt.Errorf("pool %s is not set up yet; run `dormer apply`", name)
	}
	// The instance gets only the cluster's tag. With dormer's tags, it would look like one that dormer may delete.
	l := platform.Launch{
		Image: np.image, InstanceProfile: np.resourceName,
		SecurityGroups: append(np.sharedSecurityGroups(), sg.ID), Subnets: inventory.SubnetIDs(np.subnets),
		Tags: inventory.Tags{pl.inv.Cluster.KubernetesTag(): "owned"},
	}
	needs := fmt.Sprintf("# The instance needs the tag %s, the instance profile %s,\n# and the security groups %s.\n",
		inventory.Tags(l.Tags), l.InstanceProfile, strings.Join(l.SecurityGroups, " and "))
	l.UserData = strings.Replace(np.userData(""), "\n", "\n"+needs, 1)
	l.Command = fmt.Sprintf("%s --image-id %s --instance-type %s --subnet-id %s --security-group-ids %s --iam-instance-profile Name=%s "+
		"--tag-specifications 'ResourceType=instance,Tags=[{Key=%s,Value=owned}]' "+
		"--metadata-options 'HttpTokens=required,HttpPutResponseHopLimit=%d' "+
		"--block-device-mappings 'DeviceName=%s,Ebs={VolumeSize=%d,VolumeType=%s,Encrypted=true}' --user-data file://%s",
		pl.inv.Cluster.Command("ec2 run-instances"), l.Image, np.EKS.InstanceTypes[0],
		l.Subnets[0], strings.Join(l.SecurityGroups, " "), l.InstanceProfile,
		pl.inv.Cluster.KubernetesTag(), np.hopLimit, pl.inv.Images[l.Image].RootDevice,
		np.EKS.VolumeSize, np.EKS.VolumeType, platform.UserDataFile)
	return l, nil
}

// NeededByInstances lists the steps that must be done before an instance of a manual pool can join.
// It leaves out housekeeping, and the work on other machines.
func NeededByInstances(p *plan.Plan) (ids []string) {
	cordons := func(operation impact.Operation) bool {
		_, isCordon := operation.(impact.Cordon)
		return isCordon
	}
	for _, step := range p.Steps {
		onMachines := step.Target.Pool != "" || step.Target.Object.Type == cluster.Nodes || slices.ContainsFunc(step.Does, cordons)
		if !step.Housekeeping && !onMachines {
			ids = append(ids, step.ID)
		}
	}
	return ids
}
