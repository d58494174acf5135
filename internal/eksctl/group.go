package eksctl

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
)

const (
	selfManagedList = "nodeGroups"
	managedList     = "managedNodeGroups"
	linuxFamily     = "AmazonLinux2023"
)

var windowsFamily = regexp.MustCompile(`^(?i)WindowsServer(2019|2022|2025)(Core|Full)Container$`)

// group is the state of the translation of one node group to a pool.
type group struct {
	*translation
	from    value
	managed bool
	// release is 0 for Linux.
	release windows.Release
	// pool and machines are the paths of the pool and of its EKS settings in dormer's configuration.
	pool, machines string
	name           string
	spec           config.EKSPool
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched })
}

func (t *translation) groups(root value) {
	var names []string
	for _, list := range []string{selfManagedList, managedList} {
		for _, v := range root.field(list).items() {
			name := v.field("name").Text
			names = append(names, name)
			switch {
			case t.NoGroups, matches(t.Exclude, name), len(t.Include) > 0 && !matches(t.Include, name):
			case slices.Contains(t.Existing, name):
				t.note("Group " + name + " exists, and dormer did not create it, so dormer does not change it.")
			default:
				t.chosen = append(t.chosen, v)
				(&group{translation: t, from: v, managed: list == managedList}).translate()
			}
		}
	}
	for i, pattern := range slices.Concat(t.Include, t.Exclude) {
		// A mistyped pattern would create a group that the user meant to skip.
		if !slices.ContainsFunc(names, func(name string) bool { return matches([]string{pattern}, name) }) {
			flag := value{&config.Value{Field: "--exclude " + pattern, Line: root.Line}, root.reader}
			if i < len(t.Include) {
				flag.Field = "--include " + pattern
			}
			flag.fail("matches no group in the file; check its spelling")
		}
	}
}

func (g *group) translate() {
	c := g.config
	g.family()
	if g.isWindows() {
		g.pool = config.Item("pools", len(c.Pools))
		g.machines = g.pool + ".eks"
	} else {
		g.pool = config.Item("eks.linuxPools", len(c.EKS.LinuxPools))
		g.machines = g.pool
	}
	g.origins[g.pool] = g.from
	g.name = g.from.fieldFor("name", g.pool+".name").text()
	labels, taints := g.labels(), g.taints()
	g.instances()
	g.sizes()
	g.tagsAndAutoscaler()
	g.chooseSubnets()
	g.volume()
	g.securityGroups()
	g.iam()
	g.ssh()
	g.bootstrap()
	g.fixedChoices()
	g.metadataService()
	g.updates()
	g.processes()
	g.from.finishRefusing(
		"asgMetricsCollection cpuCredits classicLoadBalancerNames targetGroupARNs clusterDNS maxInstanceLifetime localZones enclaveEnabled " +
			"additionalVolumes placement efaEnabled bottlerocket enableDetailedMonitoring capacityReservation instanceMarketOptions outpostARN " +
			"launchTemplate releaseVersion nodeRepairConfig")

	s := g.spec
	if g.isWindows() {
		if !g.managed {
			s.Group = config.SelfManaged
		}
		c.Pools = append(c.Pools, config.Pool{Name: g.name, Windows: g.release, Labels: labels, Taints: append([]string{}, taints...), EKS: s})
		return
	}
	if !g.managed {
		g.note("dormer creates a Linux group as a managed node group.", g.from)
	}
	c.EKS.LinuxPools = append(c.EKS.LinuxPools, config.LinuxPool{Name: g.name, Labels: labels, Taints: taints}.WithMachines(s))
}

// field returns a field of the node group.
func (g *group) field(key string) value { return g.from.field(key) }

// setting is field for a value that becomes the field "to" of the pool's EKS settings.
func (g *group) setting(key, to string) value { return g.from.fieldFor(key, g.machines+"."+to) }

func (g *group) isWindows() bool { return g.release != 0 }

func (g *group) family() {
	v := g.field("amiFamily")
	name := cmp.Or(v.text(), linuxFamily)
	match := windowsFamily.FindStringSubmatch(name)
	switch {
	case match != nil:
		year, _ := strconv.Atoi(match[1])
		g.release = windows.Release(year)
		if strings.EqualFold(match[2], "full") {
			g.spec.Edition = "full"
		}
	case strings.EqualFold(name, "AmazonLinux2"):
		g.note("EKS no longer publishes Amazon Linux 2, so the group gets Amazon Linux 2023.", v)
	case strings.HasPrefix(strings.ToLower(name), "win"):
		// The rest is still read as a Windows group, to avoid misleading follow-up errors.
		g.release = windows.Server2022
		v.fail(
			fmt.Sprintf("%q is not allowed; use WindowsServer2022CoreContainer, or the same with 2019 or 2025, or with Full in place of Core", name))
	case !strings.EqualFold(name, linuxFamily):
		v.fail(fmt.Sprintf("dormer does not support %q; use %s, or a Windows family such as WindowsServer2022CoreContainer",
			name, linuxFamily))
	}
}

// labels reads the labels, except those that the kubelet sets itself.
func (g *group) labels() map[string]string {
	own := map[string]string{"kubernetes.io/os": "linux"}
	if g.isWindows() {
		own = map[string]string{"kubernetes.io/os": "windows", "kubernetes.io/arch": "amd64"}
	}
	return g.field("labels").pairs(g.pool+".labels", func(label value) bool {
		return label.Text != "" && own[strings.TrimPrefix(label.Key, "beta.")] == label.Text
	})
}

// taints reads a list of key, value and effect, or the older lines of "key: value:Effect".
func (g *group) taints() (taints []string) {
	v := g.field("taints")
	entries := v.children()
	if v.Shape != config.Mapping {
		entries = v.items()
	}
	for i, entry := range entries {
		g.origins[config.Item(g.pool+".taints", i)] = entry
		if g.fromFlags {
			// The flag uses dormer's own format, so dormer's own validation checks it.
			taints = append(taints, entry.Text)
			continue
		}
		var key, content, effect string
		if v.Shape == config.Mapping {
			text := entry.text()
			cut := strings.LastIndex(text, ":")
			key, content, effect = entry.Key, text[:max(cut, 0)], text[cut+1:]
		} else if entry.Shape == config.Mapping {
			key, content, effect = entry.field("key").text(), entry.field("value").text(), entry.field("effect").text()
			entry.finish()
		}
		taint := strings.TrimSuffix(key+"="+content, "=") + ":" + effect
		if strings.ContainsAny(key+content, "=:") || !config.IsTaint(taint) {
			entry.fail("is not a valid taint; write {key: os, value: windows, effect: NoSchedule}, " +
				"where the effect may also be PreferNoSchedule or NoExecute")
		}
		taints = append(taints, taint)
	}
	return taints
}

func (g *group) sizes() {
	spec := &g.spec
	desired, minSize, maxSize := g.field("desiredCapacity"), g.field("minSize"), g.field("maxSize")
	spec.Size, spec.MinSize, spec.MaxSize = desired.number(), minSize.number(), maxSize.number()
	// dormer's own validation would report the three sizes together, and under dormer's field names.
	if spec.Size != nil && spec.MinSize != nil && *spec.Size < *spec.MinSize {
		desired.fail(fmt.Sprintf("%d is less than %s, which is %d", *spec.Size, minSize.Field, *spec.MinSize))
		spec.Size = nil
	}
	for _, lower := range []value{desired, minSize} {
		if n := lower.number(); n != nil && spec.MaxSize != nil && *n > *spec.MaxSize {
			maxSize.fail(fmt.Sprintf("%d is less than %s, which is %d", *spec.MaxSize, lower.Field, *n))
			spec.MaxSize = nil
		}
	}
}

func (g *group) tagsAndAutoscaler() {
	spec := &g.spec
	spec.Tags = g.tags(g.field("tags"), g.machines+".tags")
	prefix, name := g.field("instancePrefix"), g.field("instanceName")
	if prefix.text()+name.text() != "" {
		// A generated name is derived from the tags, so the tags cannot include it.
		stem := strings.Join(lists.Without([]string{g.config.EKS.Cluster, g.name, "Node"}, ""), "-")
		spec.Tags = with(spec.Tags, "Name", strings.TrimPrefix(prefix.Text+"-"+cmp.Or(name.Text, stem), "-"))
		g.origins[g.machines+".tags.Name"] = name
		if name.Text == "" {
			g.origins[g.machines+".tags.Name"] = prefix
		}
	}

	propagate := g.field("propagateASGTags")
	_, spec.Autoscaler = spec.Tags["k8s.io/cluster-autoscaler/enabled"]
	if propagate.boolean(false) {
		spec.Autoscaler = true
		g.note("the group is tagged for Cluster Autoscaler, which then controls its size.", propagate)
	}
	if spec.Autoscaler {
		_, _, maxSize := spec.Sizes()
		spec.MaxSize = &maxSize
	}
}

// generateNames derives the names that eksctl would choose at random, so that a repeated command finds the same resources.
func (t *translation) generateNames() {
	if !t.fromFlags {
		return
	}
	c := t.config
	name := func(name *string, what, prefix string, settings []byte) {
		if *name == "" {
			*name = fmt.Sprintf("%s-%.8s", prefix, cluster.Digest(settings))
			t.note("The " + what + " is named " + *name +
				". The name is derived from the flags, so repeating the command does not create a second one.")
		}
	}
	for i, pool := range c.Pools {
		name(&c.Pools[i].Name, "group", "ng", cluster.JSON(pool))
	}
	for i, pool := range c.EKS.LinuxPools {
		name(&c.EKS.LinuxPools[i].Name, "group", "ng", cluster.JSON(pool))
	}
	if t.New {
		name(&c.EKS.Cluster, "cluster", "cluster", cluster.JSON(c))
	}
}
