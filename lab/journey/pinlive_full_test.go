//go:build full

package journey

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

const admissionWarning = "would also start on the Windows nodes"

// warns reports whether a dry run of the DaemonSet gets the admission warning. A denial fails the test.
func (w *world) warns(set *appsv1.DaemonSet) bool {
	result := w.Client.AppsV1().RESTClient().Post().Namespace("default").Resource("daemonsets").Param("dryRun", metav1.DryRunAll).Body(set).
		Do(w.t.Context())
	w.must(result.Error())
	return strings.Contains(fmt.Sprint(result.Warnings()), admissionWarning)
}

func (w *world) warnsAsPlacementSays(sets []*appsv1.DaemonSet) {
	c, err := config.Parse("dormer.yaml", []byte(w.read("dormer.yaml")))
	w.must(err)
	var nodes []*corev1.Node
	for _, pool := range c.Pools {
		nodes = append(nodes, placement.FutureNode(pool, ""))
	}
	verdicts := map[bool]int{}
	for _, set := range sets {
		fitsWindows := placement.CanRunOnWindowsNode(&snapshot.Snapshot{}, snapshot.DaemonSetWorkload(set), nodes)
		verdicts[fitsWindows]++
		if w.warns(set) != fitsWindows {
			w.t.Errorf("with -seed %d, placement says %t of %s", *seed, fitsWindows, asJSON(set))
		}
	}
	w.t.Log("follows:", verdicts)
	equal(w, "sorts of verdict", len(verdicts), 2)
}

// daemon returns a random DaemonSet, with any of the OS indicators that placement knows.
func (d dice) daemon(name string) *appsv1.DaemonSet {
	spec := d.pod(d.IntN(2) == 0, "win-9")
	spec.RuntimeClassName, spec.OS = nil, nil
	options := pick(d, &corev1.WindowsSecurityContextOptions{RunAsUserName: new("ContainerUser")},
		&corev1.WindowsSecurityContextOptions{HostProcess: new(false)},
		&corev1.WindowsSecurityContextOptions{GMSACredentialSpecName: new("web")})
	switch d.IntN(8) {
	case 0:
		spec.OS = &corev1.PodOS{Name: pick(d, corev1.Linux, corev1.Windows)}
	case 1:
		spec.Containers[0].Image, spec.OS = "mcr.microsoft.com/windows/servercore:ltsc2022", pick(d, nil, &corev1.PodOS{Name: corev1.Linux})
	case 2:
		spec.SecurityContext = &corev1.PodSecurityContext{WindowsOptions: options}
	case 3:
		spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: pick(d, nil, new(int64(1)))}
		spec.Containers[0].SecurityContext = &corev1.SecurityContext{WindowsOptions: options}
	}
	set := daemonSetOf(name, spec)
	set.Annotations = pick(d, nil, nil, map[string]string{"a": "b"},
		map[string]string{placement.LeaveAloneAnnotation: pick(d, "true", "false")})
	return set
}

func TestPinsThatLast(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	const all = "tolerations: [{operator: Exists}]"
	w.part("check and plan speak in the owner's terms", func(w *world) {
		owners := []struct{ name, meta, manager, owner, terms string }{
			{
				"helm", "annotations: {meta.helm.sh/release-name: logs, meta.helm.sh/release-namespace: ops}",
				"helm", "Helm release ops/logs", "helm upgrade logs -n ops",
			},
			{"flux-chart", "labels: {helm.toolkit.fluxcd.io/name: logs}", "helm-controller", "Flux HelmRelease logs", "spec.values"},
			{"flux", "labels: {kustomize.toolkit.fluxcd.io/name: apps}", "kustomize-controller", "Flux Kustomization apps", "spec.patches"},
			{"argo", "labels: {app.kubernetes.io/instance: logs}", "argocd-controller", "Argo CD application logs", "valuesObject"},
			{"add-on", "labels: {}", "eks", "the EKS add-on of add-on", "aws eks update-addon"},
			{"set", "labels: {}", "manager", "a ClusterResourceSet", "clusterresourcesetbindings"},
			{
				"operated", "ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: a, uid: u, controller: true}]",
				"agents", "the operator of Agent a", "kubectl explain agent.spec",
			},
		}
		for _, o := range owners {
			w.kubectl(strings.Replace(daemonSet(o.name, "", "agent", all), "annotations: {}", o.meta, 1), "create -f - --field-manager "+o.manager)
		}
		findings, planned := decode[answer](w.dormer(1, "check -o json")).Findings, w.dormer(2, "plan --skip-hosts")
		for _, o := range owners {
			planned.says(o.owner, o.terms)
			if !slices.ContainsFunc(findings, func(f finding) bool {
				return f.Object.Name == o.name && strings.Contains(f.Fix, o.owner) && strings.Contains(f.Fix, o.terms)
			}) {
				w.t.Errorf("no fix for %s says %q and %q: %v", o.name, o.owner, o.terms, findings)
			}
		}
		w.kubectl("", "delete daemonsets --all")
	})
	w.part("a pin that is undone stops apply", func(w *world) {
		w.kubectl(daemonSet("healed", "argocd.argoproj.io/tracking-id: 'logs:apps/DaemonSet:default/healed'", "agent", all), "create -f -")
		w.settle()
		// The pin is undone after its rollout, so that only a later poll can notice, and before that poll is answered.
		reverting := w.through(func(reply http.ResponseWriter, r *http.Request, api http.Handler) {
			sets := w.Client.AppsV1().DaemonSets("default")
			set, err := sets.Get(r.Context(), "healed", metav1.GetOptions{})
			if err == nil && set.Status.ObservedGeneration > 1 && set.Status.UpdatedNumberScheduled == set.Status.DesiredNumberScheduled {
				const unpin = `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`
				_, _ = sets.Patch(r.Context(), "healed", types.MergePatchType, []byte(unpin), metav1.PatchOptions{})
			}
			api.ServeHTTP(reply, r)
		})
		reverting.dormer(2, applyUnprobed).
			failsWith("the pin of DaemonSet default/healed was reverted", "Argo CD application logs", "dormer pin --write")
		w.awaitOutput("get nodes -o name -l kubernetes.io/os=windows", "")
		w.kubectl("", "delete daemonset healed")
	})

	unpinnedSet := daemonSetOf("agent", corev1.PodSpec{
		Containers: []corev1.Container{{Name: "a", Image: "a"}}, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	})
	awaitWarning := func(w *world, set *appsv1.DaemonSet, want bool) {
		w.eventually(func() string {
			return map[bool]string{false: fmt.Sprint("the warning is not ", want)}[w.warns(set) == want]
		})
	}
	const policies = "get validatingadmissionpolicies,validatingadmissionpolicybindings -o name"
	w.part("the warning", func(w *world) {
		w.configure("labels: {tier: '3', zone: a}", "  - {name: spot, windows: 2019, labels: {tier: "+
			"'1', disk: b}, taints: ['os=a:NoExecute', 'spot:NoSchedule', 'soft=a:PreferNoSchedule']}\n"+
			"admissionWarning: true\nleaveAlone: [default/listed, Deployment/default/web, other/*]")
		w.dormer(0, applyUnprobed).says("admission-warning")
		w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
		awaitWarning(w, unpinnedSet, true)
		equal(w, "a warning under leaveAlone", w.warns(daemonSetOf("listed", unpinnedSet.Spec.Template.Spec)), false)
		equal(w, "a warning where only a Deployment of its name is listed", w.warns(daemonSetOf("web", unpinnedSet.Spec.Template.Spec)), true)
		forPool := daemonSetOf("for-pool", unpinnedSet.Spec.Template.Spec)
		forPool.Spec.Template.Spec.NodeSelector = map[string]string{config.PoolLabel: "win"}
		equal(w, "a warning for one that selects a pool", w.warns(forPool), false)
		chart, err := filepath.Abs("testdata/agents")
		w.must(err)
		helm := tools.Command(w.t.Context(), w.home, tools.Path(tools.Common, "bin/helm"),
			"install", "agents", chart, "--kubeconfig", w.Kubeconfig(controlplane.Lab))
		if output, err := helm.CombinedOutput(); err != nil || !strings.Contains(string(output), "DaemonSet plain "+admissionWarning) {
			w.t.Errorf("%v: %s", err, output)
		}
		w.helm("uninstall agents")

		d := dice{rand.New(rand.NewPCG(*seed, 2))}
		var sets []*appsv1.DaemonSet
		for i := range 500 {
			sets = append(sets, d.daemon(fmt.Sprint("d", i)))
		}
		w.warnsAsPlacementSays(sets)
	})
	w.part("the warning over the corpus", func(w *world) {
		var sets []*appsv1.DaemonSet
		for _, text := range w.corpus().files {
			for _, object := range w.templatedIn(text) {
				// Every workload is tried as a DaemonSet.
				spec := object.Spec.Template.Spec
				if object.Kind == "Prometheus" {
					continue
				}
				for i, c := range spec.Containers {
					spec.Containers[i] = corev1.Container{Name: c.Name, Image: c.Image, SecurityContext: c.SecurityContext}
				}
				sets = append(sets, daemonSetOf("corpus", corev1.PodSpec{
					Containers: spec.Containers, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
					OS: spec.OS, SecurityContext: spec.SecurityContext, HostNetwork: spec.HostNetwork,
				}))
			}
		}
		w.warnsAsPlacementSays(sets)
		w.configure("taints: []", "admissionWarning: true")
		w.dormer(0, applyUnprobed)
		awaitWarning(w, daemonSetOf("bare", corev1.PodSpec{Containers: unpinnedSet.Spec.Template.Spec.Containers}), true)
		w.warnsAsPlacementSays(sets)
	})
	w.part("no warning in a namespace that is left alone", func(w *world) {
		w.configure("", "admissionWarning: true\nleaveAlone: [default/*]")
		w.dormer(0, applyUnprobed)
		awaitWarning(w, unpinnedSet, false)
		w.configure("", "admissionWarning: true")
		w.dormer(0, applyUnprobed)
		awaitWarning(w, unpinnedSet, true)
	})
	w.part("a policy that breaks allows everything, and is deleted", func(w *world) {
		w.kubectl("", `patch validatingadmissionpolicy dormer-follows-onto-windows --type=json -p `+
			`[{"op":"replace","path":"/spec/variables/0/expression","value":"dyn(object.spec.missing)"}]`)
		awaitWarning(w, unpinnedSet, false)
		w.configure("", "")
		w.dormer(0, applyUnprobed).says("Delete the warning")
		w.awaitOutput(policies, "")
		w.configure("", "admissionWarning: true")
		w.dormer(0, applyAll+" --no-verify --until admission-warning")
		w.dormer(0, removeUnprobed).says("ValidatingAdmissionPolicyBinding")
		w.awaitOutput(policies, "")
	})
}
