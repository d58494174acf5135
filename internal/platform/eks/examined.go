package eks

import (
	"cmp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// The kinds by which findings name what lies in AWS.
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

// known returns the facts if the input has these parts of them, and otherwise says why not.
func known(in *check.Input, parts ...part) (*facts, string) {
	all := snapshot.All[carrier](in.Snapshot, cluster.AWSAccounts)
	if len(all) == 0 {
		return nil, "it shows only in AWS, which a live check reads with your credentials"
	}
	f := &all[0].Is.Spec
	for _, p := range append([]part{ofCluster}, parts...) {
		if why := f.Unread[p]; why != "" {
			return nil, strings.TrimSuffix(why, ".")
		}
	}
	return f, ""
}

// account returns the facts, or records the rule as skipped and returns nil.
func account(in *check.Input, parts ...part) *facts {
	f, why := known(in, parts...)
	if f == nil {
		in.Skip(why)
	}
	return f
}

// windowsBy gathers the running Windows instances under a key, and leaves out those for which it is empty.
func (f *facts) windowsBy(key func(instance) string) (gathered [][]instance) {
	windows := f.instances(func(i instance) bool { return i.Windows && (i.Running || i.Node != "") })
	for _, value := range distinct(windows, key) {
		gathered = append(gathered, slices.DeleteFunc(slices.Clone(windows), func(i instance) bool { return key(i) != value }))
	}
	return gathered
}

func namesOf(instances []instance) string {
	return words.List(distinct(instances, func(i instance) string { return cmp.Or(i.Node, i.ID) }))
}

// report adds a finding that is broken now on these instances.
func report(in *check.Input, object cluster.Ref, instances []instance, message, fix string) *check.Finding {
	f := in.Report(object, nil, message, fix)
	f.Now = true
	if !slices.ContainsFunc(instances, func(i instance) bool { return i.Node == "" }) {
		f.Nodes = distinct(instances, func(i instance) string { return i.Node })
	}
	return f
}

func soften(f *check.Finding) { f.Severity, f.Now = check.Warning, false }
