//go:build full

package journey

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/aws"
)

func (w *world) tofu(folder, line string) string {
	w.t.Helper()
	out, err := aws.Tofu(w.t.Context(), filepath.Join(w.home, folder), w.AWS.TestEnv(), strings.Fields(line)...)
	if err != nil {
		w.t.Fatalf("tofu %s: %v\n%s", line, err, out)
	}
	return out
}

// exportTerraform returns the module's files as one text.
func (w *world) exportTerraform(folder string) (module string) {
	w.t.Helper()
	w.changesNothing(func() { w.dormer(0, "export terraform --out "+folder) })
	for _, path := range try(filepath.Glob(filepath.Join(w.home, folder, "*.tf"))).ok(w) {
		module += string(try(os.ReadFile(path)).ok(w))
	}
	return module
}

const hostileText = "it's \"${file(x)}\" $${y} %{ if z } $(whoami) `n \\ EOT"

// everyKindOfPool has text that would be code in HCL or PowerShell.
func everyKindOfPool(eks string) string {
	return `apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
eks: {tags: {équipe: 店 a/b}, ` + eks + `}
pools:
  - {name: 1st, windows: 2022, labels: {team: shop}, eks: {size: 1}}
  - name: own
    windows: 2022
    eks:
      size: 1
      group: self-managed
      rdpFrom: [192.0.2.0/24]
      preBootstrapCommands:
        - |
          Write-Output @'
          ` + hostileText + `
          '@
        - Write-Output 'naïve “日本”'
`
}

const rarePools = `  - {name: spot, windows: 2019,
     eks: {group: self-managed, spot: true, instanceTypes: [m5.large, m5.xlarge], autoscaler: true, maxSize: 4, ssm: true}}
  - {name: scaled, windows: 2022, taints: [],
     eks: {autoscaler: true, maxSize: 4, reservedMemory: 2Gi, kmsKey: "${var.key}", policies: [CloudWatchAgentServerPolicy]}}
  - {name: manual, windows: 2022, eks: {group: manual}}
  - {name: limited, windows: 2022, eks: {maxUnavailablePercentage: 25}}
  - {name: tuned, windows: 2022, eks: {group: self-managed, capacityRebalance: true, suspendProcesses: [HealthCheck]}}
`

func TestEKSByTerraform(t *testing.T) {
	w := startEKS(t, aws.Options{})
	w.addAgent("agent")
	w.AWS.AddKey("${var.key}")
	w.part("what other code owns is handed to it", func(w *world) {
		w.write("dormer.yaml", everyKindOfPool("managedElsewhere: [addon, clusterRole]")+rarePools)
		module := w.exportTerraform("all/elsewhere")
		equal(w, "it takes the add-on or the cluster's role",
			strings.Contains(module, "aws_eks_addon") || strings.Contains(module, "VPCResourceController"), false)
		for _, part := range []string{`enableWindowsIpam = "true"`, "AmazonEKSVPCResourceController"} {
			equal(w, "the README holds "+part, strings.Contains(w.read("all/elsewhere/README.md"), part), true)
		}
	})
	w.part("a cluster that is not dormer's is neither made again nor deleted", func(w *world) {
		w.pool("size: 1", "cluster: lab, new: {}")
		w.refuses("dormer did not create it")
		w.changesNothing(func() {
			w.dormer(2, "export terraform").failsWith("remove eks.new")
			w.dormer(2, "remove --delete-cluster lab --yes").failsWith("will not delete it")
		})
	})
	w.part("every export is formatted and valid", func(w *world) {
		const private = "private: true, apiFrom: [10.20.0.0/24], supportType: STANDARD, logs: [audit], logRetentionDays: 30"
		w.write("dormer.yaml", everyKindOfPool("cluster: shop, new: {"+private+"}")+rarePools)
		w.exportTerraform("all/private")
		w.write("dormer.yaml", everyKindOfPool("cluster: shop, linuxPools: [{name: arm, instanceTypes: [m6g.large]}], new: "+
			"{publicAPIFrom: [192.0.2.0/24], subnets: ["+strings.Join(w.AWS.VPC.PrivateSubnets, ", ")+"]}"))
		w.exportTerraform("all/subnets")
		// The provider is slow to start, so one run validates them all.
		var calls []string
		for _, name := range []string{"elsewhere", "private", "subnets"} {
			calls = append(calls, "module \""+name+"\" {\n  source = \"./"+name+"\"\n}\n")
		}
		w.write("all/main.tf", strings.Join(calls, "\n"))
		w.must(os.Mkdir(filepath.Join(w.home, "all/manual"), 0o700))
		examples := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllSubmatch(try(os.ReadFile("../../docs/terraform.md")).ok(w), -1)
		equal(w, "the manual has examples", len(examples) > 0, true)
		for i, example := range examples {
			w.write("all/manual/"+strings.Repeat("a", i+1)+".tf", string(example[1]))
		}
		w.tofu("all", "fmt -check -diff -recursive")
		w.tofu("all", "init")
		w.tofu("all", "validate")
	})

	w.write("dormer.yaml", everyKindOfPool("region: eu-west-1"))
	module := w.exportTerraform("tf")
	t.Log(w.read("tf/README.md"))
	w.part("applied, it leaves dormer nothing to do", func(w *world) {
		in := filepath.Join(w.home, "tf/kubernetes")
		w.kubectl("", "-n kube-system patch daemonset agent --type merge --patch-file "+in+"/patches/daemonset_kube-system_agent.yaml")
		w.kubectl("", "apply -k "+in)
		w.tofu("tf", "fmt -check -diff")
		w.tofu("tf", "init")
		w.tofu("tf", "apply -auto-approve")
		w.awaitWindowsNodes(2)
		equal(w, "steps", w.steps(""), nil)
		w.dormer(0, "check")
		w.dormer(0, "verify").says("checks pass")
		equal(w, "the add-on's values", w.inventoryOf("addon"),
			[]string{`vpc-cni {"branchENICooldown":90,"enableWindowsIpam":"true","env":{"WARM_ENI_TARGET":"2"}}`})
		printed := slices.ContainsFunc(w.windowsNodes(), func(node corev1.Node) bool {
			return strings.Contains(w.AWS.Consoles()[*w.instanceOf(node).InstanceId].Output, hostileText+"\nnaïve “日本”")
		})
		equal(w, "the commands printed their text", printed, true)
	})
	w.part("dormer leaves it to Terraform", func(w *world) {
		equal(w, "a second export", w.exportTerraform("again"), module)
		w.changesNothing(func() {
			w.dormer(2, "remove --pool own --yes").failsWith("Terraform created pool own")
			w.dormer(0, "remove --all --dry-run").says("Pool own stays").omits("drain/", "delete/")
			w.write("dormer.yaml", strings.Replace(w.read("dormer.yaml"), "team: shop", "team: other", 1))
			w.dormer(0, "apply --yes").says("Nothing to do", "`dormer export terraform` again")
		})
	})
}

func TestEKSNewByTerraform(t *testing.T) {
	w := startEmptyAccount(t)
	w.configure("prePull: ["+slowImage+"], eks: {size: 1, group: self-managed, "+w.withAMIParts()+"}",
		"eks: {cluster: shop, new: {zones: [eu-west-1a, eu-west-1b]}}\nproxy: {url: 'http://proxy.corp.example:3128'}")
	module := w.exportTerraform("tf")
	w.tofu("tf", "fmt -check -diff")
	w.tofu("tf", "init")
	w.tofu("tf", "apply -auto-approve")
	w.kubectl("", "apply -k "+filepath.Join(w.home, "tf/kubernetes"))
	w.awaitWindowsNodes(1)
	w.wantOnTheInstance(map[string]string{
		"ctr.log": "http://proxy.corp.example:3128 --namespace k8s.io images pull " + slowImage,
		"Windows/Lab/HKLM/SYSTEM/CurrentControlSet/Services/kubelet": ".internal,",
	})
	equal(w, "steps", w.steps(""), nil)
	w.dormer(0, "check")
	w.dormer(0, "verify").says("checks pass")
	equal(w, "a second export", w.exportTerraform("again"), module)
	w.changesNothing(func() {
		w.dormer(2, deleteShop).failsWith("created by Terraform")
		w.pool("size: 1, group: self-managed", "cluster: shop, connect: aws")
		w.dormer(2, "export terraform").failsWith("would destroy it")
	})
}
