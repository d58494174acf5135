package pool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
)

// settingsDigest is a digest of all that a node keeps from its launch, but for a stock image's date.
// Its tags count too, though a change to them replaces no node: see isMadeFrom.
// It goes by the file and not by what is looked up, and must stay the same in every release: a new one replaces the nodes.
func (p Pool) settingsDigest() string {
	spec := p.EKS
	settings := inventory.Tags{
		"group": spec.Group, "windows": fmt.Sprint(p.Windows), "image": spec.AMI, "types": strings.Join(spec.InstanceTypes, " "),
		"subnets": pick.JoinSorted(spec.Subnets), "securityGroups": pick.JoinSorted(spec.SecurityGroups), "role": spec.Role, "keyPair": spec.KeyPair,
		"volume": fmt.Sprint(spec.VolumeSize, " ", spec.VolumeType, " ", spec.KMSKey), "reserved": spec.ReservedMemory,
		"commands": strings.Join(spec.PreBootstrapCommands, "\x00"), "labels": inventory.Tags(p.Labels).String(), "taints": pick.JoinSorted(p.Taints), "tags": p.tags.String(),
		"egress": p.egress.Digest, "zones": pick.JoinSorted(spec.Zones), "public": strconv.FormatBool(spec.PublicSubnets),
		"spot": strconv.FormatBool(spec.Spot), "prefixes": strconv.FormatBool(p.inv.UsesPrefixes() && !p.IsLinux()), "autoscaler": strconv.FormatBool(spec.Autoscaler && !p.isManaged()),
	}
	if spec.MaxPods > 0 {
		settings["maxPods"] = strconv.Itoa(spec.MaxPods)
	}
	if !spec.OwnAMI() {
		settings["image"] = spec.Edition + " " + p.inv.Cluster.Version
	}
	// What is unset does not count, so that a setting can be added later.
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" || value == "false" })
	return "v1-" + cluster.Digest(cluster.JSON(settings))
}

// newGroup is the group that the pool would get today. Its name follows from what it is made of.
func (p Pool) newGroup() inventory.Group {
	settings := p.settingsDigest()
	name := p.groupName(p.inv.Cluster.ARN + " " + settings + " " + p.image)
	return inventory.Group{Ownership: inventory.OwnedBy(p.Name), Name: name, Managed: p.isManaged(), Role: p.roleName(), SettingsDigest: settings, SourceImage: p.image}
}

// currentGroup finds the group that is as the file says, if any, and lists the pool's others.
// A stock image stays until it goes private, unless the file asks for the latest.
func (p Pool) currentGroup() (current *inventory.Group, others []inventory.Group) {
	others = p.inv.GroupsOf(p.Name)
	for i, g := range slices.Backward(others) {
		_, visible := p.inv.Images[g.SourceImage]
		if p.matches(g) && !g.IsUnusable() && (g.SourceImage == p.image || p.image == "" || visible && p.EKS.AMI != config.LatestAMI) {
			return &g, slices.Delete(others, i, i+1)
		}
	}
	return nil, others
}

// needsGroup reports whether no group of the pool is as the file asks.
func (p Pool) needsGroup() bool {
	current, _ := p.currentGroup()
	return current == nil
}

// chooseHopLimit keeps a new pool's pods from the node's role. Pods may rely on that role in a pool that exists, so there only the file ends it.
func (p Pool) chooseHopLimit() int {
	if asked := p.EKS.DisablePodIMDS; asked != nil {
		return map[bool]int{true: inventory.HopLimitHostOnly, false: inventory.HopLimitPods}[*asked]
	}
	if oldest := pick.First(p.inv.AllGroupsOf(p.Name), func(g inventory.Group) bool { return g.HopLimit > 0 }); oldest != nil {
		return oldest.HopLimit
	}
	if p.IsManual() && slices.ContainsFunc(p.inv.Instances, func(i inventory.Instance) bool {
		return i.Profile == p.resourceName && i.HopLimit > inventory.HopLimitHostOnly
	}) {
		return inventory.HopLimitPods
	}
	return inventory.HopLimitHostOnly
}

func (p Pool) followsLatest() bool { return p.EKS.AMI == config.LatestAMI }

// withTagsOf is the pool with the tags that the file had when the group was made.
func (p Pool) withTagsOf(g inventory.Group) Pool {
	if g.LaunchTags != nil {
		p.tags = p.tags.WithUserTags(g.LaunchTags)
	}
	return p
}

// isMadeFrom reports whether the group was made from the pool's settings, whatever tags the file had then.
func (p Pool) isMadeFrom(g inventory.Group) bool {
	// Someone may have added tags in a later version of its template.
	return g.SettingsDigest == p.settingsDigest() || g.SettingsDigest == p.withTagsOf(g).settingsDigest()
}

const otherSettings = "whose settings or image differ"

// mismatch says why a group's nodes are not those that the pool asks for, or is empty. It does not judge a Windows image's date.
// What it compares beyond the digest is read from the group, so that no digest of an earlier release changes.
func (p Pool) mismatch(g inventory.Group) string {
	switch {
	case !p.isMadeFrom(g):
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

// groupName derives a name from seed. A group that replaces one with the same seed gets a second name, which follows from their difference.
func (p Pool) groupName(seed string) string {
	name := func(seed string) string {
		return fmt.Sprintf("dormer-%.40s-%.8s", p.Name, cluster.Digest([]byte(seed)))
	}
	groups, difference := p.inv.AllGroupsOf(p.Name), fmt.Sprintln(seed, p.hopLimit, p.inv.Cluster.CA, pick.If(p.followsLatest(), p.release))
	names := []string{name(seed), name(difference)}
	// Templates that someone has edited can leave both names with groups that do not fit.
	for i := range groups {
		names = append(names, name(fmt.Sprint(difference, i)))
	}
	holder := func(name string) *inventory.Group {
		return pick.First(groups, func(g inventory.Group) bool { return g.Name == name })
	}
	for _, candidate := range slices.Backward(names) {
		if g := holder(candidate); g != nil && p.matches(*g) {
			return candidate
		}
	}
	// A running group that holds the new one's name would be deleted first.
	return *pick.First(names, func(candidate string) bool { return holder(candidate) == nil })
}

// exportedGroup finds the newest group that Terraform made for the pool as it is now.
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

// isExportStale reports whether a new export would change the pool that Terraform made.
func (p Pool) isExportStale() bool {
	return p.exportReplaces() || p.inv.ExportedSecurityGroup(p.Name).Tags[inventory.SettingsTag] != p.settingsDigest()
}

// exportReplaces reports whether the file asks for other nodes than Terraform has made. A group keeps its nodes when only tags change.
func (p Pool) exportReplaces() bool {
	if len(p.inv.AllGroupsOf(p.Name)) > 0 {
		return p.exportedGroup() == nil
	}
	// Without a group, as in a manual pool, only the security group says what the pool was made from.
	sg := p.inv.ExportedSecurityGroup(p.Name)
	had := sg.Tags.UserTags()
	// That is the security group's own name.
	delete(had, "Name")
	return !p.isMadeFrom(inventory.Group{SettingsDigest: sg.Tags[inventory.SettingsTag], LaunchTags: had})
}
