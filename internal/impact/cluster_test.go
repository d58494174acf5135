package impact

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"k8s.io/client-go/tools/clientcmd"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/lab/recording"
)

// read gives the snapshot of a cluster that holds the objects.
func read(t *testing.T, objects ...string) *snapshot.Snapshot {
	t.Helper()
	const server = "apiVersion: lab/v1\nkind: RecordedAPIServer\nversion: v1.34.3\n" +
		"groupVersions: [v1, apps/v1, batch/v1, policy/v1, node.k8s.io/v1, admissionregistration.k8s.io/v1]\n---\n"
	state, err := recording.State{}.Patched([]txtar.File{{Name: "cluster.yaml", Data: []byte(server + strings.Join(objects, "\n---\n"))}})
	must(t, err)
	candidate := t.TempDir()
	replay, err := state.Replay(candidate)
	must(t, err)
	defer func() { must(t, replay.Close()) }()
	settings, err := clientcmd.BuildConfigFromFlags("", filepath.Join(candidate, "kubeconfig"))
	must(t, err)
	client, err := cluster.NewClient(settings)
	must(t, err)
	s, err := snapshot.Read(t.Context(), snapshot.Input{Client: client}, snapshot.ForPlans)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// host is a node of Server 2022 with two processors, unless it says otherwise.
type host struct {
	name, os, labels, spec string
	build                  int
	down                   bool
}

func (h host) String() string {
	ready := map[bool]string{false: "True", true: "Unknown"}[h.down]
	labels := fmt.Sprintf("kubernetes.io/hostname: %s, kubernetes.io/os: %s", h.name, cmp.Or(h.os, "windows"))
	if h.os == "" {
		labels += fmt.Sprintf(", node.kubernetes.io/windows-build: 10.0.%d", cmp.Or(h.build, 20348))
	}
	return fmt.Sprintf(`apiVersion: v1
kind: Node
metadata: {name: %s, labels: {%s, %s}}
spec: {%s}
status: {allocatable: {cpu: "2", pods: "10"}, conditions: [{type: Ready, status: "%s"}]}`, h.name, labels, h.labels, h.spec, ready)
}

func hosts(names ...string) (text string) {
	for _, name := range names {
		text += host{name: name}.String() + "\n---\n"
	}
	return strings.TrimSuffix(text, "\n---\n")
}

// app is a workload and its pods. By default it is the Deployment web, for Windows.
type app struct {
	kind, name, image string
	// on lists the node of each pod. After it, ! marks one that crashes, and ~ one that has just been created. - is a pod with no node.
	on string
	// These are added to the workload's spec, the pod's, the container and the node selector.
	spec, pod, container, selector string
}

func (a app) String() string {
	kind, name, api := cmp.Or(a.kind, "Deployment"), cmp.Or(a.name, "web"), "apps/v1"
	selector := cmp.Or(a.selector, "kubernetes.io/os: windows")
	spec := fmt.Sprintf("nodeSelector: {%s}, containers: [{name: app, image: %q, %s}], %s",
		selector, cmp.Or(a.image, "shop:ltsc2022"), a.container, a.pod)
	template := fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {%s}}", name, spec)
	if strings.HasSuffix(kind, "Job") {
		api = "batch/v1"
	}
	if kind == "CronJob" {
		template = "jobTemplate: {spec: {" + template + "}}"
	}
	nodes := strings.Fields(a.on)
	const workload = "apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: shop, uid: %[3]s}\nspec: {replicas: %d, %s, %s}"
	objects := []string{fmt.Sprintf(workload, api, kind, name, len(nodes), template, a.spec)}
	owner := fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %[3]s, controller: true}]", api, kind, name)
	if kind == "Pod" {
		objects, owner = nil, ""
	}
	for i, node := range nodes {
		status, created := `phase: Running, conditions: [{type: Ready, status: "True"}]`, "2020-01-01T00:00:00Z"
		switch node[len(node)-1] {
		case '!':
			status = "phase: Running, containerStatuses: [{name: app, state: {waiting: {reason: CrashLoopBackOff}}}]"
		case '~':
			status, created = "phase: Pending", "2100-01-01T00:00:00Z"
		case '-':
			status = `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`
		}
		objects = append(objects, fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: %s-%d, namespace: shop, creationTimestamp: %q, labels: {app: %[1]s}, %[4]s}
spec: {nodeName: %q, %s}
status: {%s}`, name, i, created, owner, strings.TrimRight(node, "!~-"), spec, status))
	}
	return strings.Join(objects, "\n---\n")
}

func budgetOf(name, spec string) string {
	return fmt.Sprintf(`apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %s, namespace: shop}
spec: {selector: {matchLabels: {app: web}}, %s}`, name, spec)
}

// volumeOn is bound to the claim data, and can be reached from the nodes with that label.
func volumeOn(key, value string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  claimRef: {namespace: shop, name: data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}`, key, value)
}

const (
	usesClaim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	apart     = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"
	spread = "topologySpreadConstraints: " +
		"[{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	oneProcessor = "resources: {requests: {cpu: '1'}}"
	class        = "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\n" +
		"metadata: {name: windows-2022}\nscheduling: {nodeSelector: {kubernetes.io/os: windows}}"
	usesClass = "runtimeClassName: windows-2022"
)
