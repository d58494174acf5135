package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

var breaksServices = []check.Symptom{check.WindowsServices}

var identityRules = []check.Rule{{
	Name: "eks-role-not-windows", Severity: check.Warning, Symptoms: breaksServices, When: isEKS, Find: linuxRoles, Next: snapshot.AWSAuth.Kubectl("get") + " -o yaml",
	Summary: "aws-auth gives no node role the group " + inventory.KubeProxyGroup,
	Why: "kube-proxy signs in as the node. Without the group the node is Ready and pods start, but they reach no Service and no DNS. " +
		"An access entry of type EC2_WINDOWS does as well and shows only in AWS, so this is a warning. It is an error where a later item for the same role takes the group away.",
}, {
	Name: "eks-risky-node-role", Severity: check.Warning, When: isEKS, Find: riskyRoles,
	Summary: "aws-auth maps an administrator's role as a node, or one role for Linux and Windows",
	Why:     "Whoever assumes the first can act as any node. The second loses its Windows group whenever EKS writes the role again, as it does for a new managed group.",
}, {
	Name: "eks-aws-auth-invalid", Severity: check.Error, Symptoms: []check.Symptom{check.NotReady, check.WindowsServices}, When: isEKS, Find: invalidMappings,
	Summary: "mapRoles in aws-auth does not parse, or names a role with its path",
	Why: "Guides append text to it blindly. A role that is not read cannot join, and one with a path never matches. " +
		"Where all nodes are Ready, access entries may stand in for it, and this is a warning.",
}}

// nodeRoles lists the items for EC2 nodes, also of a map that parseRoles refuses to edit. The ConfigMap is nil if there is none to read.
func nodeRoles(in *check.Input) (*corev1.ConfigMap, []inventory.RoleMapping, error) {
	configMap, _ := in.Data(snapshot.AWSAuth)
	if configMap == nil {
		return nil, nil, nil
	}
	var all []inventory.RoleMapping
	err := yaml.Unmarshal([]byte(configMap.Data[inventory.RolesKey]), &all)
	return configMap, slices.DeleteFunc(all, func(m inventory.RoleMapping) bool { return !strings.Contains(m.Username, "EC2PrivateDNSName") }), err
}

// repeated finds a role whose last item lacks the Windows group or has it, while an earlier one differs.
func repeated(roles []inventory.RoleMapping, lastIsWindows bool) (string, bool) {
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
		// Then eks-role-unmapped knows for certain.
		return
	}
	configMap, roles, err := nodeRoles(in)
	if err != nil || len(roles) == 0 {
		in.Skip("aws-auth shows no node role, and access entries show only in AWS")
		return
	}
	fix := "Add " + inventory.KubeProxyGroup + " to the groups of the Windows nodes' role: " + snapshot.AWSAuth.Kubectl("edit")
	if role, found := repeated(roles, false); found {
		in.Prerequisite(in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, fmt.Sprintf("%s stands twice, and the last item, which counts, lacks %s.", role, inventory.KubeProxyGroup),
			"Keep one item, with that group: "+snapshot.AWSAuth.Kubectl("edit")).As(check.Error))
	} else if !in.Assumes() && !slices.ContainsFunc(roles, inventory.RoleMapping.IsWindows) {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta,
			"No node role has the group "+inventory.KubeProxyGroup+". Unless an EC2_WINDOWS access entry covers theirs, Windows pods reach no Service and no DNS.",
			fix+"\nTo see the entries: aws eks list-access-entries --cluster-name CLUSTER")
	}
}

var administrator = regexp.MustCompile(`(?i)/(admin(istrator)?s?(access|role)?|OrganizationAccountAccessRole|AWSReservedSSO_.*)$`)

func riskyRoles(in *check.Input) {
	const fix = "Create a role for the Windows nodes alone, map that one, and replace the nodes."
	configMap, roles, _ := nodeRoles(in)
	if i := slices.IndexFunc(roles, func(m inventory.RoleMapping) bool {
		return administrator.MatchString(m.RoleARN) || slices.Contains(m.Groups, "system:masters")
	}); i >= 0 {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, roles[i].RoleARN+" is mapped as a node, and seems to be an administrator.", fix)
	} else if role, found := repeated(roles, true); found {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, role+" is mapped for Linux and again for Windows, and only the last item counts.", fix)
	} else if len(roles) == 1 && roles[0].IsWindows() && len(ownLinuxNodes(in)) > 0 {
		in.Report(snapshot.AWSAuth, &configMap.ObjectMeta, roles[0].RoleARN+" is the only node role here, so Linux and Windows seem to share it.", fix)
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
		f := report("Its mapRoles is not a valid list of roles.", "Mend the list")
		f.Evidence, f.Now = []string{words.OneLine(err.Error())}, f.Severity == check.Error && len(in.Nodes) > 0
		return
	}
	if _, err := yaml.YAMLToJSONStrict([]byte(configMap.Data[inventory.RolesKey])); err != nil {
		report("A key stands twice in one item of its mapRoles, so two items have run together and one role is lost.", `Start each role on a line of its own, with "- "`).
			Evidence = []string{words.OneLine(err.Error())}
	}
	if snapshot.HasSecondDocument(configMap.Data[inventory.RolesKey]) {
		report("Its mapRoles holds a second document, whose roles EKS does not read.", `Make one list of them, without the line "---"`)
	}
	for _, m := range roles {
		plain := inventory.WithoutPath(m.RoleARN)
		if strings.Count(m.RoleARN, "/") > 1 && !slices.ContainsFunc(roles, func(other inventory.RoleMapping) bool { return other.RoleARN == plain }) {
			report(m.RoleARN+" has a path, so no node matches it.", "Write "+plain)
		}
	}
}
