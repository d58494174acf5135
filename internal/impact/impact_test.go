package impact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

type steps func(s *snapshot.Snapshot) [][]Operation

func remove(names ...string) steps {
	return func(s *snapshot.Snapshot) [][]Operation {
		all := [][]Operation{{Cordon(names)}}
		for _, name := range names {
			all = append(all, []Operation{Drain{name}})
		}
		for _, name := range names {
			all = append(all, []Operation{RemoveNodes{s.Node(name)}})
		}
		return all
	}
}

// upgrade drains the nodes together.
func upgrade(names ...string) steps {
	return only(Cordon(names), Drain(names), Uncordon(names))
}

func only(operations ...Operation) steps {
	return func(*snapshot.Snapshot) [][]Operation { return [][]Operation{operations} }
}

func inTurn(parts ...steps) steps {
	return func(s *snapshot.Snapshot) (all [][]Operation) {
		for _, part := range parts {
			all = append(all, part(s)...)
		}
		return all
	}
}

func relabel(change func(*corev1.Node), names ...string) steps {
	return func(s *snapshot.Snapshot) (all [][]Operation) {
		for _, name := range names {
			node := s.Node(name).DeepCopy()
			change(node)
			all = append(all, []Operation{Relabel{node}})
		}
		return all
	}
}

var (
	noExecute  = corev1.Taint{Key: "tier", Effect: corev1.TaintEffectNoExecute}
	noSchedule = corev1.Taint{Key: "tier", Effect: corev1.TaintEffectNoSchedule}
)

func taint(with corev1.Taint, names ...string) steps {
	return relabel(func(node *corev1.Node) { node.Spec.Taints = append(node.Spec.Taints, with) }, names...)
}

func roll(count int, names ...string) steps {
	return inTurn(func(s *snapshot.Snapshot) [][]Operation {
		return [][]Operation{{NewNodes(config.Pool{Name: "win", Windows: 2022}, "new", count, []*corev1.Node{s.Node(names[0])})}}
	}, remove(names...))
}

// harmsIn has a line for each harm, and for each workload whose only pod moves.
func harmsIn(forecast Forecast) (lines []string) {
	for _, workloads := range forecast.Steps {
		for _, w := range workloads {
			earlier := len(lines)
			for kind, why := range map[string]string{"outage": w.Outage, "stranded": w.Stranded, "data": w.DataLoss, "blocked": w.Blocked} {
				if why != "" {
					lines = append(lines, fmt.Sprintf("%s %s: %s", w.Object.Name, kind, why))
				}
			}
			if len(lines) == earlier && w.Ready > 0 && w.ReadyAtWorst == 0 {
				lines = append(lines, w.Object.Name+" restart")
			}
		}
	}
	for _, uncertainty := range forecast.Uncertainties {
		lines = append(lines, "uncertain: "+uncertainty)
	}
	slices.Sort(lines)
	return lines
}

// A test lists its cluster, and a pattern for each harm. No other harm may be forecast.
type test struct {
	cluster []fmt.Stringer
	steps   steps
	want    []string
}

type text string

func (t text) String() string { return string(t) }

func of(objects ...fmt.Stringer) []fmt.Stringer { return objects }

func run(t *testing.T, tests map[string]test) {
	for name, c := range tests {
		t.Run(name, func(t *testing.T) {
			var objects []string
			for _, object := range c.cluster {
				objects = append(objects, object.String())
			}
			s := read(t, objects...)
			got := harmsIn(Assess(s, c.steps(s)...))
			unexpected := slices.Clone(got)
			for _, pattern := range c.want {
				matches := regexp.MustCompile("^" + pattern).MatchString
				if !slices.ContainsFunc(got, matches) {
					t.Errorf("nothing matches %q in:\n%s", pattern, strings.Join(got, "\n"))
				}
				unexpected = slices.DeleteFunc(unexpected, matches)
			}
			if len(unexpected) > 0 {
				t.Errorf("unexpected:\n%s", strings.Join(unexpected, "\n"))
			}
		})
	}
}

var (
	two      = text(hosts("a", "b"))
	three    = text(hosts("a", "b", "c"))
	atLeast1 = text(budgetOf("web", "minAvailable: 1"))
)

func TestOrdinaryJobsNeedNoConsent(t *testing.T) {
	jobs := map[string]steps{
		"upgrade": inTurn(upgrade("a"), upgrade("b"), upgrade("c")), "roll": roll(3, "a", "b", "c"), "remove": remove("a"),
	}
	for name, objects := range map[string][]fmt.Stringer{
		"one on each":      {app{on: "a b"}},
		"both on one node": {app{on: "a a"}},
		"a budget":         {app{on: "a a"}, atLeast1},
		"half may go":      {app{on: "a b"}, text(budgetOf("web", "maxUnavailable: 50%"))},
		"anti-affinity":    {app{on: "a b", pod: apart}, atLeast1},
		"a host port":      {app{on: "a b", container: "ports: [{containerPort: 80, hostPort: 80}]"}},
		"a StatefulSet":    {app{kind: "StatefulSet", on: "a b"}, atLeast1},
		"one is starting":  {app{on: "a b~"}, atLeast1},
		"an unknown image": {app{on: "a b", image: "shop:1"}},
		"a DaemonSet and a CronJob": {
			app{kind: "DaemonSet", on: "a b c", pod: "volumes: [{name: cache, emptyDir: {}}]"},
			app{kind: "CronJob", name: "nightly", image: "job:1"},
		},
	} {
		for job, steps := range jobs {
			run(t, map[string]test{name + "/" + job: {append(objects, three), steps, nil}})
		}
	}
}

func TestANodeUnderPressureTakesNoPods(t *testing.T) {
	for _, key := range []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodeNetworkUnavailable} {
		a, b := host{name: "a"}, host{name: "b", spec: "taints: [{key: " + key + ", effect: NoSchedule}]"}
		run(t, map[string]test{
			key + "/removal":    {of(a, b, app{on: "a a"}), remove("a"), []string{"web outage", "web stranded: the node b, .*" + key}},
			key + "/upgrade":    {of(a, b, app{on: "a"}), upgrade("a"), []string{"web outage: .*" + key}},
			key + "/third node": {of(a, b, host{name: "c"}, app{on: "a a"}), remove("a"), nil},
			key + "/tolerated":  {of(a, b, app{on: "a a", pod: "tolerations: [{key: " + key + ", operator: Exists}]"}), remove("a"), nil},
			key + "/no pod now": {of(a, b, app{kind: "CronJob"}), remove("a"), nil},
		})
	}
}

func TestAnEvictionThatFailsAJob(t *testing.T) {
	job := func(on, spec string) app { return app{kind: "Job", on: on, spec: spec} }
	policy := func(action string) string {
		return "podFailurePolicy: {rules: [{action: " + action + ", onPodConditions: [{type: DisruptionTarget}]}]}"
	}
	const failedTwice = text("kind: Job\nmetadata: {name: web, namespace: shop}\nstatus: {failed: 2}")
	fails, restarts := []string{"web stranded: .*no more retries"}, []string{"web restart"}
	run(t, map[string]test{
		"no retry":               {of(two, job("a", "backoffLimit: 0")), upgrade("a"), fails},
		"on another node":        {of(two, job("b", "backoffLimit: 0")), upgrade("a"), nil},
		"one retry":              {of(two, job("a", "backoffLimit: 1")), upgrade("a"), restarts},
		"one retry for two pods": {of(two, job("a a", "backoffLimit: 1")), upgrade("a"), fails},
		"one retry, moved twice": {of(two, job("a", "backoffLimit: 1")), inTurn(upgrade("a"), upgrade("b")), append(restarts, fails...)},
		"retries used up":        {of(two, job("a", "backoffLimit: 2"), failedTwice), upgrade("a"), fails},
		"no retry for an index":  {of(two, job("a", "backoffLimitPerIndex: 0")), upgrade("a"), fails},
		"evictions are ignored":  {of(two, job("a", "backoffLimit: 0, "+policy("Ignore"))), upgrade("a"), restarts},
		"an eviction fails it":   {of(two, job("a", policy("FailJob"))), upgrade("a"), fails},
	})
}

func TestOutages(t *testing.T) {
	run(t, map[string]test{
		"one replica moves": {of(two, app{on: "a"}), upgrade("a"), []string{"web restart"}},
		"one replica with a budget moves": {
			of(two, app{on: "a"}, text(budgetOf("web", "maxUnavailable: 1"))), upgrade("a"),
			[]string{"web outage: .*PodDisruptionBudget"},
		},
		"one replica has nowhere to go": {of(host{name: "a"}, app{on: "a"}), upgrade("a"), []string{"web outage: .*no other Windows node"}},
		"both nodes at once":            {of(two, app{on: "a b"}), upgrade("a", "b"), []string{"web outage"}},
		"the other replica crashes":     {of(two, app{on: "a b!"}), upgrade("a"), []string{"web outage: .*only ready one of its 2"}},
		"it is down already":            {of(two, app{on: "a! a!"}), upgrade("a", "b"), nil},
		"a Job is only restarted":       {of(two, app{kind: "Job", on: "a b"}), upgrade("a", "b"), []string{"web restart"}},
		"it tolerates the cordon": {
			of(two, app{on: "a a", pod: "tolerations: [{operator: Exists}]"}), remove("a"),
			[]string{"web outage: .*cordon"},
		},
		"the other node is down": {of(host{name: "a"}, host{name: "b", down: true}, app{on: "a a"}), upgrade("a"), []string{"web outage"}},
		"the other node is Linux": {
			of(host{name: "a"}, host{name: "b", os: "linux"}, app{on: "a a", selector: "kubernetes.io/hostname: a"}),
			upgrade("a"), []string{"web outage: .*no other Windows"},
		},
		"a spread waits for the cordoned node": {of(two, app{on: "a b", pod: spread}), inTurn(upgrade("a"), upgrade("b")), nil},
		"a killed upgrade left a pod pending": {
			of(host{name: "a", spec: "unschedulable: true"}, host{name: "b"},
				app{on: "- b", pod: apart}, atLeast1), inTurn(upgrade("a"), upgrade("b")), nil,
		},
		"a StatefulSet waits for its first pod": {
			of(two, app{kind: "StatefulSet", on: "b! a"}), remove("a"),
			[]string{"web outage", "web stranded: a StatefulSet creates web-1 only once web-0"},
		},
	})
}

func TestBudgetsThatCanNeverBeMet(t *testing.T) {
	failed := budgetOf("web", "maxUnavailable: 1") +
		"\nstatus: {conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: no scale}]}"
	run(t, map[string]test{
		"all must stay": {
			of(two, app{on: "a b"}, text(budgetOf("web", "maxUnavailable: 0"))), upgrade("a"),
			[]string{"web blocked: .*needs 2 ready pods"},
		},
		"51% rounds up": {of(two, app{on: "a b"}, text(budgetOf("web", "minAvailable: 51%"))), upgrade("a"), []string{"web blocked"}},
		"two budgets": {
			of(two, app{on: "a b"}, atLeast1, text(budgetOf("other", "minAvailable: 1"))), upgrade("a"), []string{"web blocked: both"},
		},
		"it has no status": {of(two, app{on: "a b"}, text(failed)), upgrade("a"), []string{"web blocked: .*no scale"}},
		"no node is left":  {of(two, app{on: "a b"}, atLeast1), remove("a", "b"), []string{"web blocked", "web outage", "web stranded"}},
		"none is ready":    {of(two, app{on: "a! b!"}, atLeast1), upgrade("a"), []string{"web blocked: .*not ready too"}},
		"enough are ready": {of(two, app{on: "a! b"}, atLeast1), upgrade("a"), nil},
		"AlwaysAllow": {
			of(two, app{on: "a! b!"}, text(budgetOf("web", "minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow"))), upgrade("a"), nil,
		},
	})
}

func TestStranding(t *testing.T) {
	old, next := host{name: "a", build: 17763, labels: "pool: old"}, host{name: "b", build: 26100}
	hostPath := app{on: "a b", pod: "volumes: [{name: data, hostPath: {path: 'C:\\data'}}]", container: "volumeMounts: [{name: data}]"}
	readOnly := hostPath
	readOnly.container = "volumeMounts: [{name: data, readOnly: true}]"
	const hostname, zone = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
	inZone := host{name: "a", labels: zone + ": z1, team: shop"}
	ephemeral := text(strings.Replace(volumeOn(hostname, "a"), "name: data", "name: web-0-tmp", 1))
	run(t, map[string]test{
		"a local volume": {
			of(two, app{on: "a", pod: usesClaim}, text(volumeOn(hostname, "a"))), remove("a"),
			[]string{"web outage", "web stranded: .*PersistentVolume disk"},
		},
		"a local volume, upgraded": {
			of(two, app{on: "a", pod: usesClaim}, text(volumeOn(hostname, "a"))), upgrade("a"), []string{"web outage: .*disk"},
		},
		"a local volume, with the last node": {
			of(host{name: "a"}, app{on: "a", pod: usesClaim}, text(volumeOn(hostname, "a"))), remove("a"),
			[]string{"web outage", "web stranded: no other Windows node", "data stranded: .*PersistentVolume disk"},
		},
		"an ephemeral local volume": {of(two, app{on: "a b", pod: "volumes: [{name: tmp, ephemeral: {}}]"}, ephemeral), remove("a"), nil},
		"a volume that no pod uses": {of(two, text(volumeOn(hostname, "a"))), remove("a"), []string{"data stranded: no node but a"}},
		"a volume of the zone": {
			of(inZone, app{on: "a", pod: usesClaim}, text(volumeOn(zone, "z1"))), roll(1, "a"), []string{"web restart"},
		},
		"a hostPath":               {of(two, hostPath), remove("a"), []string{`web stranded: .*C:\\data stays on a`}},
		"a hostPath that it reads": {of(two, readOnly), remove("a"), nil},
		"an emptyDir": {
			of(two, app{on: "a b", pod: "volumes: [{name: cache, emptyDir: {}}]"}), upgrade("a"), []string{"web data: .*cache"},
		},
		"a bare pod":               {of(two, app{kind: "Pod", on: "a"}), upgrade("a"), []string{"web-0 stranded: no controller"}},
		"anti-affinity":            {of(two, app{on: "a b", pod: apart}), remove("a"), []string{"web stranded: pod anti-affinity"}},
		"a spread, once a is gone": {of(two, app{on: "a b", pod: spread}), remove("a"), nil},
		"no room": {
			of(two, app{on: "a b b", container: oneProcessor}), remove("a"),
			[]string{"web stranded: no other node has 1 of cpu free"},
		},
		"room for one of two": {
			of(two, app{on: "a b", container: oneProcessor}, app{name: "api", on: "a", container: oneProcessor}), remove("a"),
			[]string{"web stranded", "api stranded: .*resources for both"},
		},
		"a roll to fewer nodes": {of(two, app{on: "a a b", container: oneProcessor}), roll(1, "a", "b"), []string{"web stranded: .*cpu"}},
		"a roll loses a label": {
			of(inZone, app{kind: "CronJob", selector: "team: shop"}), roll(1, "a"),
			[]string{"web stranded: its nodeSelector asks for team=shop"},
		},
		"an image that 2025 runs": {of(old, next, app{}), remove("a"), nil},
		"an image of 2019":        {of(old, next, app{image: "app:ltsc2019"}), remove("a"), []string{"web stranded: .*suggests Server 2019"}},
		"an image that ran only on 2019": {
			of(old, next, app{on: "a a", image: "app:1"}), remove("a"),
			[]string{"web outage", "web stranded: .*nothing shows that app:1 is built for both"},
		},
		"an image whose tag tells nothing": {
			of(old, next, app{image: "app:1"}), remove("a"), []string{"uncertain: dormer cannot tell whether app:1"},
		},
		"a DaemonSet goes with its nodes": {of(old, app{kind: "DaemonSet", on: "a"}), remove("a"), nil},
		"what never fitted":               {of(old, next, app{selector: "team: none"}), remove("a"), nil},
		"the last Linux node": {
			of(host{name: "a", os: "linux"}, next, app{image: "nginx", selector: "kubernetes.io/os: linux"}),
			remove("a"), []string{"web stranded: no other Linux node"},
		},
		"another taint": {
			of(old, host{name: "b", spec: "taints: [{key: new, effect: NoSchedule}]"},
				app{}), remove("a"), []string{"web stranded: .*taint new:NoSchedule"},
		},
		"a cordoned node does not count": {
			of(old, host{name: "b", spec: "unschedulable: true"}, app{}), remove("a"),
			[]string{"web stranded: no other Windows"},
		},
		"a pool with no node now": {
			of(next, app{kind: "CronJob", selector: "dormer.dev/pool: old"}), only(EmptyPool{Before: &config.Pool{Name: "old", Windows: 2022}}),
			[]string{"web stranded: its nodeSelector asks for dormer.dev/pool=old"},
		},
		"its class is deleted": {
			of(two, text(class), app{on: "a b", pod: usesClass}), only(DeleteClass("windows-2022")),
			[]string{"web stranded: its RuntimeClass"},
		},
	})
}

func TestNewTaintsAndLabels(t *testing.T) {
	tolerant := only(SetClass{placement.RuntimeClass(2022, []corev1.Taint{noExecute})})
	unlabel := relabel(func(node *corev1.Node) { delete(node.Labels, "team") }, "a")
	team := host{name: "a", labels: "team: shop"}
	run(t, map[string]test{
		"NoExecute, and the class tolerates it": {
			of(two, text(class), app{on: "a b", pod: usesClass}, atLeast1), inTurn(tolerant, taint(noExecute, "a", "b")),
			nil,
		},
		"the same on one node": {
			of(host{name: "a"}, text(class), app{on: "a a", pod: usesClass}), inTurn(tolerant, taint(noExecute, "a")),
			nil,
		},
		"NoExecute, and nothing tolerates it": {
			of(two, app{on: "a a b b"}, text(budgetOf("web", "minAvailable: 3"))),
			taint(noExecute, "a", "b"), []string{"web outage: .*needs 3", "web stranded: .*tier:NoExecute"},
		},
		"it is tolerated": {of(two, app{on: "a b", pod: "tolerations: [{key: tier, operator: Exists}]"}), taint(noExecute, "a", "b"), nil},
		"it is tolerated for a bit": {
			of(two, app{on: "a b", pod: "tolerations: [{key: tier, operator: Exists, tolerationSeconds: 60}]"}), taint(noExecute, "a", "b"),
			[]string{"web outage", "web stranded"},
		},
		"a DaemonSet is evicted":   {of(two, app{kind: "DaemonSet", on: "a b"}), taint(noExecute, "a"), []string{"web stranded"}},
		"NoSchedule":               {of(two, app{on: "a b"}), taint(noSchedule, "a", "b"), []string{"web stranded: .*tier:NoSchedule"}},
		"NoSchedule on one of two": {of(two, app{on: "a b"}), taint(noSchedule, "a"), nil},
		"another's taint kept it off already": {
			of(host{name: "a", labels: "team: shop", spec: "taints: [{key: theirs, effect: NoSchedule}]"}, app{on: "a a"}), unlabel, nil,
		},
		"a label goes": {of(team, app{on: "a a", selector: "team: shop"}), unlabel, []string{"web stranded: .*team=shop"}},
		"a DaemonSet's label goes": {
			of(team, app{kind: "DaemonSet", on: "a", selector: "team: shop"}), unlabel, []string{"web outage", "web stranded"},
		},
	})
}

func TestRestartsOfDaemonSets(t *testing.T) {
	ref := cluster.DaemonSets.Named("shop", "web")
	restart := only(Restart{DaemonSet: ref})
	paced := func(on, strategy string) app {
		return app{kind: "DaemonSet", on: on, spec: "updateStrategy: {" + strategy + "}"}
	}
	atLeast2 := text(budgetOf("web", "minAvailable: 2"))
	run(t, map[string]test{
		"one at a time": {of(three, paced("a b c", ""), atLeast2), restart, nil},
		"all at once":   {of(three, paced("a b c", "rollingUpdate: {maxUnavailable: 100%}")), restart, []string{"web outage: .*3 pods at once"}},
		"more than its budget": {
			of(three, paced("a b c", "rollingUpdate: {maxUnavailable: 34%}"), atLeast2), restart,
			[]string{"web outage: .*and 1 would be left"},
		},
		"a surge":            {of(three, paced("a b c", "rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}"), atLeast2), restart, nil},
		"OnDelete":           {of(three, paced("a", "type: OnDelete")), restart, nil},
		"its only pod":       {of(three, paced("a", "")), restart, []string{"web restart"}},
		"one crashes anyway": {of(three, paced("a b!", "")), restart, nil},
		"together":           {of(three, paced("a b", "type: OnDelete")), only(Restart{DaemonSet: ref, Together: true}), []string{"web outage"}},
		"others depend on it": {
			of(three, paced("a b", "")), only(Restart{DaemonSet: ref, Interrupts: "traffic stops"}),
			[]string{"web outage: traffic stops"},
		},
		"a taint came after its pod": {
			of(host{name: "a", spec: "taints: [{key: new, effect: NoSchedule}]"}, text(hosts("b", "c")), paced("a b c", "")),
			restart, []string{"web stranded: its pod on a"},
		},
	})
}

func TestWhatCannotBeReadIsNotTakenForHarmless(t *testing.T) {
	s := read(t, two.String(), app{on: "a b"}.String(),
		"kind: RecordedAPIServer\nforbidden: [poddisruptionbudgets, persistentvolumes, cronjobs]")
	if got := Assess(s, []Operation{Cordon{"a"}}).Unread; got != nil {
		t.Errorf("a cordon depends on %v", got)
	}
	forecast := Assess(s, remove("a")(s)...)
	if want := []cluster.Kind{snapshot.DisruptionBudgets, cluster.PersistentVolumes}; !slices.Equal(forecast.Unread, want) {
		t.Errorf("a removal depends on %v, want %v", forecast.Unread, want)
	}
	if !strings.Contains(fmt.Sprint(forecast.Uncertainties), "cronjobs") {
		t.Errorf("the uncertainties are %q", forecast.Uncertainties)
	}
}

func TestAnOutageIsForecastWhereverThePodMayHaveGone(t *testing.T) {
	single := read(t, three.String(), app{on: "a"}.String(), budgetOf("web", "maxUnavailable: 1"))
	tolerant := read(t, three.String(), app{on: "a b", pod: "tolerations: [{operator: Exists}]"}.String())
	for name, c := range map[string]struct {
		s     *snapshot.Snapshot
		steps steps
		want  []int
	}{
		"upgrades":                {single, inTurn(upgrade("a"), upgrade("b"), upgrade("c")), []int{0, 1, 2}},
		"the other way":           {single, inTurn(upgrade("a"), upgrade("c"), upgrade("b")), []int{0, 1, 2}},
		"taints":                  {single, taint(noExecute, "a", "c", "b"), []int{0, 1, 2}},
		"cordoned first":          {single, remove("a", "b"), []int{1}},
		"it tolerates the cordon": {tolerant, remove("a", "b", "c"), []int{2, 3}},
	} {
		var got []int
		for i, workloads := range Assess(c.s, c.steps(c.s)...).Steps {
			if slices.ContainsFunc(workloads, func(w Workload) bool { return w.Outage != "" }) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the steps with an outage are %v, want %v", name, got, c.want)
		}
	}
}
