package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// writePool returns its group, which a manual pool lacks.
func (x *Exporter) writePool(p *plan.Plan, np Pool) *terraform.Block {
	f, name := x.File("pool-"+np.Name), np.Name
	r := x.exportRollout(np)
	x.Notes = append(x.Notes, slices.DeleteFunc(r.advice(), func(note string) bool { return slices.Contains(x.Notes, note) })...)

	tags := r.tags.With(inventory.Tags{inventory.SettingsTag: np.settingsDigest()})
	if len(x.adopted) > 0 {
		tags[inventory.AdoptedTag] = strings.Join(x.adopted, " ")
	}
	sg, needs := NewSecurityGroup(x.inv, np.resourceName, tags, rulesFor(p, r.Pool)).HCL(f, name)
	needs = slices.Concat(x.Prerequisites, needs)
	roleName, roleARN := np.roleName(), x.inv.RoleARNOf(np.roleName())
	if np.EKS.Role == "" {
		role, attachments := r.nodeRole().HCL(f, name)
		roleName, roleARN, needs = role.Ref("name"), role.Ref("arn"), append(needs, attachments...)
	}
	if theirs := x.inv.AccessEntries[np.roleName()]; !np.IsLinux() && x.inv.Cluster.AuthMode != inventory.AuthConfigMap && (theirs == nil || theirs.Exported) {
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

func (x *Exporter) writeGroup(f *terraform.File, r rollout, template inventory.TemplateRef, role string, needs []*terraform.Block) (b *terraform.Block) {
	count, later := "desired_capacity", r.tags.MissingFrom(r.withLaunchTags().tags)
	if r.isManaged() {
		group := r.managedGroup(template)
		group.Cluster, group.Role = x.ClusterName, role
		if group.AmiType != "" && r.Windows == windows.Server2025 {
			x.provider = providerFor2025
		}
		b, count = group.HCL(f, r.Name), "scaling_config[0].desired_size"
	} else {
		group := r.autoScalingGroup(template)
		group.PropagatedTags = later
		b = group.HCL(f, r.Name)
		x.Notes = append(x.Notes, fmt.Sprintf("Terraform ends the instances of pool %s without draining them. Drain them before an apply that replaces %s.", r.Name, b.Address()))
	}
	lifecycle := b.Comment("Its name follows from what its nodes are made of, so a change makes a new group before the old one goes.").After(needs...).Block("lifecycle").Bool("create_before_destroy", true)
	if r.keepsCount() {
		lifecycle.Expression("ignore_changes", "["+count+"]")
	}
	writeTags := func(these inventory.Tags, propagate bool, comment string) {
		for _, key := range slices.Sorted(maps.Keys(these)) {
			// Two of the user's keys can differ only in characters that a resource's name lacks.
			name := strings.TrimPrefix(key, inventory.NodeTemplateTag) + pick.If(propagate, fmt.Sprintf("_%.6s", cluster.Digest([]byte(key))))
			f.Resource("aws_autoscaling_group_tag", r.Name, name).Comment(comment).
				Text("autoscaling_group_name", b.Ref("resources[0].autoscaling_groups[0].name")).
				Block("tag").Text("key", key).Expression("value", terraform.Quote(these[key])).Bool("propagate_at_launch", propagate)
		}
	}
	if r.keepsCount() && r.isManaged() && !r.IsLinux() {
		hints := r.autoscalerTags()
		maps.DeleteFunc(later, func(key, _ string) bool { return hints[key] != "" })
		writeTags(hints, false, "From this the autoscaler learns what a node would be like.")
	}
	if r.isManaged() {
		writeTags(later, true, "New instances get this tag from here, since a change to the launch template would replace the nodes.")
	}
	if r.image != "" && !r.EKS.OwnAMI() {
		x.Notes = append(x.Notes, fmt.Sprintf("Pool %s is held at %s, the newest image now. An export with a newer one replaces its %s.", r.Name, r.image, words.Count(r.group.Sizes.Desired, "node")))
	}
	return b
}

// exportRollout is the group that an export holds for a pool. One that Terraform has made keeps its name for as long as it fits.
func (x *Exporter) exportRollout(np Pool) rollout {
	r := rollout{Pool: np, group: np.newGroup(), isNew: true}
	// A group's subnets cannot change, so they are part of its name.
	r.group.Name = np.groupName(r.group.Name + " " + pick.JoinSorted(inventory.CIDRsOf(r.subnets)))
	if live := np.exportedGroup(); live != nil && np.hasGroup && live.SourceImage == np.image {
		r.group, r.isNew = *live, false
		if np.IsLinux() && np.followsLatest() {
			r.release = live.ReleaseVersion
		}
	}
	r.tags = np.tags.ForTerraform()
	count := r.group.Sizes.Desired
	r.group.Sizes.Desired, r.group.Sizes.Min, r.group.Sizes.Max = np.EKS.Sizes()
	if r.isNew {
		r.old = x.inv.AllGroupsOf(np.Name)
	} else if np.keepsCount() && np.isManaged() {
		x.noteCountOutOfBounds(r, count)
	}
	if len(r.old) > 0 && np.keepsCount() {
		// The new group takes over the work of the old one.
		largest := slices.MaxFunc(r.old, func(a, b inventory.Group) int { return a.Sizes.Desired - b.Sizes.Desired })
		r.group.Sizes = r.group.Sizes.WithDesired(largest.Sizes.Desired)
	}
	return r
}

// noteCountOutOfBounds is for a managed group whose count Terraform ignores. Unlike Auto Scaling, EKS does not move a count into new bounds.
func (x *Exporter) noteCountOutOfBounds(r rollout, count int) {
	within := r.group.Sizes.WithDesired(count)
	if within.Desired == count {
		return
	}
	x.Notes = append(x.Notes, fmt.Sprintf("Pool %s has a count of %d, and EKS refuses bounds that leave it out. %sBefore Terraform, run: "+
		"`%s --nodegroup-name %s --scaling-config minSize=%d,desiredSize=%d,maxSize=%d`",
		r.Name, count, pick.If(within.Desired < count, "A lower count ends nodes without regard to disruption budgets. "),
		x.inv.Cluster.EKSCommand("update-nodegroup-config"), r.group.Name, within.Min, within.Desired, within.Max))
}

// withLaunchTags has the tags of the group's launch template. EKS replaces a group's nodes when Terraform changes that.
func (r rollout) withLaunchTags() rollout {
	r.Pool = r.withTagsOf(r.group)
	return r
}
