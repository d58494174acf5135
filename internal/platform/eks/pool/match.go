package pool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/words"
)

// settingsDigest is a digest of every setting that is fixed when a node launches, except for the date of a stock AMI.
// It includes the tags, though changing them replaces no node: see isCreatedFrom.
// It depends only on the configuration and the cluster, and must stay the same in every release, because a new digest replaces the nodes.
func (p Pool) settingsDigest() string {
	spec := p.EKS
	settings := inventory.Tags{
		"group": spec.Group, "windows": fmt.Sprint(p.Windows), "image": spec.AMI, "types": strings.Join(spec.InstanceTypes, " "),
		"subnets":        words.JoinSorted(spec.Subnets),
		"securityGroups": words.JoinSorted(spec.SecurityGroups), "role": spec.Role, "keyPair": spec.KeyPair,
		"volume": fmt.Sprint(spec.VolumeSize, " ", spec.VolumeType, " ", spec.KMSKey), "reserved": spec.ReservedMemory,
		"commands": strings.Join(spec.PreBootstrapCommands, "\x00"),
		"labels":   inventory.Tags(p.Labels).String(), "taints": words.JoinSorted(p.Taints), "tags": p.tags.String(),
		"egress": p.egress.Digest, "zones": words.JoinSorted(spec.Zones), "public": strconv.FormatBool(spec.PublicSubnets),
		"spot": strconv.FormatBool(spec.Spot), "prefixes": strconv.FormatBool(p.inv.UsesPrefixes() && !p.IsLinux()),
		"autoscaler": strconv.FormatBool(spec.Autoscaler && !p.isManaged()),
	}
	if spec.MaxPods > 0 {
		settings["maxPods"] = strconv.Itoa(spec.MaxPods)
	}
	if !spec.OwnAMI() {
		settings["image"] = spec.Edition + " " + p.inv.Cluster.Version
	}
	// Unset values are left out, so that a later release can add a setting without changing the digest.
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" || value == "false" })
	return "v1-" + cluster.Digest(cluster.JSON(settings))
}

// newGroup returns the group that the pool would get today. Its name is derived from its settings and its AMI.
func (p Pool) newGroup() inventory.Group {
	settings := p.settingsDigest()
	name := p.groupName(p.inv.Cluster.ARN + " " + settings + " " + p.image)
	return inventory.Group{
		Ownership: inventory.OwnedBy(p.Name), Name: name, Managed: p.isManaged(),
		Role: p.roleName(), SettingsDigest: settings, SourceImage: p.image,
	}
}

// currentGroup finds the group that matches the configuration, if any, and lists the pool's other groups.
// A stock AMI is kept until it becomes private, unless the configuration asks for the latest.
func (p Pool) currentGroup() (current *inventory.Group, others []inventory.Group) {
	others = p.inv.GroupsOf(p.Name)
	for i, g := range slices.Backward(others) {
		_, visible := p.inv.Images[g.SourceImage]
		if p.matches(g) && !g.IsUnusable() && (g.SourceImage == p.image || p.image == "" || visible && !p.followsLatest()) {
			return &g, slices.Delete(others, i, i+1)
		}
	}
	return nil, others
}

// needsGroup reports whether no group of the pool matches the configuration.
func (p Pool) needsGroup() bool {
	current, _ := p.currentGroup()
	return current == nil
}

// chooseHopLimit blocks the pods of a new pool from using the node's role.
// The pods of an existing pool may rely on that role, so its hop limit changes only if the configuration says so.
func (p Pool) chooseHopLimit() int {
	if asked := p.EKS.DisablePodIMDS; asked != nil {
		if *asked {
			return inventory.HopLimitHostOnly
		}
		return inventory.HopLimitPods
	}
	if limit := p.inv.HopLimitOf(p.Name); limit > 0 {
		return limit
	}
	if p.IsManual() && slices.ContainsFunc(p.inv.Instances, func(i inventory.Instance) bool {
		return i.Profile == p.resourceName && i.HopLimit > inventory.HopLimitHostOnly
	}) {
		return inventory.HopLimitPods
	}
	return inventory.HopLimitHostOnly
}

func (p Pool) followsLatest() bool { return p.EKS.AMI == config.LatestAMI }

// withTagsOf returns the pool with the tags that it had when the group was created.
func (p Pool) withTagsOf(g inventory.Group) Pool {
	if g.LaunchTags != nil {
		p.tags = p.tags.WithUserTags(g.LaunchTags)
	}
	return p
}

// isCreatedFrom reports whether the group was created from the pool's settings, whatever its tags were then.
func (p Pool) isCreatedFrom(g inventory.Group) bool {
	// Someone may have added tags in a later version of its template.
	return g.SettingsDigest == p.settingsDigest() || g.SettingsDigest == p.withTagsOf(g).settingsDigest()
}

const otherSettings = "whose settings or AMI differ"

// mismatch says why a group's nodes are not what the pool asks for, or returns "". It ignores the date of a Windows AMI.
// Anything beyond the digest is read from the group, so that the digests of earlier releases stay valid.
func (p Pool) mismatch(g inventory.Group) string {
	switch {
	case !p.isCreatedFrom(g):
		return otherSettings
	case g.StaleCA:
		return "whose user data lacks the cluster's new certificate authority"
	case g.HopLimit > 0 && p.EKS.DisablePodIMDS != nil && g.HopLimit != p.hopLimit:
		return fmt.Sprintf("whose hop limit for instance metadata is %d", g.HopLimit)
	case p.followsLatest() && p.hasNewerLinux(g):
		return "whose release of Amazon Linux is " + g.ReleaseVersion
	}
	return ""
}

func (p Pool) matches(g inventory.Group) bool { return p.mismatch(g) == "" }

// groupName derives a name from seed. A group that replaces one with the same seed gets a second name, derived from what differs.
func (p Pool) groupName(seed string) string {
	name := func(seed string) string {
		return fmt.Sprintf("dormer-%.40s-%.8s", p.Name, cluster.Digest([]byte(seed)))
	}
	groups := p.inv.AllGroupsOf(p.Name)
	difference := fmt.Sprintln(seed, p.hopLimit, p.inv.Cluster.CA, words.If(p.followsLatest(), p.release))
	names := []string{name(seed), name(difference)}
	// If someone has edited launch templates, both names may belong to groups that do not match.
	for i := range groups {
		names = append(names, name(fmt.Sprint(difference, i)))
	}
	for _, candidate := range slices.Backward(names) {
		if g := groupNamed(groups, candidate); g != nil && p.matches(*g) {
			return candidate
		}
	}
	// The name must be free, or the running group that has it would be deleted first.
	return lists.First(names, func(candidate string) bool { return groupNamed(groups, candidate) == nil })
}

func groupNamed(groups []inventory.Group, name string) *inventory.Group {
	return lists.Find(groups, func(g *inventory.Group) bool { return g.Name == name })
}

// exportedGroup finds the newest group that Terraform created and that matches the pool.
func (p Pool) exportedGroup() *inventory.Group {
	for _, g := range slices.Backward(p.inv.AllGroupsOf(p.Name)) {
		if g.ExportedPool != "" && p.matches(g) {
			return &g
		}
	}
	return nil
}

// hasNewerLinux compares the dates of releases such as 1.34.2-20251110.
func (p Pool) hasNewerLinux(g inventory.Group) bool {
	_, newest, _ := strings.Cut(p.release, "-")
	_, running, known := strings.Cut(g.ReleaseVersion, "-")
	return p.IsLinux() && known && newest > running
}

// isExportStale reports whether a new export would change the pool that Terraform created.
func (p Pool) isExportStale() bool {
	return p.exportReplaces() || p.inv.ExportedSecurityGroup(p.Name).Tags[inventory.SettingsTag] != p.settingsDigest()
}

// exportReplaces reports whether a new export would replace the nodes that Terraform created. A change of tags does not.
func (p Pool) exportReplaces() bool {
	if len(p.inv.AllGroupsOf(p.Name)) > 0 {
		return p.exportedGroup() == nil
	}
	// Without a group, as in a manual pool, only the security group records the pool's settings.
	sg := p.inv.ExportedSecurityGroup(p.Name)
	had := sg.Tags.UserTags()
	// The tag Name is the security group's own.
	delete(had, "Name")
	return !p.isCreatedFrom(inventory.Group{SettingsDigest: sg.Tags[inventory.SettingsTag], LaunchTags: had})
}
