package eks

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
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
	Why:     "It needs an EC2_WINDOWS access entry, or an aws-auth item with the group " + proxyGroup + ". In the authentication mode API, aws-auth is not read.",
	Next:    "aws eks list-access-entries --cluster-name CLUSTER",
}, {
	Name: "eks-role-recreated", Severity: check.Error, Symptoms: stopsNodes, When: isEKS, Find: recreatedRoles,
	Summary: "A node role is newer than its access entry",
	Why:     "An entry is tied to the role's unique ID. Once the role is deleted and created again, the entry looks right and admits no one.",
	Next:    "aws iam get-role --role-name NODE-ROLE --query Role.CreateDate",
}, {
	Name: "eks-missing-policy", Severity: check.Error, Symptoms: []check.Symptom{check.Pending, check.NotReady, check.Image}, When: isEKS, Find: missingPolicies,
	Summary: "The cluster's role or a Windows node's lacks a policy",
	Why: "Without " + controllerPolicy + " the cluster assigns no pod address; the Terraform module stopped attaching it in version 21. " +
		"Where the role has policies of its own, which may grant the same, this is a warning.",
	Next: "aws iam list-attached-role-policies --role-name ROLE",
}, {
	Name: "eks-addon-ipam-off", Severity: check.Warning, When: isEKS, Find: addOnOff,
	Summary: "Windows addresses are on, and the add-on's values do not say so",
	Why:     "The add-on's next update turns them off, or stops with ConfigurationConflict.",
	Next:    "aws eks describe-addon --cluster-name CLUSTER --addon-name vpc-cni",
}}

var identityParts = []part{ofInstances, ofRoles, ofEntries}

func linuxEntries(in *check.Input) {
	f := account(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range f.windowsBy(f.roleOf) {
		name := f.roleOf(these[0])
		e := f.Entries[name]
		if e == nil || e.Type == windowsEntry {
			continue
		}
		fix := f.Cluster.recreateEntry(e.Principal) + "\nBetween the two, the nodes on this role cannot reach the cluster."
		if linux := f.instances(func(i instance) bool { return isLinuxNode(i) && f.roleOf(i) == name }); len(linux) > 0 {
			fix = "Linux nodes have this role too, so leave its entry. Give the Windows nodes a role of their own, with an " + windowsEntry + " entry, and replace them."
		}
		report(in, accessEntries.Named("", name), these, fmt.Sprintf("Its type is %s, so kube-proxy on %s may read no Service, and pods there have no DNS.", e.Type, namesOf(these)), fix)
	}
}

func unmappedRoles(in *check.Input) {
	f := account(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range f.windowsBy(func(i instance) string { return "role " + f.roleOf(i) }) {
		name := f.roleOf(these[0])
		if f.Roles[name] == nil {
			report(in, ec2Instances.Named("", these[0].ID), these, namesOf(these)+" has no role, so it cannot sign in to the cluster.",
				f.Cluster.cli("ec2 associate-iam-instance-profile")+" --instance-id "+words.Shell(these[0].ID)+" --iam-instance-profile Name=PROFILE")
		} else if f.Entries[name] == nil {
			unmappedRole(in, f, name, these)
		}
	}
}

func unmappedRole(in *check.Input, f *facts, name string, these []instance) {
	arn, roles := f.Cluster.roleARN(name), &roleMap{}
	message := "It has no access entry, and this cluster does not read aws-auth, so " + namesOf(these) + " cannot sign in."
	if f.Cluster.AuthMode != byAPI {
		configMap, seen := in.Data(snapshot.AWSAuth)
		if configMap != nil {
			roles, _ = parseRoles(configMap.Data[rolesKey])
		}
		if !seen || roles == nil || roles.admitsWindows(arn) {
			return
		}
		message = "Nothing maps it, so " + namesOf(these) + " cannot sign in."
		if roles.of(arn) != nil {
			message = fmt.Sprintf("Its item in aws-auth is not that of a Windows node, with %s, so pods on %s reach no Service and no DNS.", proxyGroup, namesOf(these))
		}
	}
	fix := f.Cluster.createEntry(f.Roles[name].ARN)
	if f.Cluster.AuthMode == byConfigMap {
		fix = "Make this its only item under mapRoles, with " + snapshot.AWSAuth.Kubectl("edit") + "\n" + strings.TrimSpace(windowsItem(arn))
	}
	report(in, iamRoles.Named("", name), these, message, fix)
}

func recreatedRoles(in *check.Input) {
	f := account(in, identityParts...)
	if f == nil {
		return
	}
	for _, these := range f.windowsBy(f.roleOf) {
		name := f.roleOf(these[0])
		if e := f.Entries[name]; e != nil && e.Type == windowsEntry && e.outlived(f.Roles[name]) {
			report(in, accessEntries.Named("", name), these, "Its role was created again after it, so it does not admit "+namesOf(these)+".", f.Cluster.recreateEntry(e.Principal))
		}
	}
}

func missingPolicies(in *check.Input) {
	f := account(in, ofInstances, ofRoles)
	if f == nil {
		return
	}
	name := lastPart(f.Cluster.Role)
	works := slices.ContainsFunc(in.Windows, offers) && len(starved(in)) == 0
	if own := f.Roles[name]; own != nil && !own.has(controllerPolicy, "AdministratorAccess") && (!own.isTailored() || !works) {
		finding := in.Prerequisite(in.Report(iamRoles.Named("", name), nil, "The cluster's role lacks "+controllerPolicy+", so no Windows pod gets an address.", f.Cluster.attachCommands(name, []string{controllerPolicy})))
		if own.isTailored() {
			soften(finding)
		}
		finding.WithPods(starved(in))
	}
	for _, these := range f.windowsBy(f.roleOf) {
		name := f.roleOf(these[0])
		if own := f.Roles[name]; own != nil && len(own.lacksForNodes()) > 0 {
			finding := report(in, iamRoles.Named("", name), these, fmt.Sprintf("The role of %s lacks %s.", namesOf(these), words.List(own.lacksForNodes())), f.Cluster.attachCommands(name, own.lacksForNodes()))
			// A node that has joined can do without the first, and one that pulls from no ECR without the second.
			if own.isTailored() || own.has(workerPolicy) || finding.Nodes != nil {
				soften(finding)
			}
		}
	}
}

func addOnOff(in *check.Input) {
	f := account(in, ofAddOn)
	if f == nil || f.AddOn == nil || f.AddOn.IPAM {
		return
	}
	if configMap, _ := in.Data(snapshot.VPCCNI); ipamSwitch.isOnIn(configMap) {
		in.Report(addOns.Named("", addOnName), nil, "Its values lack "+ipamSwitch.value+", so its next update turns Windows addresses off, or fails.", addOnFix(in))
	}
}

// addOnFix sets the add-on's value, in this cluster if the input names it.
func addOnFix(in *check.Input) string {
	command := "aws eks update-addon --cluster-name CLUSTER"
	if f, _ := known(in); f != nil {
		command = f.Cluster.eksCLI("update-addon")
	}
	return command + ` --addon-name vpc-cni --configuration-values '{"enableWindowsIpam":"true"}' --resolve-conflicts PRESERVE` +
		"\nThat replaces all of the add-on's values, so merge in those that `aws eks describe-addon` shows. `dormer apply` does both."
}
