package golden

import (
	"fmt"
	"strings"
	"testing"
)

// laterVersions is EKS at a time when the recorded release is in extended support. 1.37 has no Windows image yet, and 1.36 none for 2019.
func laterVersions() string {
	patch := `-- aws.yaml --
kind: ClusterVersions
metadata: {name: eu-west-1}
clusterVersions:
  - {clusterVersion: "1.31", versionStatus: UNSUPPORTED}
  - {clusterVersion: "1.34", versionStatus: EXTENDED_SUPPORT}
  - {clusterVersion: "1.35", versionStatus: STANDARD_SUPPORT}
  - {clusterVersion: "1.37", versionStatus: STANDARD_SUPPORT}
  - {clusterVersion: "1.36", versionStatus: STANDARD_SUPPORT, defaultVersion: true}
`
	for _, image := range [][2]string{
		{"2019", "1.35"}, {"2022", "1.31"}, {"2022", "1.35"}, {"2022", "1.36"}, {"2025", "1.36"}, {"2025", "1.37"},
	} {
		patch += fmt.Sprintf(`---
apiVersion: ssm
kind: Parameter
metadata: {name: /aws/service/ami-windows-latest/Windows_Server-%[1]s-English-Core-EKS_Optimized-%[2]s}
Value: '{"image_id": "ami-%[1]s", "release_version": "%[2]s-2026.12.08"}'
`, image[0], image[1])
	}
	for _, year := range []string{"2019", "2022", "2025"} {
		patch += fmt.Sprintf("---\n{apiVersion: ec2, kind: Image, metadata: {name: ami-%[1]s}, imageId: ami-%[1]s, platform: windows}\n", year)
	}
	return patch
}

func denying(action string) string {
	return fmt.Sprintf("-- aws.yaml --\n{apiVersion: iam, kind: Denied, metadata: {name: %q}}\n", action)
}

func newCluster(settings, windows string) string {
	return "-- dormer.yaml --\neks: {new: {" + settings + "}}\npools: [{name: win, windows: " + windows + "}]\n"
}

func TestTheVersionOfANewEKSCluster(t *testing.T) {
	const surcharge, noImage = "costs six times as much", "does not publish a Windows AMI"
	for name, c := range map[string]struct{ settings, windows, version, note string }{
		"none":                      {"", "2025", "1.36", ""},
		"none, with an old pool":    {"", "2019", "1.35", noImage},
		"latest":                    {"version: latest", "2025", "1.37", ""},
		"latest, before its images": {"version: latest", "2022", "1.36", noImage},
		"in standard support":       {`version: "1.35"`, "2022", "1.35", ""},
		"in extended support":       {`version: "1.34"`, "2022", "1.34", surcharge},
	} {
		t.Run(name, func(t *testing.T) {
			u := userOf(t, "recorded/eks-new-fresh", laterVersions()+newCluster(c.settings, c.windows))
			plan := u.runs(planLine).stdout
			u.finds(plan, "+ version: "+c.version+"\n", c.note)
			for _, note := range []string{surcharge, noImage} {
				if note != c.note {
					u.omits(plan, note)
				}
			}
		})
	}
	for settings, want := range map[string]string{
		`version: "1.31"`:                        "EKS does not create clusters with Kubernetes 1.31",
		`version: "1.34", supportType: STANDARD`: "1.34 has left standard support",
	} {
		t.Run(settings, func(t *testing.T) {
			u := userOf(t, "recorded/eks-new-fresh", laterVersions()+newCluster(settings, "2022"))
			u.isRefused("apply --yes --offline", want, "1.37, 1.36 or 1.35")
		})
	}
}

func TestInitForANewEKSClusterWritesAFileThatPlans(t *testing.T) {
	u := userOf(t, "recorded/eks-new-fresh", laterVersions())
	u.runs("init --new --eks-cluster shop --windows 2025 --force")
	u.finds(u.runs(planLine).stdout, "+ version: 1.37\n")
}

func TestAnEKSClusterKeepsItsVersion(t *testing.T) {
	for name, want := range map[string]string{
		"recorded/eks-new-applied": "Nothing to do", "eks-new/half-done-control-plane": "(Kubernetes 1.34)",
	} {
		t.Run(name, func(t *testing.T) {
			u := userOf(t, name, laterVersions()+denying("eks:DescribeClusterVersions"))
			u.finds(u.runs(planLine).stdout, want)
		})
	}
}

func TestTheIAMPolicyOfTheFirstRelease(t *testing.T) {
	t.Run("no version", func(t *testing.T) {
		u := userOf(t, "recorded/eks-new-fresh", denying("eks:DescribeClusterVersions"))
		u.isRefused(planLine, "unless eks.new.version names a release", "AWS denies you eks:DescribeClusterVersions")
	})
	t.Run("a version", func(t *testing.T) {
		u := userOf(t, "recorded/eks-new-fresh", denying("eks:DescribeClusterVersions")+newCluster(`version: "1.34"`, "2022"))
		u.finds(u.runs(planLine).stdout, "+ version: 1.34", "cannot tell whether EKS still creates clusters at 1.34")
	})
	t.Run("a deletion", func(t *testing.T) {
		u := userOf(t, "eks-new/delete-in-own-vpc", denying("elasticloadbalancing:DescribeLoadBalancers"))
		u.finds(u.runs("remove --delete-cluster shop --dry-run").stdout, "AWS denies you elasticloadbalancing:DescribeLoadBalancers")
	})
}

func TestTheSettingsOfANewControlPlane(t *testing.T) {
	u := userOf(t, "recorded/eks-new-fresh",
		newCluster("authenticationMode: API, supportType: STANDARD, logs: [audit, api], logRetentionDays: 30", "2022"))
	u.finds(u.runs(planLine+" --full").stdout, "+ authenticationMode: API\n",
		"+ supportType: STANDARD\n", "+ logs: audit, api\n", "retention: 30 days")
	u.runs("export terraform --out tf")
	module := strings.Join(strings.Fields(u.read("tf/cluster.tf")), " ")
	u.finds(module, `authentication_mode = "API" `,
		`upgrade_policy { support_type = "STANDARD" }`, `enabled_cluster_log_types = ["audit", "api"]`)
	u.finds(module, `name = "/aws/eks/shop/cluster" retention_in_days = 30`, "aws_cloudwatch_log_group.control_plane")
}

func TestTheExportAsksForAProviderThatKnowsItsAMIType(t *testing.T) {
	for pool, want := range map[string]string{"2022": `">= 5.61"`, "2025": `">= 6.36"`, "2025, eks: {group: self-managed}": `">= 5.61"`} {
		t.Run(pool, func(t *testing.T) {
			u := userOf(t, "recorded/eks-new-fresh", laterVersions()+newCluster("", pool))
			u.runs("export terraform --out tf")
			u.finds(u.read("tf/providers.tf"), want)
		})
	}
}

func TestTheExportNamesNoSecurityGroupOfEksctlsNodeGroups(t *testing.T) {
	const ofTheNodeGroup = "sg-67585932547ab7332"
	for name, named := range map[string]bool{"recorded/eks-fresh": true, "eks/linux-groups-of-eksctl": false} {
		t.Run(name, func(t *testing.T) {
			u := userOf(t, name, "")
			u.runs("export terraform --out tf")
			module := strings.Join(strings.Fields(u.read("tf/pool-win.tf")), " ")
			if strings.Contains(module, `referenced_security_group_id = "`+ofTheNodeGroup) != named {
				t.Errorf("a rule for the Linux nodes' own group: want %t in\n%s", named, module)
			}
		})
	}
}

func TestHiddenLinuxInstancesGiveTheSamePlan(t *testing.T) {
	const hidden = "-- aws.yaml --\n{kind: Instance, metadata: {name: '*'}, operator: {managed: 'true', hiddenByDefault: 'true'}}\n"
	var plans []string
	for _, patch := range []string{"", hidden} {
		t.Run("", func(t *testing.T) {
			u := userOf(t, "recorded/eks-fresh", patch)
			plan := u.runs(planLine).stdout
			u.finds(plan, "(Linux nodes)")
			plans = append(plans, masked(plan))
		})
	}
	if len(plans) == 2 && plans[0] != plans[1] {
		t.Errorf("visible:\n%s\nhidden:\n%s", plans[0], plans[1])
	}
}

func TestTheLimitsOfAWS(t *testing.T) {
	list := func(format string, count int) string {
		var items []string
		for i := range count {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ", ")
	}
	var firewalls string
	for i := range 15 {
		firewalls += fmt.Sprintf("-- aws.yaml --\n"+
			"{apiVersion: ec2, kind: SecurityGroup, metadata: {name: sg-%08[1]x}, groupId: sg-%08[1]x, vpcId: %[2]s}\n",
			i, "vpc-30d2bab334676877a")
	}
	for _, c := range []struct{ pool, refusal, note string }{
		{pool: "instanceTypes: [" + list("m%d.large", 21) + "]", refusal: "21 instance types, and AWS allows 20"},
		{pool: "group: self-managed, instanceTypes: [" + list("m%d.large", 41) + "]", refusal: "41 instance types, and AWS allows 40"},
		{pool: "tags: {" + list("t%d: x", 46) + "}"},
		{pool: "tags: {" + list("t%d: x", 47) + "}", refusal: "51 tags, including dormer's own, and AWS allows 50"},
		{pool: "group: self-managed, tags: {" + list("t%d: x", 46) + "}", refusal: "tags, including dormer's own, and AWS allows 50"},
		{pool: "securityGroups: [" + list("sg-%08x", 3) + "]"},
		{pool: "securityGroups: [" + list("sg-%08x", 4) + "]", note: "Pool win has 6 security groups"},
		{pool: "securityGroups: [" + list("sg-%08x", 15) + "]",
			refusal: "17 security groups, including the cluster's and its own, and EC2 allows 16"},
		{pool: "policies: [" + list("P%d", 8) + "]"},
		{pool: "policies: [" + list("P%d", 9) + "]", note: "gets 11 policies"},
		{pool: "policies: [" + list("P%d", 24) + "]", refusal: "26 policies, and IAM allows 25"},
	} {
		t.Run(c.refusal+c.note, func(t *testing.T) {
			file := "-- dormer.yaml --\npools: [{name: win, windows: 2022, eks: {" + c.pool + "}}]\n"
			u := userOf(t, "recorded/eks-fresh", firewalls+denying("iam:GetPolicy")+file)
			switch {
			case c.refusal != "":
				u.isRefused(planLine, c.refusal)
			case c.note != "":
				u.finds(u.runs(planLine).stdout, c.note)
			default:
				u.omits(u.runs(planLine).stdout, "quota")
			}
		})
	}
}
