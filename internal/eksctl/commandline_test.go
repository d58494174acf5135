package eksctl

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

func translateFlags(command Command, line, file string) (*Result, error) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	l := AddFlags(command, set)
	if err := set.Parse(strings.Fields(line)); err != nil {
		return nil, err
	}
	source, _ := Parse("f", []byte(file))
	return l.Translate(source, set.Args())
}

func TestFlagsAreEquivalentToFields(t *testing.T) {
	const windows = " --node-ami-family=WindowsServer2022CoreContainer"
	for _, c := range []struct {
		command    Command
		line, text string
	}{
		{CreateCluster, "shop --nodegroup-name g --zones eu-west-1a,eu-west-1b --vpc-cidr " +
			"10.0.0.0/16 --with-oidc=false --write-kubeconfig --install-vpc-controllers",
			"availabilityZones: [eu-west-1a, eu-west-1b]\nvpc: {cidr: 10.0.0.0/16}\n" + managed("")},
		{
			CreateCluster, "-n shop --without-nodegroup --vpc-private-subnets " + subnetA + "," + subnetB,
			"vpc: {subnets: {private: {a: {id: " + subnetA + "}, b: {id: " + subnetB + "}}}}",
		},
		{CreateNodeGroup,
			"-c shop g -t t3.large -N 3 -m 1 -M 4 -P --node-zones eu-west-1a --managed=false --node-ami ami-01234567 --enable-ssm=false" + windows,
			selfManaged(core + ", instanceType: t3.large, desiredCapacity: 3, minSize: 1, maxSize: " +
				"4, privateNetworking: true, availabilityZones: [eu-west-1a], ami: ami-01234567, ssh: {enableSsm: false}")},
		{CreateNodeGroup, "--cluster shop --name g --spot --instance-types m5.large,c5.large --node-labels " +
			"a=b,c=d --node-volume-size 100 --node-volume-type gp2 --ssh-access --ssh-public-key k " +
			"--node-security-groups sg-01234567 --instance-name n --subnet-ids " + subnetA,
			managed("spot: true, instanceTypes: [m5.large, c5.large], labels: {a: b, c: d}, volumeSize: 100, volumeType: gp2, ssh: " +
				"{publicKeyName: k}, securityGroups: {attachIDs: [sg-01234567]}, instanceName: n, subnets: [" + subnetA + "]")},
		{CreateNodeGroup, "-c shop g --node-taints os=windows:NoSchedule,a:NoExecute" + windows,
			managed(core + ", taints: [{key: os, value: windows, effect: NoSchedule}, {key: a, effect: NoExecute}]")},
		{InstallVPCControllers, "--name=shop", ""},
	} {
		got, err := translateFlags(c.command, "-r eu-west-1 "+c.line, "")
		want, wrong := translate(head+c.text, Options{New: c.command == CreateCluster})
		if err != nil || wrong != nil {
			t.Errorf("%s: %v, %v", c.line, err, wrong)
		} else if diff := cmp.Diff(want.Config, got.Config, anyOrigin); diff != "" {
			t.Errorf("%s: %s", c.line, diff)
		}
	}
}

func TestTheVersionAndSupportTypeByFlags(t *testing.T) {
	result, err := translateFlags(CreateCluster, "--version latest --support-type STANDARD", "")
	if err != nil || !strings.Contains(brief(result.Config), "new:{version:latest,supportType:STANDARD}") {
		t.Fatal(result, err)
	}
	// The default has no effect, so the command must still find the cluster that it made without it.
	plain, _ := translateFlags(CreateCluster, "", "")
	stated, err := translateFlags(CreateCluster, "--support-type EXTENDED", "")
	if err != nil || plain.Config.EKS.Cluster != stated.Config.EKS.Cluster {
		t.Fatal(stated, err)
	}
}

func annotated(leaveAlone string) string {
	return strings.Replace(head, "}", ", annotations: {team: shop, dormer.dev/leave-alone: "+leaveAlone+"}}", 1)
}

func TestLeaveAlone(t *testing.T) {
	both, err := translateFlags(CreateNodeGroup, "--leave-alone Job/e/f,a/b", annotated(`"a/b, c/*"`)+managed(core))
	if err != nil || !slices.Equal(both.Config.LeaveAlone, []string{"a/b", "c/*", "Job/e/f"}) {
		t.Fatal(both, err)
	}
	wantRoundTrip(t, both.Config)
	// The command is repeated with the flag after a refusal, and must find the cluster that it has made.
	first, _ := translateFlags(CreateCluster, "", "")
	second, err := translateFlags(CreateCluster, "--leave-alone a/b", "")
	if err != nil || first.Config.EKS.Cluster != second.Config.EKS.Cluster {
		t.Errorf("the flag changes the cluster's name: %v", err)
	}
}

// Each flag must change the configuration, give a note, or be refused by its name.
func TestNoFlagIsDropped(t *testing.T) {
	for command, base := range map[Command]string{
		CreateCluster: "", CreateNodeGroup: "--cluster=shop ", InstallVPCControllers: "--cluster=shop ",
	} {
		plain, err := translateFlags(command, base, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range (&CommandLine{command: command}).flags() {
			value := map[valueType]string{
				stringFlag: "other", intFlag: "7", boolFlag: fmt.Sprint(f.defaultValue != "true"), listFlag: "other", mapFlag: "a=b",
			}[f.valueType]
			result, err := translateFlags(command, base+"--"+f.name()+"="+value, "")
			if err != nil && !strings.Contains(err.Error(), "--"+f.name()+": ") &&
				!strings.Contains(err.Error(), "two names") || err == nil && cmp.Equal(result, plain) {
				t.Errorf("--%s=%s gives %v", f.name(), value, err)
			}
		}
	}
}

func TestMistakesInFlags(t *testing.T) {
	for _, c := range []struct {
		command          Command
		line, file, want string
	}{
		{CreateNodeGroup, "", "", "name the cluster with --cluster"},
		{CreateNodeGroup, "-c shop -N 1 -m 2", "", "--nodes: 1 is less than --nodes-min"},
		{CreateNodeGroup, "-c shop --managed false", "", "--managed=false"},
		{CreateNodeGroup, "-c shop --include a", "", "name it with -f"},
		{CreateNodeGroup, "--nodes 3", head, "--nodes: cannot be used with -f"},
		{CreateNodeGroup, "-c shop --node-taints os=windows", "", `--node-taints: "os=windows" is not allowed`},
		{CreateNodeGroup, "-c shop --leave-alone web", "", `--leave-alone: "web" is not allowed`},
		{CreateNodeGroup, "", annotated("a/b c/d"), `f:3: metadata.annotations.dormer.dev/leave-alone: "a/b c/d" is not allowed`},
		{CreateNodeGroup, "", annotated("[a/b]"), "must be a single value"},
		{CreateCluster, "--name a b", "", "two names"},
		{CreateCluster, "--fargate --with-oidc", "", "--fargate: dormer does not support this setting; remove it\n--with-oidc: "},
		{CreateCluster, "--without-nodegroup --nodes 3", "", "--nodes: cannot be used with --without-nodegroup"},
		{CreateCluster, "--vpc-private-subnets " + subnetA + "," + subnetB, "", "--node-private-networking: asks for public subnets"},
	} {
		if _, err := translateFlags(c.command, c.line, c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v", c.line, err)
		}
	}
}

// If the names changed, a later release would create a second cluster or group for the same command.
func TestGeneratedNamesFollowFromTheFlags(t *testing.T) {
	for line, want := range map[string]string{
		"--node-ami-family=WindowsServer2022CoreContainer -N 1":      "cluster-3d34198d ng-55513fcf",
		"--nodes=1 --node-ami-family windowsserver2022corecontainer": "cluster-3d34198d ng-55513fcf",
		"--node-ami-family=WindowsServer2019CoreContainer -N 1":      "cluster-0f256df9 ng-87e21056",
	} {
		result, err := translateFlags(CreateCluster, line, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Config.EKS.Cluster + " " + result.Config.Pools[0].Name; got != want {
			t.Errorf("%s gives %s", line, got)
		}
	}
}
