package rules

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

var stopsNodes = []check.Symptom{check.NotReady}

// accountRules read what only AWS shows of roles and the add-on.
var accountRules = []check.Rule{{
	Name: "eks-access-entry-type", Severity: check.Error, Symptoms: breaksServices, When: hasWindows, Find: linuxEntries,
	Summary: "The Windows nodes' role has an access entry of type EC2_LINUX",
	Why:     "An entry wins over aws-auth, and EKS makes this type for a managed group with its own AMI. The type cannot be changed: delete the entry, and create it as EC2_WINDOWS.",
	Next:    "aws eks describe-access-entry --cluster-name CLUSTER --principal-arn NODE-ROLE",
}, {
	Name: "eks-role-unmapped", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.WindowsServices}, When: isEKS, Find: unmappedRoles,
	Summary: "Nothing that the cluster reads maps a Windows instance's role as a Windows node",
	Why:     "It needs an EC2_WINDOWS access entry, or an aws-auth item with the group " + inventory.KubeProxyGroup + ". In the authentication mode API, aws-auth is not read.",
	Next:    "aws eks list-access-entries --cluster-name CLUSTER",
}, {
	Name: "eks-role-recreated", Severity: check.Error, Symptoms: stopsNodes, When: isEKS, Find: recreatedRoles,
	Summary: "A node role is newer than its access entry",
	Why:     "An entry is tied to the role's unique ID. Once the role is deleted and created again, the entry looks right and admits no one.",
	Next:    "aws iam get-role --role-name NODE-ROLE --query Role.CreateDate",
}, {
	Name: "eks-missing-policy", Severity: check.Error, Symptoms: []check.Symptom{check.Pending, check.NotReady, check.Image}, When: isEKS, Find: missingPolicies,
	Summary: "The cluster's role or a Windows node's lacks a policy",
	Why: "Without " + inventory.ControllerPolicy + " the cluster assigns no pod address; the Terraform module stopped attaching it in version 21. " +
		"Where the role has policies of its own, which may grant the same, this is a warning.",
	Next: "aws iam list-attached-role-policies --role-name ROLE",
}, {
	Name: "eks-addon-ipam-off", Severity: check.Warning, When: isEKS, Find: addOnOff,
	Summary: "Windows addresses are on, and the add-on's values do not say so",
	Why:     "The add-on's next update turns them off, or stops with ConfigurationConflict.",
	Next:    "aws eks describe-addon --cluster-name CLUSTER --addon-name vpc-cni",
}}

var identityParts = []inventory.Part{inventory.PartInstances, inventory.PartRoles, inventory.PartAccessEntries}

func linuxEntries(in *check.Input) {
	f := requireFacts(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(these[0])
		e := f.AccessEntries[name]
		if e == nil || e.Type == inventory.WindowsEntryType {
			continue
		}
		fix := f.Cluster.RecreateEntryCommand(e.Principal) + "\nBetween the two, the nodes on this role cannot reach the cluster."
		if linux := f.InstancesWhere(func(i inventory.Instance) bool { return inventory.IsLinuxNode(i) && f.RoleOf(i) == name }); len(linux) > 0 {
			fix = "Linux nodes have this role too, so leave its entry. Give the Windows nodes a role of their own, with an " + inventory.WindowsEntryType + " entry, and replace them."
		}
		report(in, accessEntries.Named("", name), these, fmt.Sprintf("Its type is %s, so kube-proxy on %s may read no Service, and pods there have no DNS.", e.Type, namesOf(these)), fix)
	}
}

func unmappedRoles(in *check.Input) {
	f := requireFacts(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range windowsInstancesBy(f, func(i inventory.Instance) string { return "role " + f.RoleOf(i) }) {
		name := f.RoleOf(these[0])
		if f.Roles[name] == nil {
			report(in, ec2Instances.Named("", these[0].ID), these, namesOf(these)+" has no role, so it cannot sign in to the cluster.",
				f.Cluster.Command("ec2 associate-iam-instance-profile")+" --instance-id "+words.Shell(these[0].ID)+" --iam-instance-profile Name=PROFILE")
		} else if f.AccessEntries[name] == nil {
			unmappedRole(in, f, name, these)
		}
	}
}

func unmappedRole(in *check.Input, f *inventory.Facts, name string, these []inventory.Instance) {
	arn, roles := f.Cluster.RoleARN(name), &inventory.RoleMap{}
	message := "It has no access entry, and this cluster does not read aws-auth, so " + namesOf(these) + " cannot sign in."
	if f.Cluster.AuthMode != inventory.AuthAPI {
		configMap, seen := in.Data(snapshot.AWSAuth)
		if configMap != nil {
			roles, _ = inventory.ParseRoleMap(configMap.Data[inventory.RolesKey])
		}
		if !seen || roles == nil || roles.MapsAsWindows(arn) {
			return
		}
		message = "Nothing maps it, so " + namesOf(these) + " cannot sign in."
		if roles.Find(arn) != nil {
			message = fmt.Sprintf("Its item in aws-auth is not that of a Windows node, with %s, so pods on %s reach no Service and no DNS.", inventory.KubeProxyGroup, namesOf(these))
		}
	}
	fix := f.Cluster.CreateEntryCommand(f.Roles[name].ARN)
	if f.Cluster.AuthMode == inventory.AuthConfigMap {
		fix = "Make this its only item under mapRoles, with " + snapshot.AWSAuth.Kubectl("edit") + "\n" + strings.TrimSpace(inventory.WindowsMapping(arn))
	}
	report(in, iamRoles.Named("", name), these, message, fix)
}

func recreatedRoles(in *check.Input) {
	f := requireFacts(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(these[0])
		if e := f.AccessEntries[name]; e != nil && e.Type == inventory.WindowsEntryType && e.Predates(f.Roles[name]) {
			report(in, accessEntries.Named("", name), these, "Its role was created again after it, so it does not admit "+namesOf(these)+".", f.Cluster.RecreateEntryCommand(e.Principal))
		}
	}
}

func missingPolicies(in *check.Input) {
	f := requireFacts(in, inventory.PartInstances, inventory.PartRoles)
	if f == nil {
		return
	}
	name := inventory.LastPart(f.Cluster.Role)
	works := slices.ContainsFunc(in.Windows, inventory.HasPodAddresses) && len(podsAwaitingAddresses(in)) == 0
	if own := f.Roles[name]; own != nil && !own.HasPolicy(inventory.ControllerPolicy, "AdministratorAccess") && (!own.HasCustomPolicies() || !works) {
		finding := in.Prerequisite(in.Report(iamRoles.Named("", name), nil, "The cluster's role lacks "+inventory.ControllerPolicy+", so no Windows pod gets an address.", f.Cluster.AttachCommands(name, []string{inventory.ControllerPolicy})))
		if own.HasCustomPolicies() {
			downgrade(finding)
		}
		finding.WithPods(podsAwaitingAddresses(in))
	}
	for _, these := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(these[0])
		if own := f.Roles[name]; own != nil && len(own.MissingNodePolicies()) > 0 {
			finding := report(in, iamRoles.Named("", name), these, fmt.Sprintf("The role of %s lacks %s.", namesOf(these), words.List(own.MissingNodePolicies())), f.Cluster.AttachCommands(name, own.MissingNodePolicies()))
			// A node that has joined can do without the first, and one that pulls from no ECR without the second.
			if own.HasCustomPolicies() || own.HasPolicy(inventory.WorkerPolicy) || finding.Nodes != nil {
				downgrade(finding)
			}
		}
	}
}

func addOnOff(in *check.Input) {
	f := requireFacts(in, inventory.PartAddOn)
	if f == nil || f.AddOn == nil || f.AddOn.IPAM {
		return
	}
	if configMap, _ := in.Data(snapshot.VPCCNI); inventory.WindowsIPAM.IsOnIn(configMap) {
		in.Report(addOns.Named("", inventory.VPCCNIAddOn), nil, "Its values lack "+inventory.WindowsIPAM.AddOnValue+", so its next update turns Windows addresses off, or fails.", addOnFix(in))
	}
}

// addOnFix sets the add-on's value, in this cluster if the input names it.
func addOnFix(in *check.Input) string {
	command := "aws eks update-addon --cluster-name CLUSTER"
	if f, _ := awsFacts(in); f != nil {
		command = f.Cluster.EKSCommand("update-addon")
	}
	return command + ` --addon-name vpc-cni --configuration-values '{"enableWindowsIpam":"true"}' --resolve-conflicts PRESERVE` +
		"\nThat replaces all of the add-on's values, so merge in those that `aws eks describe-addon` shows. `dormer apply` does both."
}
