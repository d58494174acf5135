package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/words"
)

// Artifacts lists what a new instance of a Windows pool fetches. Its role lets it log in to ECR.
func Artifacts(addons addon.List, site artifact.Site, pool config.Pool) artifact.Set {
	prePull := artifact.PrePull(site.Config, pool)
	for i, image := range prePull.Images {
		prePull.Images[i].Anonymous = !strings.Contains(image.Name, ".dkr.ecr.")
	}
	return artifact.Join(addons.Artifacts(site), prePull)
}

func (r rollout) describeGroup() string {
	image := r.image + " (" + r.inv.Images[r.image].Name + ")"
	if r.IsLinux() {
		image = "the newest Amazon Linux 2023" + words.If(r.followsLatest(), ", "+r.release)
	}
	return fmt.Sprintf("image: %s\ninstanceTypes: %s (%s)\nsubnets: %s\ntaints: %s\n", image,
		strings.Join(r.EKS.InstanceTypes, ", "), strings.ToLower(string(r.capacityType())), strings.Join(inventory.SubnetIDs(r.subnets), ", "),
		cmp.Or(strings.Join(r.Taints, ", "), "none")) +
		r.desiredOptions(inventory.GroupOptions{}).String()
}

// describeTemplate shows the user's commands as a digest, because they may contain a secret.
func (r rollout) describeTemplate() string {
	shown := r.Pool
	if commands := r.EKS.PreBootstrapCommands; len(commands) > 0 {
		shown.EKS.PreBootstrapCommands = []string{"# eks.preBootstrapCommands, with the digest " + cluster.Digest(cluster.JSON(commands))}
	}
	return fmt.Sprintf("volume: %d GiB %s, encrypted with %s\n"+
		"metadata: IMDSv2 only, with a hop limit of %d\nsecurityGroups: %s\nkeyPair: %s\ntags: %s\n%s",
		r.EKS.VolumeSize, r.EKS.VolumeType, cmp.Or(r.EKS.KMSKey, "the account's default key"), r.hopLimit,
		strings.Join(append(r.sharedSecurityGroups(), r.resourceName), ", "),
		cmp.Or(r.EKS.KeyPair, "none"), r.instanceTags(), words.If(!r.IsLinux(), "userData:\n"+shown.userData(r.group.Name)))
}

// autoscalerTags describe a node to Cluster Autoscaler, which otherwise never scales a Windows group up from zero.
func (r rollout) autoscalerTags() inventory.Tags {
	fewestPods := slices.Min(lists.Map(r.EKS.InstanceTypes, r.podsOn))
	all := inventory.Tags{inventory.AddressesTag: fmt.Sprint(fewestPods)}
	for key, value := range placement.RuntimeClass(r.Windows, nil).Scheduling.NodeSelector {
		all[inventory.NodeTemplateTag+"label/"+key] = value
	}
	// For a managed node group, the autoscaler gets the rest from EKS.
	if !r.isManaged() && r.EKS.Autoscaler {
		all[inventory.AutoscalerTag+"enabled"] = "true"
		all[inventory.AutoscalerTag+r.inv.Cluster.Name] = "owned"
		for key, value := range r.NodeLabels() {
			all[inventory.NodeTemplateTag+"label/"+key] = value
		}
		for _, taint := range r.NodeTaints() {
			all[inventory.NodeTemplateTag+"taint/"+taint.Key] = taint.Value + ":" + string(taint.Effect)
		}
	}
	return all
}

func (r rollout) liveGroup() resource.LiveGroup {
	return resource.LiveGroup{Group: r.group, Cluster: r.inv.Cluster}
}

// launch creates a new group, and waits for its first node.
func (r rollout) launch(ctx context.Context, run resource.Run) error {
	if err := r.startGroup(ctx, run); err != nil || !r.isManaged() || r.IsLinux() {
		return err
	}
	// A node group's tags are not copied to its Auto Scaling group, where the autoscaler reads them.
	live, err := r.liveGroup().Describe(ctx, run)
	if err != nil || live == nil || live.AutoScalingGroup == "" || live.HasAutoscalerTags {
		return err
	}
	return resource.TagScalingGroup(ctx, run, live.AutoScalingGroup, r.autoscalerTags(), false)
}

func (r rollout) groupTags() inventory.Tags {
	all := r.tags.With(inventory.Tags{inventory.SettingsTag: r.group.SettingsDigest})
	if r.image != "" {
		all[inventory.ImageTag] = r.image
	}
	return all
}

func (r rollout) startGroup(ctx context.Context, run resource.Run) error {
	watch := watcher{rollout: r}
	if !r.isNew {
		return watch.start(ctx, run, min(r.group.Sizes.Desired, 1), nil)
	}
	return watch.start(ctx, run, r.group.Sizes.Desired, func() error {
		id, err := r.createTemplate(ctx, run)
		if err != nil {
			return err
		}
		template := inventory.TemplateRef{ID: id, Version: "1"}
		if r.isManaged() {
			return r.managedGroup(template).Create(ctx, run)
		}
		scaling := r.autoScalingGroup(template)
		if err := scaling.Create(ctx, run); err != nil {
			return err
		}
		// The call that creates an Auto Scaling group cannot suspend processes.
		return r.liveGroup().Suspend(ctx, run, inventory.GroupOptions{}, scaling.Options)
	})
}

// createTemplate creates the group's launch template and returns its ID. The template never gets a second version.
func (r rollout) createTemplate(ctx context.Context, run resource.Run) (id string, err error) {
	sg, err := resource.FindSecurityGroup(ctx, run, r.inv.Cluster, r.Name)
	if err != nil {
		return "", err
	}
	// If a failed group had this name, its template was deleted with it.
	if groupNamed(r.inv.Groups, r.group.Name) == nil && hasTemplate(r.inv, r.group) {
		id, err = r.reuseTemplate(ctx, run)
	}
	if id != "" || err != nil {
		return id, err
	}
	if err := r.launchTemplate(sg).Create(ctx, run); err != nil {
		return "", err
	}
	return resource.FindTemplate(ctx, run, r.inv.Cluster, r.group.Name)
}

func hasTemplate(inv *inventory.Inventory, g inventory.Group) bool {
	return slices.Contains(inv.Templates, inventory.LaunchTemplate{Ownership: g.Ownership, Name: g.Name})
}

// reuseTemplate returns the ID of a template that an interrupted run left, or deletes it and returns "" if it is outdated.
// Its name covers all of its content except for the hop limit and the certificate authorities.
func (r rollout) reuseTemplate(ctx context.Context, run resource.Run) (id string, err error) {
	id, err = resource.FindTemplate(ctx, run, r.inv.Cluster, r.group.Name)
	if err != nil {
		return "", err
	}
	left, err := inventory.WithTemplateDetails(ctx, run.AWS, r.inv.Cluster,
		&inventory.Group{Template: inventory.TemplateRef{ID: id, Version: "1"}})
	if err != nil || left.HopLimit == r.hopLimit && !left.StaleCA {
		return id, err
	}
	return "", resource.DeleteTemplate(ctx, run, r.group.Name)
}

func (r rollout) launchTemplate(sg string) resource.LaunchTemplate {
	t := resource.LaunchTemplate{
		Name: r.group.Name, Device: cmp.Or(r.inv.Images[r.image].RootDevice, "/dev/sda1"),
		Spec: r.EKS, SecurityGroups: append(r.sharedSecurityGroups(), sg),
		UserData: r.userData(r.group.Name), Tags: r.tags, InstanceTags: r.instanceTags(), HopLimit: r.hopLimit,
	}
	if r.IsLinux() {
		t.Device = "/dev/xvda"
	}
	if !r.isStock() {
		t.Image = r.image
	}
	if !r.isManaged() {
		t.InstanceType = r.EKS.InstanceTypes[0]
		t.Profile = r.resourceName
	}
	return t
}

func (r rollout) managedGroup(template inventory.TemplateRef) resource.ManagedGroup {
	g := resource.ManagedGroup{
		Cluster: r.inv.Cluster.Name, Name: r.group.Name, Role: r.inv.RoleARNOf(r.roleName()),
		Subnets: inventory.SubnetIDs(r.subnets), Types: r.EKS.InstanceTypes,
		Capacity: r.capacityType(), Sizes: r.group.Sizes, Template: template, Taints: r.NodeTaints(),
		Labels: inventory.Tags(r.NodeLabels()).With(inventory.Tags{config.GroupLabel: r.group.Name}),
		Tags:   r.groupTags(), Options: r.desiredOptions(inventory.GroupOptions{}),
	}
	if r.IsLinux() && r.followsLatest() {
		g.Release = r.release
	}
	switch {
	case r.IsLinux() && r.inv.InstanceTypes[r.EKS.InstanceTypes[0]].X86:
		g.AMIType = ekstypes.AMITypesAl2023X8664Standard
	case r.IsLinux():
		g.AMIType = ekstypes.AMITypesAl2023Arm64Standard
	case r.isStock():
		g.AMIType = ekstypes.AMITypes(fmt.Sprintf("WINDOWS_%s_%d_x86_64", strings.ToUpper(r.EKS.Edition), r.Windows))
		g.Release = r.release
	}
	return g
}

func (r rollout) autoScalingGroup(template inventory.TemplateRef) resource.AutoScalingGroup {
	return resource.AutoScalingGroup{
		Name: r.group.Name, Subnets: inventory.SubnetIDs(r.subnets),
		Types: r.EKS.InstanceTypes, Spot: r.EKS.Spot, Sizes: r.group.Sizes, Template: template,
		Tags:    r.groupTags().With(r.autoscalerTags()).With(inventory.Tags{r.inv.Cluster.KubernetesTag(): "owned"}),
		Options: r.desiredOptions(inventory.GroupOptions{}),
	}
}

// scale resizes the group and waits for its nodes. It supersedes a scale-down that an earlier run did not finish.
func (r rollout) scale(ctx context.Context, run resource.Run) error {
	watch := watcher{rollout: r}
	err := watch.start(ctx, run, r.target.Desired, func() error {
		if r.target == r.group.Sizes && !r.group.CountOutOfSync {
			return nil
		}
		return r.liveGroup().Resize(ctx, run, func(now inventory.Sizes) inventory.Sizes {
			if r.keepsDesiredSize() {
				return r.target.WithDesired(max(r.minDesired, now.Desired))
			}
			return r.target
		})
	})
	return cmp.Or(err, run.Ledger.Finish(ctx, shrinkStep.ID(r.Name)))
}

// shrink terminates exactly the instances that were drained. Lowering the desired size would let Auto Scaling pick others.
func (r rollout) shrink(ctx context.Context, run resource.Run, leaving []inventory.Instance) error {
	if r.target.Min < r.group.Sizes.Min {
		if err := r.liveGroup().Resize(ctx, run, func(now inventory.Sizes) inventory.Sizes {
			return inventory.Sizes{Min: r.target.Min, Desired: now.Desired, Max: now.Max}
		}); err != nil {
			return err
		}
	}
	if err := terminate(ctx, run, r.inv, leaving, true); err != nil {
		return err
	}
	return r.liveGroup().Resize(ctx, run, func(inventory.Sizes) inventory.Sizes { return r.target })
}

// terminate terminates instances of a group and deletes their Nodes. The group replaces them unless decrement is set.
func terminate(ctx context.Context, run resource.Run, inv *inventory.Inventory, instances []inventory.Instance, decrement bool) error {
	for _, i := range instances {
		if err := resource.TerminateInstance(ctx, run, i, decrement); err != nil {
			return err
		}
	}
	for _, node := range inv.NodesOn(instances) {
		if err := run.Client.Delete(ctx, cluster.Nodes.Named("", node.Name), node.UID); err != nil {
			return err
		}
	}
	return nil
}
