//go:build full

package journey

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dormer.dev/dormer/lab/aws"
)

const clusterConfig = `---
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: windows-cluster, region: us-west-2}
nodeGroups:
  - {name: windows-ng, amiFamily: WindowsServer2019FullContainer, minSize: 2, maxSize: 3,
     preBootstrapCommands: [Get-Item $EKSBootstrapScriptFile]}
  - {name: linux-ng, instanceType: t2.large, minSize: 2, maxSize: 3}
`

// startEksctl gives a test a user with AWS credentials, and neither a kubeconfig nor a dormer.yaml.
func startEksctl(t *testing.T, options aws.Options) *world {
	t.Helper()
	w := startEKS(t, options)
	w.kubeconfig = filepath.Join(w.home, "kubeconfig")
	w.must(os.Remove(filepath.Join(w.home, "dormer.yaml")))
	return w
}

// nodesOf lists a field of the nodes that match.
func (w *world) nodesOf(selector, field string) string {
	w.t.Helper()
	return w.kubectl("", "get nodes -l "+selector+" -o jsonpath={.items[*]."+field+"}")
}

const instanceTypes = `metadata.labels.node\.kubernetes\.io/instance-type`

// runsPodsBySelector tries pods as eksctl's users write them, with the old label and no toleration.
func (w *world) runsPodsBySelector(windowsImage string) {
	w.t.Helper()
	for system, image := range map[string]string{"windows": windowsImage, "linux": "registry.example.com/web:1.0"} {
		w.kubectl(`{apiVersion: v1, kind: Pod, metadata: {name: on-`+system+`}, spec: {containers: [{name: web, image: "`+image+`"}],
  nodeSelector: {beta.kubernetes.io/os: `+system+`, beta.kubernetes.io/arch: amd64}}}`, "apply -f -")
	}
	w.awaitOutput("get pods on-linux on-windows -o jsonpath={.items[*].status.phase}", "Running Running")
	// A pod with no controller would stop a later drain.
	w.kubectl("", "delete pods on-linux on-windows")
}

const serverCore2019 = "mcr.microsoft.com/windows/servercore:ltsc2019"

func TestEksctlCreatesTheClusterOfAFile(t *testing.T) {
	w := startEksctl(t, aws.Options{Empty: true, Region: "us-west-2"})
	w.write("cluster.yaml", clusterConfig)
	before := w.AWS.Inventory()
	w.part("nothing is created unasked or in part", func(w *world) {
		w.changesNothing(func() {
			w.dormer(2, "apply --yes -f cluster.yaml").failsWith(`no EKS cluster "windows-cluster"`, "dormer eksctl create cluster")
			w.write("more.yaml", clusterConfig+"  - {name: fast, efaEnabled: true}\niam: {withOIDC: true}\n")
			w.dormer(2, "eksctl create cluster -f more.yaml").failsWith("more.yaml:9: nodeGroups[2].efaEnabled", "more.yaml:10: iam.withOIDC")
			w.dormer(2, "eksctl delete cluster --name windows-cluster").failsWith("dormer remove")
			w.dormer(2, "init --from cluster.yaml -f cluster.yaml --force").failsWith("overwrite")
			piped := w.command("eksctl create nodegroup -f - --exclude linux-* -p me --dry-run")
			piped.cmd.Stdin = strings.NewReader(clusterConfig)
			w.must(piped.cmd.Start())
			piped.ends(0).says("name: windows-ng", "profile: me").omits("linux-ng", "new:")
			w.dormer(0, "eksctl create cluster -n other -r eu-north-1 --dry-run").says("cluster: other", "region: eu-north-1", "new: {}")
			w.dormer(0, "init --new --eks-cluster other -f other.yaml")
			w.dormer(0, "plan -f other.yaml").says("other")
		})
	})
	w.part("the cluster of the file is created", func(w *world) {
		w.dormer(0, "eksctl create cluster -f cluster.yaml --install-vpc-controllers").says("installs none",
			"nodeGroups[1]: dormer creates a Linux group as a managed", "checks pass")
		equal(w, "Linux nodes", w.nodesOf("kubernetes.io/os=linux", instanceTypes), "t2.large t2.large")
		equal(w, "Windows nodes", w.nodesOf("node.kubernetes.io/windows-build=10.0.17763", instanceTypes), "m5.large m5.large")
		equal(w, "the kubeconfig names the cluster", strings.Contains(w.read("kubeconfig"), w.AWS.Endpoint), true)
		w.runsPodsBySelector(serverCore2019)
	})
	w.part("equivalent files and flags have nothing to do", func(w *world) {
		w.changesNothing(func() {
			w.dormer(0, "init --from cluster.yaml --new")
			w.dormer(0, "plan -f cluster.yaml --out saved.plan")
			for _, line := range []string{
				"eksctl create cluster -f cluster.yaml", "eksctl create nodegroup -f cluster.yaml",
				"apply -f cluster.yaml", "apply", "apply --plan saved.plan",
			} {
				w.dormer(0, line).says("Nothing to do")
			}
			w.dormer(0, "status -f cluster.yaml").says("windows-ng", "2/2")
			w.dormer(0, "check -f cluster.yaml")
		})
	})
	w.part("nodes are deleted only by consent", func(w *world) {
		w.write("fewer.yaml", strings.Replace(clusterConfig, "minSize: 2, maxSize: 3", "minSize: 1, maxSize: 1", 1))
		w.changesNothing(func() { w.dormer(2, "eksctl create nodegroup -f fewer.yaml").failsWith("--yes") })
	})
	w.dormer(0, "remove -f cluster.yaml --delete-cluster windows-cluster --yes")
	equal(w, "the account", w.AWS.Inventory(), before)
}

func TestEksctlCreatesAWindowsClusterAndThenLinux(t *testing.T) {
	w := startEksctl(t, aws.Options{Empty: true})
	const create = "eksctl create cluster --name=windows-cluster --node-ami-family=WindowsServer2019CoreContainer"
	const addLinux = "eksctl create nodegroup --cluster=windows-cluster --node-ami-family=AmazonLinux2 --nodes-min=2 --node-type=t2.large"
	first := w.dormer(0, create).says("also gets the pool linux", "checks pass")
	w.dormer(0, addLinux).says("Amazon Linux 2023")
	w.changesNothing(func() {
		w.dormer(0, "eksctl utils install-vpc-controllers --name=windows-cluster --approve").says("installs none", "Nothing to do")
		w.dormer(0, create).says("Nothing to do")
		w.dormer(0, addLinux).says("Nothing to do")
	})
	advised := regexp.MustCompile(`remove that pool with: dormer (.*)`).FindStringSubmatch(first.stderr.String())
	w.dormer(0, advised[1]+" --yes")
	equal(w, "Linux nodes", w.nodesOf("kubernetes.io/os=linux", instanceTypes), "t2.large t2.large")
	equal(w, "Windows nodes", len(w.windowsNodes()), 2)
	w.dormer(0, "verify --eks-cluster windows-cluster").says("checks pass")
	w.runsPodsBySelector(serverCore2019)
}

func TestEksctlAddsWindowsToACluster(t *testing.T) {
	w := startEksctl(t, aws.Options{OwnNodeGroup: true})
	const create = "eksctl create nodegroup --cluster=lab --node-ami-family=WindowsServer2019CoreContainer"
	// It tolerates nothing, so it can be scheduled only on a group with eksctl's default of no taint.
	addDaemonSet := func(w *world, name, port string) {
		w.kubectl(
			fmt.Sprintf(
				`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s},
  spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
  spec: {containers: [{name: main, image: "registry.example.com/%[1]s:1.0", ports: [%[2]s]}]}}}}`, name, port), "apply -f -")
		w.settle()
	}
	w.part("without consent", func(w *world) {
		addDaemonSet(w, "ingress", "{containerPort: 80, hostPort: 80}")
		w.changesNothing(func() {
			w.dormer(2, create+" --yes").failsWith("pin/default/ingress", "--allow-outage")
			w.dormer(0, "eksctl utils install-vpc-controllers --cluster=lab").says("eks/addon", "again with --approve")
			w.dormer(2, "eksctl create cluster --name=lab").failsWith("lab")
		})
		w.kubectl("", "delete daemonset ingress")
	})
	w.part("beside a Deployment that could be scheduled on the group", func(w *world) {
		w.kubectl("", "create deployment web --image registry.example.com/web:1.0")
		w.changesNothing(func() {
			w.dormer(2, create+" --yes").failsWith("Deployment default/web", "--node-taints=os=windows:NoSchedule", "--leave-alone=")
			for _, flag := range []string{" --node-taints=os=windows:NoSchedule", " --leave-alone=default/*"} {
				w.write("translated.yaml", w.dormer(0, create+flag+" --dry-run").stdout.String())
				w.dormer(0, "plan -f translated.yaml").omits("default/web")
			}
		})
		w.kubectl("", "delete deployment web --cascade=foreground")
	})
	w.part("the commands", func(w *world) {
		addDaemonSet(w, "agent", "")
		w.dormer(0, create).says("pin/default/agent", "checks pass")
		w.runsPodsBySelector(serverCore2019)
		w.changesNothing(func() {
			w.dormer(0, "eksctl utils install-vpc-controllers --name=lab --approve").says("Nothing to do")
			w.write("dormer.yaml", w.dormer(0, create+" --dry-run").stdout.String())
			w.dormer(0, "apply").says("Nothing to do")
		})
	})
	w.part("a group that is there is left alone, whatever it asks for", func(w *world) {
		file := func(group string) {
			w.write("cluster.yaml",
				"{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: lab}, iam: {withOIDC: true}, managedNodeGroups: [{"+group+"}]}")
		}
		w.changesNothing(func() {
			file("name: theirs, amiFamily: WindowsServer2022CoreContainer, desiredCapacity: 5")
			w.dormer(0, "plan -f cluster.yaml").says("iam: dormer assumes", "the node group theirs, so dormer does not change it").
				omits("group/theirs")
			file("name: theirs, launchTemplate: {id: lt-01234567}")
			w.dormer(0, "eksctl create nodegroup -f cluster.yaml").says("Group theirs exists", "Nothing to do")
			w.dormer(0, "status -f cluster.yaml")
			w.dormer(2, "remove -f cluster.yaml --delete-cluster other --yes").failsWith("the configuration is for lab")
			file("name: new, amiFamily: Bottlerocket")
			w.dormer(2, "apply --yes -f cluster.yaml").failsWith("cluster.yaml:1: managedNodeGroups[0].amiFamily")
		})
	})
}
