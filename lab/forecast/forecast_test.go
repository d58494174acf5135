package forecast

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/steps/maintenance"
	"dormer.dev/dormer/internal/verify"
)

var (
	seed   = flag.Uint64("seed", 1, "The seed of the random workloads and changes")
	trials = flag.Int("trials", defaultTrials, "How many changes to try")
)

const poolName = "win"

// trial is one random cluster and one change to it.
type trial struct {
	*world
	t          *testing.T
	dice       dice
	namespace  string
	workloads  []workload
	changeSeed uint64
}

// tally counts workloads over all trials.
type tally struct{ workloads, refusedPlans, outagesForecast, outages, strandedForecast, singleRestarts int }

func TestPredictedImpactMatchesWhatHappens(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a control plane")
	}
	w, counts := start(t), &tally{}
	for i := range *trials {
		kind := changes[i%len(changes)]
		t.Run(fmt.Sprint(i, "-", kind.name), func(t *testing.T) {
			x := &trial{world: w, t: t, dice: dice{rand.New(rand.NewPCG(*seed, uint64(i)))}, namespace: fmt.Sprint("t", i)}
			defer x.tearDown()
			x.setUp(kind.name == "pin")
			x.changeSeed = x.dice.Uint64()
			p := x.planChange(kind.plan)
			if p.Refusal() != nil {
				t.Log(p.Refusal())
				counts.refusedPlans++
				x.dropBlockingBudgets(p)
				p = x.planChange(kind.plan)
			}
			w.resetFewest()
			x.execute(p)
			x.compare(p, counts)
		})
	}
	t.Logf("%+v", *counts)
	if wholeRun := flag.Lookup("test.run").Value.String() == ""; wholeRun && min(counts.outages, counts.strandedForecast) == 0 {
		t.Errorf("the trials are too tame to show anything: %+v", *counts)
	}
}

func (x *trial) config() *config.Config {
	const file = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools: [{name: %s, windows: 2022, labels: {%s: %s, tier: web}}]\n"
	c, err := config.Parse("dormer.yaml", fmt.Appendf(nil, file, poolName, trialLabel, x.namespace))
	must(x.t, err)
	return c
}

func (x *trial) plan(planner func(steps.Input, *plan.Plan)) *plan.Plan {
	b := steps.Input{Config: x.config(), NoVerify: true, Prober: &verify.Prober{Client: x.dormer, HoldsLock: true}}
	var reading, recalling error
	b.Snapshot, reading = snapshot.Read(x.t.Context(), snapshot.Input{Client: x.dormer}, snapshot.ForPlans)
	b.Ledger, recalling = plan.ReadState(x.t.Context(), x.dormer)
	must(x.t, errors.Join(reading, recalling))
	p := plan.New()
	planner(b, p)
	p.AssessImpact(b.Snapshot)
	return p
}

// planChange plans the same random change each time that it is called.
func (x *trial) planChange(planner func(*trial, steps.Input, *plan.Plan)) *plan.Plan {
	drawing := *x
	drawing.dice = dice{rand.New(rand.NewPCG(x.changeSeed, 0))}
	p := x.plan(func(b steps.Input, p *plan.Plan) { planner(&drawing, b, p) })
	for _, step := range p.Steps {
		x.t.Logf("%s: %s %+v", step.ID, step.Impact.Effect, step.Impact.Workloads)
	}
	return p
}

// dropBlockingBudgets deletes the PodDisruptionBudgets that block the plan, as a user would after reading the blocker.
func (x *trial) dropBlockingBudgets(p *plan.Plan) {
	for i, w := range x.workloads {
		if forecast, _ := predictedImpact(p, w.Ref); forecast.Blocked != "" {
			must(x.t, x.lab.PolicyV1().PodDisruptionBudgets(x.namespace).Delete(x.t.Context(), w.Ref.Name, metav1.DeleteOptions{}))
			x.workloads[i].Budget = ""
		}
	}
}

func (*trial) Started(*plan.Step)              {}
func (*trial) Ended(*plan.Step, error)         {}
func (x *trial) Progress(step, message string) { x.t.Logf("%s: %s", step, message) }

// execute consents to what the plan asks for, and no more.
func (x *trial) execute(p *plan.Plan) {
	consent := plan.Consent{
		Outage: p.NeedsConsent(plan.AllowOutageFlag), Force: p.NeedsConsent(plan.ForceFlag),
		DeleteEmptyDirData: p.NeedsConsent(plan.EmptyDirFlag),
	}
	agree := func(context.Context, *plan.Plan) error { return nil }
	executor := plan.Executor{Client: x.dormer, Observer: x, Confirm: agree, Consent: consent, Parallel: 4, Timeout: waitLimit}
	_, err := executor.Execute(x.t.Context(), p, func(context.Context) (*plan.Plan, error) { return p, nil })
	must(x.t, err)
}

func (x *trial) setUp(linux bool) {
	ctx, pool, size := x.t.Context(), x.config().Pools[0], pick(x.dice, 1, 2, 2, 3, 3, 4)
	_, err := x.lab.CoreV1().Namespaces().Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: x.namespace}}, metav1.CreateOptions{})
	must(x.t, err)
	var nodes []*corev1.Node
	for i := range size {
		node := placement.FutureNode(pool, fmt.Sprintf("win-%s-%d", x.namespace, i))
		if linux {
			node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("linux-%s-%d", x.namespace, i)}}
			node.Labels = map[string]string{corev1.LabelOSStable: "linux", trialLabel: x.namespace}
		}
		nodes = append(nodes, node)
	}
	must(x.t, x.register(ctx, nodes...))
	x.execute(x.plan(func(b steps.Input, p *plan.Plan) {
		guard.Plan(b, p)
		for _, node := range b.NodesOf(poolName) {
			p.Then(&plan.Step{ID: "join/" + node.Name, Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
				return maintenance.RecordMetadata(ctx, run, node.Name, maintenance.MetadataOf(pool))
			})})
		}
	}))
	eventually(x.t, func() string {
		// Admission needs both to accept a pod, and sees the class only a moment after it is stored.
		pod := workload{Ref: cluster.Pods.Named(x.namespace, "trial"), Admitted: "class"}.template(0)
		trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: pod.Spec}
		if _, err := x.lab.CoreV1().Pods(x.namespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return err.Error()
		}
		return ""
	})
	for i := range 2 + x.dice.IntN(3) {
		w := x.dice.windowsWorkload(x.namespace, i, size)
		if linux {
			w = x.dice.linuxDaemon(x.namespace, i, size)
		}
		x.t.Log(w)
		x.workloads = append(x.workloads, w)
		must(x.t, w.create(ctx, x.lab, i, pick(x.dice, nodes...).Name))
	}
	for _, w := range x.workloads {
		x.awaitRunning(w, w.Replicas)
	}
}

// awaitRunning waits for that many pods that have started. Unless the workload is broken, they are then ready.
func (x *trial) awaitRunning(w workload, count int) {
	x.t.Helper()
	eventually(x.t, func() string {
		running := 0
		pods, err := x.lab.CoreV1().Pods(x.namespace).List(x.t.Context(), metav1.ListOptions{LabelSelector: "app=" + w.Ref.Name})
		must(x.t, err)
		for _, pod := range pods.Items {
			node, err := x.lab.CoreV1().Nodes().Get(x.t.Context(), pod.Spec.NodeName, metav1.GetOptions{})
			if err == nil && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && !willBeEvicted(&pod, node) {
				running++
			}
		}
		if ready, _, _ := x.observed(w.app()); running != count || ready != count && w.Trait != "broken" {
			return fmt.Sprintf("%s has %d running and %d ready pods, want %d", w.Ref, running, ready, count)
		}
		return ""
	})
}

func willBeEvicted(pod *corev1.Pod, node *corev1.Node) bool {
	return !placement.Tolerates(pod.Spec.Tolerations, placement.NewNoExecute(&corev1.Node{}, node)...)
}

// predictedImpact merges the impact that all steps predict for a workload.
func predictedImpact(p *plan.Plan, ref cluster.Ref) (all impact.Workload, lostAll bool) {
	for _, step := range p.Steps {
		w := step.Impact.On(ref)
		all.Outage, all.Stranded, all.DataLoss = all.Outage+w.Outage, all.Stranded+w.Stranded, all.DataLoss+w.DataLoss
		all.Blocked += w.Blocked
		lostAll = lostAll || w.Pods > 0 && w.ReadyAtWorst == 0
	}
	return all, lostAll
}

func (x *trial) compare(p *plan.Plan, counts *tally) {
	ctx := x.t.Context()
	x.awaitEvictions()
	for _, w := range x.workloads {
		forecast, lostAll := predictedImpact(p, w.Ref)
		if w.Ref.Type == cluster.DaemonSets && w.Trait != "linux" && len(p.IDs(plan.Deletes)) > 0 {
			// A DaemonSet's pods are deleted with their nodes.
			continue
		}
		if forecast.Stranded == "" {
			x.awaitRunning(w, w.Replicas)
		}
		_, fewest, dropped := x.observed(w.app())
		moved := w.Replicas == 1 && w.Budget == "" && lostAll || w.Ref.Type == cluster.Pods && forecast.Stranded != ""
		outage := dropped && (fewest == 0 && !moved || fewest < w.needed())
		switch {
		case outage && forecast.Outage == "":
			x.t.Errorf("%s dropped to %d ready pods, and the plan said nothing of an outage", w.Ref, fewest)
		case dropped && w.Trait == "emptyDir" && forecast.DataLoss == "":
			x.t.Errorf("%s lost an emptyDir, and the plan did not say so", w.Ref)
		}
		counts.add(forecast, outage, dropped && moved)

		// A workload that is not stranded must be schedulable, even if its pods have not moved.
		if forecast.Stranded == "" && w.Ref.Type != cluster.Pods {
			must(x.t, x.lab.CoreV1().Pods(x.namespace).DeleteCollection(ctx,
				metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "app=" + w.Ref.Name}))
		}
	}
	for _, w := range x.workloads {
		if forecast, _ := predictedImpact(p, w.Ref); forecast.Stranded == "" &&
			(w.Ref.Type != cluster.DaemonSets || len(p.IDs(plan.Deletes)) == 0) {
			x.awaitRunning(w, w.Replicas)
		}
	}
}

// awaitEvictions waits until Kubernetes has acted on the new NoExecute taints.
func (x *trial) awaitEvictions() {
	eventually(x.t, func() string {
		pods, err := x.lab.CoreV1().Pods(x.namespace).List(x.t.Context(), metav1.ListOptions{})
		must(x.t, err)
		for _, pod := range pods.Items {
			node, err := x.lab.CoreV1().Nodes().Get(x.t.Context(), pod.Spec.NodeName, metav1.GetOptions{})
			if err == nil && willBeEvicted(&pod, node) {
				return pod.Name + " is still on " + node.Name
			}
		}
		return ""
	})
}

func (c *tally) add(forecast impact.Workload, outage, restarted bool) {
	for count, holds := range map[*int]bool{
		&c.workloads: true, &c.outagesForecast: forecast.Outage != "", &c.outages: outage || restarted && forecast.Outage != "",
		&c.strandedForecast: forecast.Stranded != "", &c.singleRestarts: restarted && forecast.Outage+forecast.Stranded == "",
	} {
		if holds {
			*count++
		}
	}
}

func (x *trial) tearDown() {
	ctx, now, all, apps := x.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}, x.lab.AppsV1()
	must(x.t, errors.Join(
		apps.Deployments(x.namespace).DeleteCollection(ctx, now, all), apps.ReplicaSets(x.namespace).DeleteCollection(ctx, now, all),
		apps.StatefulSets(x.namespace).DeleteCollection(ctx, now, all), apps.DaemonSets(x.namespace).DeleteCollection(ctx, now, all),
		x.lab.CoreV1().Pods(x.namespace).DeleteCollection(ctx, now, all), x.lab.CoreV1().Nodes().DeleteCollection(ctx, now, all),
		x.lab.NodeV1().RuntimeClasses().DeleteCollection(ctx, now, all),
	))
}
