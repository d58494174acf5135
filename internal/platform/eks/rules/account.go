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

// accountRules check the roles and the add-on, which can only be read from AWS.
var accountRules = []check.Rule{{
	Name: "eks-access-entry-type", Severity: check.Error, Symptoms: check.WindowsServices, When: hasWindows,
	Find:    withFacts(linuxEntries, identityParts...),
	Summary: "The Windows nodes' role has an access entry of type EC2_LINUX",
	Why: "An access entry overrides aws-auth, and EKS creates this type for a managed node group with a custom AMI. " +
		"The type cannot be changed: delete the entry, and create it as EC2_WINDOWS.",
	Next: "aws eks describe-access-entry --cluster-name CLUSTER --principal-arn NODE-ROLE",
}, {
	Name: "eks-role-unmapped", Severity: check.Error,
	Symptoms: check.NotReady | check.WindowsServices, When: isEKS,
	Find:    withFacts(unmappedRoles, identityParts...),
	Summary: "The role of a Windows instance is not mapped as a Windows node",
	Why: "The role needs an EC2_WINDOWS access entry, or an aws-auth mapping with the RBAC group " +
		inventory.KubeProxyGroup + ". In the authentication mode API, aws-auth is not read.",
	Next: "aws eks list-access-entries --cluster-name CLUSTER",
}, {
	Name: "eks-role-recreated", Severity: check.Error, Symptoms: check.NotReady, When: isEKS,
	Find:    withFacts(recreatedRoles, identityParts...),
	Summary: "A node role is newer than its access entry",
	Why: "An access entry is tied to the role's unique ID. " +
		"After the role is deleted and created again, the entry looks correct but no longer works.",
	Next: "aws iam get-role --role-name NODE-ROLE --query Role.CreateDate",
}, {
	Name: "eks-missing-policy", Severity: check.Error,
	Symptoms: check.Pending | check.NotReady | check.Image, When: isEKS,
	Find:    withFacts(missingPolicies, inventory.PartInstances, inventory.PartRoles),
	Summary: "The cluster's role or a Windows node's role lacks a policy",
	Why: "Without " + inventory.ControllerPolicy +
		" the cluster assigns no IP addresses to Windows pods. The Terraform module stopped attaching it in version 21. " +
		"This is only a warning if the role has custom policies, which may grant the same permissions.",
	Next: "aws iam list-attached-role-policies --role-name ROLE",
}, {
	Name: "eks-addon-ipam-off", Severity: check.Warning, When: isEKS, Find: withFacts(addOnOff, inventory.PartAddOn),
	Summary: "Windows IPAM is on in the ConfigMap, but not in the add-on's values",
	Why:     "The add-on's next update turns it off, or fails with ConfigurationConflict.",
	Next:    "aws eks describe-addon --cluster-name CLUSTER --addon-name vpc-cni",
}}

var identityParts = []inventory.Part{inventory.PartInstances, inventory.PartRoles, inventory.PartAccessEntries}

func linuxEntries(in *check.Input, f *inventory.Facts) {
	for _, instances := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(instances[0])
		e := f.AccessEntries[name]
		if e == nil || e.Type == inventory.WindowsEntryType {
			continue
		}
		fix := f.Cluster.RecreateEntryCommand(e.Principal) + "\nBetween the two commands, the nodes with this role cannot reach the cluster."
		if len(f.LinuxNodesWithRole(name)) > 0 {
			fix = "Linux nodes have this role too, so do not change its entry. Give the Windows nodes their own role, with an " +
				inventory.WindowsEntryType + " entry, and replace them."
		}
		report(in, accessEntries.Named("", name), instances, fmt.Sprintf(
			"Its type is %s, so kube-proxy on %s is not allowed to read Services, and pods there have no DNS.", e.Type, namesOf(instances)), fix)
	}
}

func unmappedRoles(in *check.Input, f *inventory.Facts) {
	for _, instances := range windowsInstancesBy(f, func(i inventory.Instance) string { return "role " + f.RoleOf(i) }) {
		name := f.RoleOf(instances[0])
		if f.Roles[name] == nil {
			report(in, ec2Instances.Named("", instances[0].ID), instances,
				namesOf(instances)+" has no role, so it cannot authenticate to the cluster.",
				f.Cluster.Command("ec2 associate-iam-instance-profile")+" --instance-id "+
					words.Shell(instances[0].ID)+" --iam-instance-profile Name=PROFILE")
		} else if f.AccessEntries[name] == nil {
			unmappedRole(in, f, name, instances)
		}
	}
}

func unmappedRole(in *check.Input, f *inventory.Facts, name string, instances []inventory.Instance) {
	arn := f.Cluster.RoleARN(name)
	roles := &inventory.RoleMap{}
	message := "It has no access entry, and this cluster does not read aws-auth, so " + namesOf(instances) + " cannot authenticate."
	if f.Cluster.AuthMode != inventory.AuthAPI {
		configMap, seen := in.Data(snapshot.AWSAuth)
		if configMap != nil {
			roles, _ = inventory.ParseRoleMap(configMap.Data[inventory.RolesKey])
		}
		if !seen || roles == nil || roles.MapsAsWindows(arn) {
			return
		}
		message = "Nothing maps it, so " + namesOf(instances) + " cannot authenticate."
		if roles.Find(arn) != nil {
			message = fmt.Sprintf("Its mapping in aws-auth is not that of a Windows node, with %s, so pods on %s cannot reach Services or DNS.",
				inventory.KubeProxyGroup, namesOf(instances))
		}
	}
	fix := f.Cluster.CreateEntryCommand(f.Roles[name].ARN)
	if f.Cluster.AuthMode == inventory.AuthConfigMap {
		fix = "Make this its only entry under mapRoles, with " + snapshot.AWSAuth.Kubectl("edit") +
			"\n" + strings.TrimSpace(inventory.WindowsMapping(arn))
	}
	report(in, iamRoles.Named("", name), instances, message, fix)
}

func recreatedRoles(in *check.Input, f *inventory.Facts) {
	for _, instances := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(instances[0])
		if e := f.AccessEntries[name]; e != nil && e.Type == inventory.WindowsEntryType && e.Predates(f.Roles[name]) {
			report(in, accessEntries.Named("", name), instances, "Its role was deleted and created again, so the entry no longer works for "+
				namesOf(instances)+".", f.Cluster.RecreateEntryCommand(e.Principal))
		}
	}
}

func missingPolicies(in *check.Input, f *inventory.Facts) {
	name := inventory.LastPart(f.Cluster.Role)
	works := slices.ContainsFunc(in.Windows, inventory.HasPodAddresses) && len(podsAwaitingAddresses(in)) == 0
	role := f.Roles[name]
	if role != nil && !role.HasPolicy(inventory.ControllerPolicy, "AdministratorAccess") && (!role.HasCustomPolicies() || !works) {
		finding := in.Prerequisite(in.Report(iamRoles.Named("", name), nil, "The cluster's role lacks "+inventory.ControllerPolicy+
			", so no Windows pod gets an IP address.", f.Cluster.AttachCommands(name, []string{inventory.ControllerPolicy})))
		if role.HasCustomPolicies() {
			downgrade(finding)
		}
		finding.WithPods(podsAwaitingAddresses(in))
	}
	for _, instances := range windowsInstancesBy(f, f.RoleOf) {
		name := f.RoleOf(instances[0])
		if role := f.Roles[name]; role != nil && len(role.MissingNodePolicies()) > 0 {
			finding := report(in, iamRoles.Named("", name), instances, fmt.Sprintf("The role of %s lacks %s.",
				namesOf(instances), words.List(role.MissingNodePolicies())), f.Cluster.AttachCommands(name, role.MissingNodePolicies()))
			// A node that has joined does not need the worker policy, and one that pulls nothing from ECR does not need the pull policy.
			if role.HasCustomPolicies() || role.HasPolicy(inventory.WorkerPolicy) || finding.Nodes != nil {
				downgrade(finding)
			}
		}
	}
}

func addOnOff(in *check.Input, f *inventory.Facts) {
	if f.AddOn == nil || f.AddOn.IPAM {
		return
	}
	if configMap, _ := in.Data(snapshot.VPCCNI); inventory.WindowsIPAM.IsOnIn(configMap) {
		in.Report(addOns.Named("", inventory.VPCCNIAddOn), nil,
			"Its values lack "+inventory.WindowsIPAM.AddOnValue+", so its next update turns Windows IPAM off, or fails.", addOnFix(in))
	}
}

// addOnFix returns the command that sets the add-on's value, with the cluster's name if it is known.
func addOnFix(in *check.Input) string {
	command := "aws eks update-addon --cluster-name CLUSTER"
	if f, _ := awsFacts(in); f != nil {
		command = f.Cluster.EKSCommand("update-addon")
	}
	return command + ` --addon-name vpc-cni --configuration-values '{"enableWindowsIpam":"true"}' --resolve-conflicts PRESERVE` +
		"\nThat replaces all of the add-on's values, so merge in those that `aws eks describe-addon` shows. `dormer apply` does both."
}
