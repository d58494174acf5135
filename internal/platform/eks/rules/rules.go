// Package rules holds the rules of `dormer check` for EKS.
package rules

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// All lists the rules for EKS.
var All = slices.Concat(addressRules, identityRules, nodeRules, accountRules, instanceRules)

// isEKS also recognizes EKS by objects that only it has, for an input without nodes.
func isEKS(in *check.Input) bool {
	hasConfigMap := func(ref cluster.Ref) bool {
		configMap, _ := in.ConfigMap(ref.Namespace, ref.Name)
		return configMap != nil
	}
	if in.IsEKS() || in.Has(cluster.Nodes) {
		return in.IsEKS()
	}
	return hasConfigMap(snapshot.AWSAuth) || hasConfigMap(snapshot.VPCCNI) ||
		legacyController(in) != nil || slices.ContainsFunc(in.Subjects, isAddOn)
}

func isAddOn(w *check.Subject) bool {
	return slices.ContainsFunc(w.Pod.Containers, func(c corev1.Container) bool {
		return check.Mentions(c.Image, "-eksbuild.", "/eks/kube-proxy")
	})
}

func hasWindows(in *check.Input) bool { return isEKS(in) && !in.Assumes() }

// Findings use these kinds to name AWS resources.
var (
	iamRoles       = cluster.Kind{Kind: "IAMRole"}
	accessEntries  = cluster.Kind{Kind: "AccessEntry"}
	addOns         = cluster.Kind{Kind: "Addon"}
	ec2Instances   = cluster.Kind{Kind: "Instance"}
	nodeGroups     = cluster.Kind{Kind: "NodeGroup"}
	scalingGroups  = cluster.Kind{Kind: "AutoScalingGroup"}
	securityGroups = cluster.Kind{Kind: "SecurityGroup"}
	vpcs           = cluster.Kind{Kind: "VPC"}
	vpcSubnets     = cluster.Kind{Kind: "Subnet"}
)

// awsFacts returns the facts if the input has these parts of them, and otherwise says why not.
func awsFacts(in *check.Input, parts ...inventory.Part) (*inventory.Facts, string) {
	all := snapshot.All[inventory.AccountObject](in.Snapshot, cluster.AWSAccounts)
	if len(all) == 0 {
		return nil, "it needs facts from AWS, which a check of a live cluster reads with your AWS credentials"
	}
	f := &all[0].Is.Spec
	for _, p := range append([]inventory.Part{inventory.PartCluster}, parts...) {
		if why := f.Unread[p]; why != "" {
			return nil, strings.TrimSuffix(why, ".")
		}
	}
	return f, ""
}

// withFacts runs a rule that needs these parts of the facts, or records it as skipped if one is missing.
func withFacts(find func(*check.Input, *inventory.Facts), parts ...inventory.Part) func(*check.Input) {
	return func(in *check.Input) {
		f, why := awsFacts(in, parts...)
		if f == nil {
			in.Skip(why)
			return
		}
		find(in, f)
	}
}

// windowsInstancesBy groups the running Windows instances by a key, and leaves out those whose key is empty.
func windowsInstancesBy(f *inventory.Facts, key func(inventory.Instance) string) (groups [][]inventory.Instance) {
	windows := f.InstancesWhere(func(i inventory.Instance) bool { return i.Windows && (i.Running || i.Node != "") })
	for _, value := range lists.Distinct(windows, key) {
		groups = append(groups, lists.Where(windows, func(i inventory.Instance) bool { return key(i) == value }))
	}
	return groups
}

func namesOf(instances []inventory.Instance) string {
	return words.List(lists.Distinct(instances, func(i inventory.Instance) string { return cmp.Or(i.Node, i.ID) }))
}

// report adds a finding that already affects these instances.
func report(in *check.Input, object cluster.Ref, instances []inventory.Instance, message, fix string) *check.Finding {
	f := in.Report(object, nil, message, fix)
	f.Now = true
	if !anyUnjoined(instances) {
		f.Nodes = lists.Distinct(instances, func(i inventory.Instance) string { return i.Node })
	}
	return f
}

func downgrade(f *check.Finding) {
	f.Severity = check.Warning
	f.Now = false
}
