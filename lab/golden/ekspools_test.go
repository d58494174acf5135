package golden

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func (u user) omits(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			u.Errorf("want no %q in:\n%s", phrase, text)
		}
	}
}

// exportedPool is a pool's Terraform, with single spaces.
func (u user) exportedPool(name string) string {
	u.Helper()
	u.must(os.RemoveAll("tf"))
	u.runs("export terraform --out tf")
	return strings.Join(strings.Fields(u.read("tf/pool-"+name+".tf")), " ")
}

func withPools(pools string) string { return "-- dormer.yaml --\npools: [" + pools + "]\n" }

func TestARollThatStrandsAWorkloadIsRefused(t *testing.T) {
	for _, name := range []string{"eks/roll-strands-by-release", "eks/roll-strands-by-label"} {
		t.Run(name, func(t *testing.T) {
			userOf(t, name, "").isRefused("apply --yes --offline --allow-outage", "Deployment default/shop", "--force")
		})
	}
}

func TestInitReservesMemoryOnEKS(t *testing.T) {
	u := userOf(t, "recorded/eks-aws-auth-fresh", "")
	u.runs("init --force --managed-elsewhere none")
	reserving := u.runs(planLine + " --full").stdout
	u.finds(reserving, "--system-reserved=memory=2Gi")
	u.omits(reserving, "reserves no memory")

	u.runs("init --force --managed-elsewhere awsAuth")
	u.finds(u.read("dormer.yaml"), "# reservedMemory")
}

func TestAnExportContainsAPoolsSettings(t *testing.T) {
	u := userOf(t, "eks/zone-lacks-type", withPools(`
  {name: a, windows: 2022, eks: {minSize: 1, maxSize: 4, maxUnavailable: 2}},
  {name: b, windows: 2022, eks: {group: self-managed, disablePodIMDS: false, capacityRebalance: true, suspendProcesses: [HealthCheck]}}`)+
		"eks: {linuxPools: [{name: c, ami: latest, maxUnavailablePercentage: 25}]}\n")
	managed := u.exportedPool("a")
	u.finds(managed, "http_put_response_hop_limit = 1",
		"update_config { max_unavailable = 2 }", "ignore_changes = [scaling_config[0].desired_size]",
		`subnet_ids = ["subnet-8d3576bc10ff318dd"]`)
	u.finds(u.exportedPool("b"), "http_put_response_hop_limit = 2",
		`suspended_processes = ["AZRebalance", "HealthCheck"]`, "capacity_rebalance = true")
	u.finds(u.exportedPool("c"), "http_put_response_hop_limit = 1", `release_version = "1.34.0-20251110"`, "max_unavailable_percentage = 25")
}

// Terraform replaces the nodes if the group's name changes, and EKS does for any change to the launch template.
func TestAnExportKeepsTheGroupThatTerraformMade(t *testing.T) {
	const (
		released = "dormer-win-287c045e"
		asMade   = `-- aws.yaml --
kind: LaunchTemplateVersions
metadata: {name: "*"}
launchTemplateVersionSet:
  - launchTemplateData:
      metadataOptions: {httpPutResponseHopLimit: "2"}
      tagSpecificationSet: [{resourceType: volume, tagSet: [{key: dormer.dev/pool, value: win}]}]
`
	)
	template := regexp.MustCompile(`resource "aws_launch_template".*?lifecycle`)
	export := func(fields string) (u user, module string) {
		u = userOf(t, "eks/terraform-pool", asMade+withPools("{name: win, windows: 2022, eks: {"+fields+"}}"))
		return u, u.exportedPool("win")
	}
	u, same := export("size: 2")
	u.finds(same, `node_group_name = "`+released+`"`, "http_put_response_hop_limit = 2")
	u.finds(u.read("tf/README.md"), "`disablePodIMDS: true`")

	u, tagged := export("size: 2, tags: {cost: shop}")
	u.finds(tagged, template.FindString(same), `node_group_name = "`+released+`"`, `key = "cost" value = "shop" propagate_at_launch = true`)

	u, safer := export("minSize: 1, maxSize: 4, disablePodIMDS: true")
	u.finds(safer, "http_put_response_hop_limit = 1", "desired_size = 2")
	u.omits(safer, released)

	u, _ = export("minSize: 1, maxSize: 4")
	u.omits(u.read("tf/README.md"), "--scaling-config")
	u, _ = export("minSize: 3, maxSize: 4")
	u.finds(u.read("tf/README.md"), "--nodegroup-name "+released+" --scaling-config minSize=3,desiredSize=3,maxSize=4")
}

func TestAnExportOfAWholeClusterKeepsItsGroupsAndZones(t *testing.T) {
	patches := `-- dormer.yaml --
eks: {new: {zones: null}}
-- aws.yaml --
{kind: Cluster, metadata: {name: shop}, $replace: {dormer.dev/created-for: dormer.dev/terraform}}
---
{kind: Nodegroup, metadata: {name: "*"}, $replace: {dormer.dev/cluster: dormer.dev/terraform}}
---
{kind: Role, metadata: {name: "dormer-*"}, $delete: true}
---
{kind: InstanceTypeOffering, metadata: {name: m5.large/eu-west-1a}, $delete: true}
`
	for kind := range strings.FieldsSeq("Vpc Subnet RouteTable InternetGateway NatGateway Address SecurityGroup") {
		patches += "---\n{kind: " + kind + ", metadata: {name: '*'}, tagSet: []}\n"
	}
	u := userOf(t, "eks-new/released", patches)
	u.finds(u.exportedPool("linux"), `node_group_name = "dormer-linux-f0a5c546"`, "http_put_response_hop_limit = 2", "private-eu-west-1a")
	u.omits(u.read("tf/vpc.tf"), "eu-west-1c")
}

// The recorded group has a hop limit of 1, and eksctl's default is 2.
func TestAnEksctlFileReplacesAGroupOnlyForAHopLimitThatItStates(t *testing.T) {
	const group = `{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: lab, region: eu-west-1}, managedNodeGroups: [{
  name: win, amiFamily: WindowsServer2022CoreContainer, privateNetworking: true, ssh: {enableSsm: false},
  taints: [{key: os, value: windows, effect: NoSchedule}]`
	u := userOf(t, "recorded/eks-applied", "")
	u.must(os.WriteFile("cluster.yaml", []byte(group+"}]}"), 0o600))
	u.omits(u.runs(planLine+" -f cluster.yaml").stdout, "group/win")
	u.must(os.WriteFile("cluster.yaml", []byte(group+", disablePodIMDS: false}]}"), 0o600))
	u.finds(u.runs(planLine+" -f cluster.yaml").stdout, "whose hop limit for instance metadata is 1")
}

// The file that init --new writes has no entry for the Linux pool.
func TestTheLinesOfferedForTheDefaultLinuxPoolReplaceItsGroup(t *testing.T) {
	offer := regexp.MustCompile("ool linux .*? `(.*?)` to the top-level eks block")
	for name, reason := range map[string]string{
		"eks-new/released": "whose hop limit", "eks-new/newer-linux": "whose release of Amazon Linux",
	} {
		t.Run(name, func(t *testing.T) {
			plan := userOf(t, name, "").runs(planLine).stdout
			line := offer.FindStringSubmatch(plan)
			if line == nil {
				t.Fatalf("no line is offered in:\n%s", plan)
			}
			u := userOf(t, name, "-- dormer.yaml --\neks:\n  "+line[1]+"\n")
			plan = u.runs(planLine).stdout
			u.finds(plan, "It replaces dormer-linux-f0a5c546, "+reason)
			u.omits(plan, "group/win", "is not in the file")
		})
	}
}

func TestAnEksctlFileIsOfferedOnlyFieldsThatItSupports(t *testing.T) {
	u := userOf(t, "eks-new/newer-linux", "")
	u.write("cluster.yaml", `{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: shop, region: eu-west-1},
  managedNodeGroups: [{name: linux, privateNetworking: true, disablePodIMDS: true, ssh: {enableSsm: false}}]}`)
	u.finds(u.runs(planLine+" -f cluster.yaml").stdout,
		"`ami: latest` to its entry in eks.linuxPools of the dormer.yaml that `dormer init --from`")
	u.runs("init --from cluster.yaml --force")
	u.finds(u.runs(planLine).stdout, "`ami: latest` to its entry in eks.linuxPools, which")
}
