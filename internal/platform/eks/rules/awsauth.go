package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

var identityRules = []check.Rule{{
	Name: "eks-role-not-windows", Severity: check.Warning, Symptoms: check.WindowsServices,
	When: isEKS, Find: linuxRoles, Next: snapshot.AWSAuth.Kubectl("get") + " -o yaml",
	Summary: "No node role in aws-auth has the RBAC group " + inventory.KubeProxyGroup,
	Why: "kube-proxy authenticates as the node. " +
		"Without the RBAC group, the node is Ready and pods start, but they cannot reach Services or DNS. " +
		"An access entry of type EC2_WINDOWS works too, and is visible only in AWS, so this is a warning. " +
		"It is an error if a later mapping for the same role lacks the RBAC group.",
}, {
	Name: "eks-risky-node-role", Severity: check.Warning, When: isEKS, Find: riskyRoles,
	Summary: "aws-auth maps an administrator's role as a node, or one role for Linux and Windows",
	Why: "Whoever assumes an administrator's role can then act as any node. " +
		"A shared role loses the RBAC group for Windows whenever EKS maps it again, as it does for a new managed node group.",
}, {
	Name: "eks-aws-auth-invalid", Severity: check.Error,
	Symptoms: check.NotReady | check.WindowsServices, When: isEKS, Find: invalidMappings,
	Summary: "mapRoles in aws-auth does not parse, or names a role with its path",
	Why: "Many guides append text to it without checking the result. " +
		"Nodes cannot join if their role cannot be read, and a role with a path never matches. " +
		"If all nodes are Ready, they may use access entries instead, and this is a warning.",
}}

// nodeRoles lists the mappings for EC2 nodes, even in a mapRoles that ParseRoleMap rejects. The ConfigMap is nil if there is none to read.
func nodeRoles(in *check.Input) (*corev1.ConfigMap, []inventory.RoleMapping, error) {
	configMap, _ := in.Data(snapshot.AWSAuth)
	if configMap == nil {
		return nil, nil, nil
	}
	var all []inventory.RoleMapping
	err := yaml.Unmarshal([]byte(configMap.Data[inventory.RolesKey]), &all)
	isNotNode := func(m inventory.RoleMapping) bool { return !strings.Contains(m.Username, "EC2PrivateDNSName") }
	return configMap, slices.DeleteFunc(all, isNotNode), err
}

// conflictingRole finds a role whose mappings disagree about the RBAC group for Windows. lastIsWindows says which of them must come last.
func conflictingRole(roles []inventory.RoleMapping, lastIsWindows bool) (string, bool) {
	last := map[string]inventory.RoleMapping{}
	for _, m := range roles {
		last[m.RoleARN] = m
	}
	for _, m := range roles {
		if last[m.RoleARN].IsWindows() == lastIsWindows && m.IsWindows() != lastIsWindows {
			return m.RoleARN, true
		}
	}
	return "", false
}

func linuxRoles(in *check.Input) {
	if f, _ := awsFacts(in, identityParts...); f != nil && !in.Assumes() {
		// With the facts from AWS, the rule eks-role-unmapped gives a definite answer.
		return
	}
	configMap, roles, err := nodeRoles(in)
	if err != nil || len(roles) == 0 {
		in.Skip("aws-auth shows no node role, and access entries are visible only in AWS")
		return
	}
	fix := "Add " + inventory.KubeProxyGroup + " to the RBAC groups of the Windows nodes' role: " + snapshot.AWSAuth.Kubectl("edit")
	if role, found := conflictingRole(roles, false); found {
		in.Prerequisite(in.Report(snapshot.AWSAuth, &configMap.ObjectMeta,
			fmt.Sprintf("%s is mapped twice, and the last mapping, which applies, lacks %s.", role, inventory.KubeProxyGroup),
			"Keep one mapping, with that RBAC group: "+snapshot.AWSAuth.Kubectl("edit")).As(check.Error))
	} else if !in.Assumes() && !slices.ContainsFunc(roles, inventory.RoleMapping.IsWindows) {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta,
			"No node role has the RBAC group "+inventory.KubeProxyGroup+
				". Unless an EC2_WINDOWS access entry covers the Windows nodes' role, their pods cannot reach Services or DNS.",
			fix+"\nTo see the entries: aws eks list-access-entries --cluster-name CLUSTER")
	}
}

var administrator = regexp.MustCompile(`(?i)/(admin(istrator)?s?(access|role)?|OrganizationAccountAccessRole|AWSReservedSSO_.*)$`)

func riskyRoles(in *check.Input) {
	const fix = "Create a role for the Windows nodes alone, map that one, and replace the nodes."
	configMap, roles, _ := nodeRoles(in)
	isAdministrator := func(m inventory.RoleMapping) bool {
		return administrator.MatchString(m.RoleARN) || slices.Contains(m.Groups, "system:masters")
	}
	if m, found := lists.Lookup(roles, isAdministrator); found {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, m.RoleARN+" is mapped as a node, and seems to be an administrator.", fix)
	} else if role, found := conflictingRole(roles, true); found {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta,
			role+" is mapped for Linux and again for Windows, and only the last mapping applies.", fix)
	} else if len(roles) == 1 && roles[0].IsWindows() && len(ownLinuxNodes(in)) > 0 {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta,
			roles[0].RoleARN+" is the only node role here, so Linux and Windows seem to share it.", fix)
	}
}

func invalidMappings(in *check.Input) {
	configMap, roles, err := nodeRoles(in)
	if configMap == nil {
		return
	}
	report := func(message, fix string) *check.Finding {
		f := in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, message, fix+": "+snapshot.AWSAuth.Kubectl("edit"))
		if len(in.Nodes) > 0 && !slices.ContainsFunc(in.Nodes, func(node corev1.Node) bool { return snapshot.NotReady(&node) != "" }) {
			f.As(check.Warning)
		}
		return f
	}
	if err != nil {
		f := report("Its mapRoles is not a valid list of roles.", "Fix the list")
		f.Evidence = []string{words.OneLine(err.Error())}
		f.Now = f.Severity == check.Error && len(in.Nodes) > 0
		return
	}
	if _, err := yaml.YAMLToJSONStrict([]byte(configMap.Data[inventory.RolesKey])); err != nil {
		report("A key appears twice in one entry of its mapRoles, so two entries have merged and one role is lost.",
			`Start each role on a line of its own, with "- "`).
			Evidence = []string{words.OneLine(err.Error())}
	}
	if snapshot.HasSecondDocument(configMap.Data[inventory.RolesKey]) {
		report("Its mapRoles contains a second YAML document, whose roles EKS does not read.", `Make one list of them, without the line "---"`)
	}
	for _, m := range roles {
		plain := inventory.WithoutPath(m.RoleARN)
		isPlain := func(other inventory.RoleMapping) bool { return other.RoleARN == plain }
		if strings.Count(m.RoleARN, "/") > 1 && !slices.ContainsFunc(roles, isPlain) {
			report(m.RoleARN+" has a path, so no node matches it.", "Write "+plain)
		}
	}
}
