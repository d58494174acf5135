package journey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/lab/aws"
)

const (
	deleteShop   = "remove --delete-cluster shop --yes"
	otherContext = "{apiVersion: v1, kind: Config, current-context: other, contexts: [{name: " +
		"other, context: {cluster: other}}], clusters: [{name: other, cluster: {server: 'https://127.0.0.1:1'}}]}"
	linuxNodePools = "get nodes -l kubernetes.io/os=linux -o jsonpath={.items[*].metadata.labels.dormer\\.dev/pool}"
)

// startEmptyAccount gives the user a kubeconfig that names another cluster.
func startEmptyAccount(t *testing.T) *world {
	t.Helper()
	w := startEKS(t, aws.Options{Empty: true})
	w.write("kubeconfig", otherContext)
	w.kubeconfig = filepath.Join(w.home, "kubeconfig")
	return w
}

func TestANewClusterOnEKS(t *testing.T) {
	w := startEmptyAccount(t)
	before := w.AWS.Inventory()
	w.pool("size: 1", "cluster: shop, new: {zones: [eu-west-1a, eu-west-1b], "+
		"version: latest, authenticationMode: API, supportType: STANDARD, logs: [audit], logRetentionDays: 30}")

	w.dormer(0, "apply --yes").says("20 checks pass, and the platform does not support 1")
	equal(w, "Linux nodes", w.kubectl("", linuxNodePools), "linux linux")
	equal(w, "the kubeconfig names the cluster", strings.Contains(w.read("kubeconfig"), w.AWS.Endpoint), true)
	w.changesNothing(func() { w.dormer(0, "apply --yes").says("Nothing to do").omits("differs from eks.new") })
	created := try(w.eks().DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: new("shop")})).ok(w).Cluster
	logs := created.Logging.ClusterLogging[0]
	equal(w, "the control plane",
		fmt.Sprintln(created.AccessConfig.AuthenticationMode, created.UpgradePolicy.SupportType, logs.Types, *logs.Enabled),
		"API STANDARD [audit] true\n")
	equal(w, "the logs' retention", w.AWS.LogRetention("/aws/eks/shop/cluster"), 30)

	w.kubectl("", "create service loadbalancer web --tcp=80")
	w.awaitOutput("get service web -o jsonpath={.status.loadBalancer.ingress[0].ip}", "127.0.3.2")
	w.must(w.AWS.MonitorVPC())
	w.AWS.ProtectCluster(true)
	w.changesNothing(func() { w.dormer(2, deleteShop).failsWith("has deletion protection") })
	w.AWS.ProtectCluster(false)
	w.changesNothing(func() { w.dormer(0, deleteShop+" --out removal.plan") })
	writes := writing(w.callsOf(func() { w.dormer(0, "remove --plan removal.plan --yes") }))
	// EC2 rejects the first attempt, with a NotFound that is about the NAT gateway's interface.
	equal(w, "releases of the address", len(slices.DeleteFunc(writes, func(action string) bool { return action != "ec2:ReleaseAddress" })), 2)
	equal(w, "the account", w.AWS.Inventory(), before)
	equal(w, "the kubeconfig names the cluster", strings.Contains(w.read("kubeconfig"), "shop"), false)
}
