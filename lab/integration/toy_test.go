package integration

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cli"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/providers"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/lab/controlplane"
)

// This file has a toy platform, a toy pod network and a toy add-on. It is the example for "Adding a provider" in docs/architecture.md.

// toyPlatform is a cloud whose machines are only Node objects. It recognizes its clusters by a label on a node.
type toyPlatform struct{ platform.BaseProvider }

func (toyPlatform) Info() platform.Info { return platform.Info{Name: "toy"} }

func (toyPlatform) Detect(_ platform.Request, s *snapshot.Snapshot) platform.Match {
	if s != nil && slices.ContainsFunc(s.Nodes, func(node corev1.Node) bool { return node.Labels["example.com/cloud"] == "toy" }) {
		return platform.Likely
	}
	return platform.NoMatch
}

func (toyPlatform) Connect(_ context.Context, r platform.Request) (platform.Connection, error) {
	base, err := r.ConnectByKubeconfig()
	return &toyConnection{base, r}, err
}

func (toyPlatform) Rules() []check.Rule { return []check.Rule{toyRule("toy-platform", "toy-win")} }

type toyConnection struct {
	platform.BaseConnection
	request platform.Request
}

func (c *toyConnection) Read(ctx context.Context, s *snapshot.Snapshot) (platform.Cluster, error) {
	selected, err := c.request.Networks.Read(ctx, c.API.Client, s)
	return toyCluster{network: selected, addons: c.request.Addons.For(addon.Environment{Cloud: "Toy"})}, err
}

type toyCluster struct {
	platform.BaseCluster
	network network.Selection
	addons  addon.List
}

func (c toyCluster) Describe() []string { return []string{"the toy cloud", c.network.Detected} }

func (c toyCluster) Plan(in steps.Input, p *plan.Plan) {
	guard.Plan(in, p)
	hns := c.network.Plan(in, p, network.Cluster{})
	c.addons.Plan(in, p, addon.Cluster{HNS: hns})
	for _, pool := range in.Config.Pools {
		if len(in.NodesOf(pool.Name)) > 0 {
			continue
		}
		node := placement.FutureNode(pool, "toy-"+pool.Name)
		p.Then(&plan.Step{
			ID: "launch/" + pool.Name, Target: plan.Target{Pool: pool.Name}, Description: "Launch a toy machine",
			Impact: plan.Impact{Effect: plan.Adds}, Access: cluster.Nodes.Named("", "").Access("create"),
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
				_, err := run.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
				return err
			}),
		})
	}
}

func (toyCluster) PoolChanges(in steps.Input, _ *plan.Plan) (changes []guard.PoolChange) {
	for _, pool := range in.Config.Pools {
		changes = append(changes, guard.PoolChange{Pool: pool, Grows: len(in.NodesOf(pool.Name)) == 0})
	}
	return changes
}

func (c toyCluster) Remove(in steps.Input, p *plan.Plan, target plan.Removal) error {
	if !target.All {
		return errors.New("the toy cloud removes only everything")
	}
	drained := maintenance.PlanDrain(in, p, in.OwnNodes())
	for _, node := range in.OwnNodes() {
		p.Add(steps.DeleteNode(node, drained[node.Name]))
	}
	c.network.RemoveAll(in, p, target.Restore)
	return nil
}

// toyNetwork is recognized by its DaemonSet, and needs one ConfigMap for Windows.
type toyNetwork struct{ network.Defaults }

func (toyNetwork) Info() network.Info { return network.Info{Name: "ToyNet", Supported: "ToyNet"} }

func (toyNetwork) Detect(s *snapshot.Snapshot) bool {
	return slices.ContainsFunc(s.DaemonSets, func(set appsv1.DaemonSet) bool { return set.Name == "toynet" })
}

func (n toyNetwork) Read(context.Context, *cluster.Client, *snapshot.Snapshot) (network.Provider, error) {
	return n, nil
}

func (toyNetwork) Plan(in steps.Input, p *plan.Plan, _ network.Cluster) network.HNS {
	in.Ensure(p, &plan.Step{ID: "toynet/windows", Description: "Set up ToyNet on Windows"}, toyConfigMap("toynet", "on"))
	return network.HNS{Name: "toy0"}
}

func (toyNetwork) Rules() []check.Rule { return []check.Rule{toyRule("toy-network", "toy-win")} }

// toyAddon runs in the toy cloud or on ToyNet, and is told which HNS network to use.
type toyAddon struct{ addon.Defaults }

func (toyAddon) AppliesTo(env addon.Environment) bool {
	return env.Cloud == "Toy" || env.Network == "ToyNet"
}

func (toyAddon) Plan(in steps.Input, p *plan.Plan, c addon.Cluster) {
	in.Ensure(p, &plan.Step{ID: "toy-agent", Description: "Run the toy agent"}, toyConfigMap("toy-agent", c.HNS.Name))
}

func (toyAddon) Rules() []check.Rule { return []check.Rule{toyRule("toy-addon", "toy-win")} }

func toyConfigMap(name, value string) *cluster.Object {
	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
	return cluster.Own(cluster.ConfigMaps, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"value": value}})
}

// toyRule reports the node of that name.
func toyRule(name, node string) check.Rule {
	return check.Rule{Name: name, Severity: check.Warning, Summary: "A node is a toy", Find: func(in *check.Input) {
		if found := in.Node(node); found != nil {
			in.ReportNodes([]*corev1.Node{found}, "%s is a toy.", "Use a real machine.")
		}
	}}
}

func TestProvidersNeedOnlyTheirEntryInTheLists(t *testing.T) {
	startWith(t, "kubeadm.yaml", "toy.yaml")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	all := providers.All()
	all.Platforms = append(all.Platforms, toyPlatform{})
	all.Networks = append(all.Networks, toyNetwork{})
	all.Addons = append(all.Addons, toyAddon{})

	file := filepath.Join(t.TempDir(), "dormer.yaml")
	dormer := func(line string, wanted ...string) {
		t.Helper()
		var out bytes.Buffer
		args := append(strings.Fields(line), "--offline", "-f", file, "--kubeconfig", server.Kubeconfig(controlplane.Lab))
		if status := cli.Run(t.Context(), all, args, os.Stdin, &out, &out); status > 1 {
			t.Fatalf("dormer %s ended with %d:\n%s", line, status, &out)
		}
		for _, text := range wanted {
			if !strings.Contains(out.String(), text) {
				t.Errorf("dormer %s does not say %q:\n%s", line, text, &out)
			}
		}
	}
	toyObjects := func() (found []string) {
		t.Helper()
		if _, err := server.Client.CoreV1().Nodes().Get(t.Context(), "toy-win", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			must(t, err)
			found = append(found, "toy-win")
		}
		own := metav1.ListOptions{LabelSelector: cluster.OwnSelector}
		configMaps, err := server.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(t.Context(), own)
		must(t, err)
		for _, configMap := range configMaps.Items {
			found = append(found, configMap.Name+"="+configMap.Data["value"])
		}
		return found
	}

	dormer("init", "the toy cloud, ToyNet")
	written, err := os.ReadFile(file)
	must(t, err)
	if !strings.Contains(string(written), "platform: toy\n") {
		t.Errorf("init did not name the platform:\n%s", written)
	}

	dormer("plan --no-verify", "runtimeclass/windows-2022", "toynet/windows", "toy-agent", "launch/win")
	if found := toyObjects(); len(found) > 0 {
		t.Errorf("plan created %v", found)
	}

	dormer("apply --no-verify --yes")
	if got, want := toyObjects(), []string{"toy-win", "toy-agent=toy0", "toynet=on"}; !slices.Equal(got, want) {
		t.Errorf("apply created %v, want %v", got, want)
	}
	dormer("plan --no-verify", "Nothing to do")

	dormer("check --full", "toy-platform", "toy-network", "toy-addon", "toy-win is a toy.")

	dormer("remove --all --no-verify --yes", "delete/toy-win", "delete-objects")
	if found := toyObjects(); len(found) > 0 {
		t.Errorf("remove left %v", found)
	}

	// A real platform uses the new pod network and the new add-on too.
	must(t, os.WriteFile(file, bytes.Replace(written, []byte("platform: toy"), []byte("platform: kubeadm"), 1), 0o600))
	dormer("plan --no-verify", "toynet/windows", "kube-proxy/windows", "toy-agent")
}
