//go:build full

package journey

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/recording"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/tools"
)

var saveRecordings = flag.Bool("record", false, "Save the states that TestRecordings reaches, for the golden plans")

// TestRecordings takes each lab through the states that the golden plans start from.
// In each, dormer must plan the same from the recording as from the lab itself.
func TestRecordings(t *testing.T) {
	for name, record := range map[string]func(*testing.T){
		"flannel": recordFlannel, "flannel-helm": recordFlannelByHelm, "no-network": recordNoNetwork, "upgrade": recordUpgrade,
		"calico": recordCalico, "calico-helm": recordCalicoByHelm,
		"eks": recordEKS, "eks-aws-auth": recordEKSWithAWSAuth, "eks-private": recordPrivateEKS, "eks-new": recordNewEKS,
		"azure": recordAzure, "azure-topology": recordAzureTopology, "azure-new": recordNewAzure,
	} {
		t.Run(name, record)
	}
}

func recordFlannel(t *testing.T) {
	r := newRecorder(start(t, lab.Options{Hosts: 2}))
	r.addAgent("agent")
	r.upstream("hosts: [win-1, win-2]", "")
	r.record("fresh", "Two Linux nodes with Flannel, and a DaemonSet that tolerates every taint.")
	r.killAfterWriting("/kube-flannel-cfg", applyUnprobed)
	r.record("killed", "apply was killed after it changed Flannel's ConfigMap, and before it restarted Flannel.")
	r.dormer(0, applyAll+" --until join/win-1")
	r.record("one-joined", "One of two hosts has joined, and is not verified yet.")
	r.dormer(0, applyAll)
	r.must(r.AddShopWithBudget(t.Context()))
	r.record("applied", "Both hosts have joined. They run the three pods of the Deployment shop, which has a disruption budget.")
	r.kubectl("", "delete deployment,pdb shop --cascade=foreground")
	r.dormer(0, "remove --all --yes")
	r.record("removed", "remove --all has run, without --restore.")
}

func recordFlannelByHelm(t *testing.T) {
	r := newRecorder(start(t, lab.Options{Flannel: lab.FlannelByHelm}))
	r.upstream("hosts: [win-1]", "")
	r.record("fresh", "Helm installed Flannel.")
	r.helm("upgrade flannel " + r.Path("charts/flannel") + " -n kube-flannel --reuse-values --set flannel.vni=4096,flannel.backendPort=4789")
	r.record("moved", "Helm has set the VNI and the port for Windows, and Flannel has not restarted.")
}

func recordNoNetwork(t *testing.T) {
	r := newRecorder(start(t, lab.Options{Flannel: lab.NoNetwork, Hosts: 1}))
	r.upstream("hosts: [win-1]", "network: {installFlannel: true}")
	r.recordUnsettled("fresh", "A kubeadm cluster with no pod network, and a configuration that asks for Flannel.")
	r.dormer(0, applyAll)
	r.record("applied", "dormer has installed Flannel, and one host has joined.")
}

func recordUpgrade(t *testing.T) {
	r := newRecorder(start(t, lab.Options{Release: tools.Previous, Hosts: 3}))
	r.upstream("hosts: [win-1, win-2, win-3]", "")
	r.dormer(0, applyUnprobed)
	r.must(r.AddShopWithBudget(t.Context()))
	r.must(r.Upgrade(t.Context(), tools.Newest))
	r.must(r.UpgradeLinux(t.Context()))
	r.record("due", "Three hosts joined on "+tools.Previous+", and the Linux side is now on "+tools.Newest+".")
	r.killAfterWriting("/nodes/win-1", applyUnprobed)
	r.record("killed", "apply was killed after it cordoned win-1 for its upgrade.")
}

func recordCalico(t *testing.T) {
	r := newRecorder(start(t, lab.Options{Hosts: 1, Calico: &tigera.Options{}}))
	r.upstream("hosts: [win-1]", "")
	r.record("fresh", "The Tigera operator runs Calico with its defaults: IPIP and BGP.")
	r.killAfterWriting("/installations/default", applyUnprobed)
	r.wantHealthyOperator()
	r.record("killed", "apply was killed after its first change to the Installation.")
	r.dormer(0, applyAll)
	r.record("applied", "One host has joined.")
}

func recordCalicoByHelm(t *testing.T) {
	values := "installation: {calicoNetwork: {ipPools: [{cidr: 10.210.0.0/16, encapsulation: VXLANCrossSubnet}]}}"
	r := newRecorder(start(t, lab.Options{Calico: &tigera.Options{ByHelm: true, Values: values}}))
	r.upstream("hosts: [win-1]", "")
	r.record("fresh", "Helm installed the Tigera operator, with a pool that uses VXLANCrossSubnet.")
}

func recordEKS(t *testing.T) {
	r := newRecorder(startEKS(t, aws.Options{}))
	r.addAgent("agent")
	r.pool("size: 2", "cluster: lab")
	r.record("fresh", "EKS with access entries, the VPC CNI as an add-on, and a DaemonSet that tolerates every taint.")
	r.dormer(0, "apply --yes --parallel 1 --until role/win")
	r.record("half-done", "apply stopped after the pool's role.")
	r.dormer(0, "apply --yes --parallel 1")
	r.must(r.AddShopWithBudget(t.Context()))
	r.record("applied", "A managed group has two nodes. They run the three pods of the Deployment shop, which has a disruption budget.")
	r.pool("size: 2, instanceTypes: [m5.xlarge]", "cluster: lab")
	r.dormer(0, "apply --yes --parallel 1 --until verify")
	r.record("rolling", "A new group with another instance type stands beside the old one, which is not drained yet.")
}

func recordEKSWithAWSAuth(t *testing.T) {
	r := newRecorder(startEKS(t, aws.Options{AuthMode: aws.ConfigMap, NoAddon: true, LegacyController: true}))
	r.pool("size: 2, group: self-managed", "cluster: lab")
	r.record("fresh", "EKS with aws-auth, the VPC CNI from its manifest, and the old controller for Windows addresses.")
	r.dormer(0, "apply --yes --parallel 1")
	r.record("applied", "A self-managed group has two nodes.")
}

func recordPrivateEKS(t *testing.T) {
	r := newRecorder(startEKS(t, aws.Options{Private: true}))
	r.must(r.AWS.EnterVPC())
	r.pool("size: 1", "cluster: lab, endpoints: create")
	r.recordUnsettled("fresh", "EKS with a private endpoint, in subnets with no route out.")
	r.dormer(0, applyQuickly+" --parallel 1")
	r.recordUnsettled("applied", "dormer has made the VPC endpoints, and a managed group with one node.")
}

func recordNewEKS(t *testing.T) {
	r := newRecorder(startEmptyAccount(t))
	r.pool("size: 1", "cluster: shop, new: {zones: [eu-west-1a, eu-west-1b]}")
	r.record("fresh", "An AWS account with nothing in it.")
	r.dormer(0, "apply --yes --parallel 1 --until cluster/routes")
	r.record("half-done", "apply stopped after the network.")
	r.dormer(0, "apply --yes --parallel 1")
	r.record("applied", "dormer has made the cluster shop, with two Linux nodes and one Windows node.")
}

func recordAzure(t *testing.T) {
	r := newRecorder(startAzure(t, capi.Options{LinuxNodeManager: true}))
	r.upstream("azure: {size: 2, subnet: apps}", onAzure)
	r.record("fresh", "A cluster laid out as DKP's are, and its management cluster with Cluster API v1beta2.")
	r.dormer(0, applyAll+" --until pool/win")
	r.record("half-done", "The pool has one of its two machines, which is not verified yet.")
	r.dormer(0, applyAll)
	r.must(r.AddShopWithBudget(t.Context()))
	r.record("applied", "The pool has two machines. They run the three pods of the Deployment shop, which has a disruption budget.")
}

func recordAzureTopology(t *testing.T) {
	r := newRecorder(startAzure(t, capi.Options{Old: true, SelfManaged: true, Topology: true}))
	r.must(r.Azure.AddWindowsClass(t.Context()))
	r.upstream("azure: {size: 1}", onAzure)
	r.record("fresh", "A cluster that manages itself with Cluster API v1beta1, from a ClusterClass that has a Windows worker class.")
	r.dormer(0, applyAll)
	r.record("applied", "The topology has an entry for the pool, with one machine.")
}

func recordNewAzure(t *testing.T) {
	r := newRecorder(startAzure(t, capi.Options{Empty: true}))
	r.dormer(0, "init --new --size 1 --azure-cluster "+azureCluster)
	filled, _, _ := strings.Cut(r.FillInAzure(r.read("dormer.yaml")), "downloads:\n")
	r.write("dormer.yaml", filled)
	r.record("fresh", "A management cluster with no Cluster in it.")
	r.dormer(0, "apply --yes --until cluster/control-plane")
	r.recordUnsettled("half-done", "apply stopped after the control plane.")
	r.dormer(0, "apply --yes")
	r.record("applied", "dormer has made the cluster, with one Windows machine.")
}

const onAzure = "azure: {cluster: " + capi.ClusterName + ", namespace: " + capi.Namespace + "}"

// recorder saves each state of one lab as its difference from the state before.
type recorder struct {
	*world
	last     recording.State
	lastName string
}

func newRecorder(w *world) *recorder { return &recorder{world: w} }

// killAfterWriting kills dormer once its first write to an object has been stored.
func (r *recorder) killAfterWriting(path, line string) {
	victim := make(chan *run, 1)
	started := r.through(func(w http.ResponseWriter, request *http.Request, api http.Handler) {
		if !isStep(request) || !strings.HasSuffix(request.URL.Path, path) {
			api.ServeHTTP(w, request)
			return
		}
		api.ServeHTTP(httptest.NewRecorder(), request)
		_ = (<-victim).cmd.Process.Kill()
		panic(http.ErrAbortHandler)
	}).begin(line + " --parallel 1")
	victim <- started
	started.ends(-1)
	r.expireLock()
}

func (r *recorder) record(name, about string) {
	r.t.Helper()
	r.settle()
	r.recordUnsettled(name, about)
}

// recordUnsettled is for a cluster in which some pods cannot start.
func (r *recorder) recordUnsettled(name, about string) {
	r.t.Helper()
	var state recording.State
	// A controller may still be working, so the lab can change between the recording and the plan.
	r.eventually(func() string {
		state = r.state()
		return r.differenceFromLab(state)
	})
	name = filepath.Base(r.t.Name()) + "-" + name
	header := "# " + about + "\n# Recorded by `make record`.\n"
	if r.last != nil {
		header += "from " + r.lastName + "\n"
	}
	archive := &txtar.Archive{Comment: []byte(header), Files: try(state.PatchesFrom(r.last)).ok(r.world)}
	if *saveRecordings {
		r.must(os.WriteFile("../golden/testdata/recorded/"+name+".txtar", txtar.Format(archive), 0o644))
	}
	r.last, r.lastName = state, "recorded/"+name
}

func (r *recorder) state() recording.State {
	ctx, state := r.t.Context(), recording.State{}
	r.must(state.SetConfig(r.read("dormer.yaml")))
	r.must(state.RecordCluster(ctx, r.Config))
	if r.Azure != nil && r.Azure.Management != r.ControlPlane {
		r.must(state.RecordManagement(ctx, r.Azure.Management.Config))
	}
	if r.AWS != nil {
		r.must(state.RecordAWS(ctx, r.AWS.Config(), r.Release))
	}
	return state
}

// labSpecific matches what differs between a replay and its lab: addresses, folders, and a kubeconfig that dormer has written.
var labSpecific = regexp.MustCompile(`https?://127\.0\.\d+\.\d+:\d+|/\S+kubeconfig`)

func (r *recorder) differenceFromLab(state recording.State) (difference string) {
	replayed := &world{t: r.t, home: r.t.TempDir()}
	replay := try(state.Replay(replayed.home)).ok(r.world)
	replayed.env = replay.Env
	for _, line := range []string{"plan --offline --skip-hosts", "remove --all --restore --dry-run --skip-hosts"} {
		difference += cmp.Diff(outputOf(r.begin(line)), outputOf(replayed.begin(line)))
	}
	r.must(replay.Close())
	return difference
}

func outputOf(r *run) string {
	status := r.cmd.Wait()
	return labSpecific.ReplaceAllString(fmt.Sprintln(r.stdout, r.stderr, status), "")
}
