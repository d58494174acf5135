package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// writePool returns the pool's group, or nil for a manual pool.
func (x *Exporter) writePool(p *plan.Plan, np Pool) *terraform.Block {
	f, name := x.File("pool-"+np.Name), np.Name
	r := x.exportRollout(np)
	x.Notes = append(x.Notes, lists.Without(r.advice(), x.Notes...)...)

	tags := r.tags.With(inventory.Tags{inventory.SettingsTag: np.settingsDigest()})
	if len(x.adopted) > 0 {
		tags[inventory.AdoptedTag] = strings.Join(x.adopted, " ")
	}
	sg, needs := NewSecurityGroup(x.inv, np.resourceName, tags, rulesFor(p, r.Pool)).HCL(f, name)
	needs = slices.Concat(x.Prerequisites, needs)
	roleName, roleARN := np.roleName(), x.inv.RoleARNOf(np.roleName())
	if np.EKS.Role == "" {
		role, attachments := r.nodeRole().HCL(f, name)
		roleName = role.Ref("name")
		roleARN = role.Ref("arn")
		needs = append(needs, attachments...)
	}
	existing := x.inv.AccessEntries[np.roleName()]
	if !np.IsLinux() && x.inv.Cluster.AuthMode != inventory.AuthConfigMap && (existing == nil || existing.Exported) {
		if x.entries[np.roleName()] == nil {
			x.entries[np.roleName()] = resource.AccessEntry{Cluster: x.ClusterName, Role: roleARN, Tags: r.tags}.HCL(f, name)
		}
		needs = append(needs, x.entries[np.roleName()])
	}
	if np.IsManual() {
		r.group.Name = np.resourceName
	}
	template := r.withLaunchTags().launchTemplate(sg.Ref("id"))
	if !np.isManaged() {
		template.Profile = resource.InstanceProfile{Name: np.resourceName, Role: roleName, Tags: r.tags}.HCL(f, name).Ref("name")
	}
	if np.IsManual() {
		template.UserData = np.userData("")
		template.HCL(f, name)
		x.Notes = append(x.Notes, fmt.Sprintf("Pool %s is manual: launch its instances from the launch template %s.", name, np.resourceName))
		return nil
	}
	return x.writeGroup(f, r, template.HCL(f, name), roleARN, needs)
}

func (x *Exporter) writeGroup(
	f *terraform.File, r rollout, template inventory.TemplateRef, role string, needs []*terraform.Block,
) (b *terraform.Block) {
	count := "desired_capacity"
	addedTags := r.tags.MissingFrom(r.withLaunchTags().tags)
	if r.isManaged() {
		group := r.managedGroup(template)
		group.Cluster = x.ClusterName
		group.Role = role
		if group.AMIType != "" && r.Windows == windows.Server2025 {
			x.provider = providerFor2025
		}
		b = group.HCL(f, r.Name)
		count = "scaling_config[0].desired_size"
	} else {
		group := r.autoScalingGroup(template)
		group.PropagatedTags = addedTags
		b = group.HCL(f, r.Name)
		x.Notes = append(x.Notes, fmt.Sprintf("Terraform terminates the instances of pool %s without draining them. "+
			"Drain them before an apply that replaces %s.", r.Name, b.Address()))
	}
	lifecycle := b.Comment("Its name is derived from the settings of its nodes, so a change creates a new one before the old one is deleted.").
		After(needs...).Block("lifecycle").Bool("create_before_destroy", true)
	if r.keepsDesiredSize() {
		lifecycle.Expression("ignore_changes", "["+count+"]")
	}
	writeTags := func(these inventory.Tags, propagate bool, comment string) {
		for _, key := range slices.Sorted(maps.Keys(these)) {
			// Two tag keys can differ only in characters that a Terraform resource name cannot have.
			name := strings.TrimPrefix(key, inventory.NodeTemplateTag) + words.If(propagate, fmt.Sprintf("_%.6s", cluster.Digest([]byte(key))))
			f.Resource("aws_autoscaling_group_tag", r.Name, name).Comment(comment).
				Text("autoscaling_group_name", b.Ref("resources[0].autoscaling_groups[0].name")).
				Block("tag").Text("key", key).Expression("value", terraform.Quote(these[key])).Bool("propagate_at_launch", propagate)
		}
	}
	if r.keepsDesiredSize() && r.isManaged() && !r.IsLinux() {
		autoscalerTags := r.autoscalerTags()
		maps.DeleteFunc(addedTags, func(key, _ string) bool { return autoscalerTags[key] != "" })
		writeTags(autoscalerTags, false, "Cluster Autoscaler needs this tag to scale up from zero.")
	}
	if r.isManaged() {
		writeTags(addedTags, true, "New instances get this tag from here, since a change to the launch template would replace the nodes.")
	}
	if r.image != "" && !r.EKS.OwnAMI() {
		x.Notes = append(x.Notes, fmt.Sprintf("Pool %s uses %s, which is the newest AMI now. An export with a newer AMI replaces its %s.",
			r.Name, r.image, words.Count(r.group.Sizes.Desired, "node")))
	}
	return b
}

// exportRollout chooses the group that an export has for a pool.
// A group that Terraform created keeps its name as long as it matches the pool.
func (x *Exporter) exportRollout(np Pool) rollout {
	r := rollout{Pool: np, group: np.newGroup(), isNew: true}
	// A group's subnets cannot change, so they are part of its name.
	r.group.Name = np.groupName(r.group.Name + " " + words.JoinSorted(inventory.CIDRsOf(r.subnets)))
	if live := np.exportedGroup(); live != nil && np.hasGroup && live.SourceImage == np.image {
		r.group = *live
		r.isNew = false
		if np.IsLinux() && np.followsLatest() {
			r.release = live.ReleaseVersion
		}
	}
	r.tags = np.tags.ForTerraform()
	count := r.group.Sizes.Desired
	r.group.Sizes = np.Sizes
	if r.isNew {
		r.old = x.inv.AllGroupsOf(np.Name)
	} else if np.keepsDesiredSize() && np.isManaged() {
		x.noteSizeOutOfRange(r, count)
	}
	if len(r.old) > 0 && np.keepsDesiredSize() {
		// The new group takes over the work of the old one.
		largest := slices.MaxFunc(r.old, func(a, b inventory.Group) int { return a.Sizes.Desired - b.Sizes.Desired })
		r.group.Sizes = r.group.Sizes.WithDesired(largest.Sizes.Desired)
	}
	return r
}

// noteSizeOutOfRange warns about a managed node group whose desired size Terraform ignores.
// Unlike Auto Scaling, EKS does not move the desired size into a new range.
func (x *Exporter) noteSizeOutOfRange(r rollout, count int) {
	within := r.group.Sizes.WithDesired(count)
	if within.Desired == count {
		return
	}
	x.Notes = append(x.Notes,
		fmt.Sprintf("Pool %s has a desired size of %d, and EKS rejects a minimum or maximum that excludes it. %sBefore Terraform, run: "+
			"`%s --nodegroup-name %s --scaling-config minSize=%d,desiredSize=%d,maxSize=%d`",
			r.Name, count, words.If(within.Desired < count, "A lower desired size terminates nodes without regard to PodDisruptionBudgets. "),
			x.inv.Cluster.EKSCommand("update-nodegroup-config"), r.group.Name, within.Min, within.Desired, within.Max))
}

// withLaunchTags uses the tags of the existing launch template, because EKS replaces the nodes when Terraform changes the template.
func (r rollout) withLaunchTags() rollout {
	r.Pool = r.withTagsOf(r.group)
	return r
}
