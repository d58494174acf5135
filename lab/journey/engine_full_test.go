//go:build full

package journey

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
)

func TestSavedPlan(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.addAgent("agent")
	w.as(controlplane.Reader).dormer(0, "plan --out change.plan")
	saved := w.read("change.plan")
	equal(w, "the plan holds a secret", strings.Contains(saved, "PRIVATE KEY") || bootstrapToken.MatchString(saved), false)
	w.must(os.Remove(filepath.Join(w.home, "dormer.yaml")))
	const apply = applyAll + " --plan change.plan"

	w.addAgent("newcomer")
	w.writesNothing(func() { w.dormer(2, apply).failsWith("step pin/kube-system/newcomer is new") })
	w.kubectl("", "-n kube-system delete daemonset newcomer")

	w.write("other.plan", strings.Replace(saved, `"clusterID": "`, `"clusterID": "other-`, 1))
	w.write("older.plan", strings.ReplaceAll(saved, `"kubernetes": "`+w.Version, `"kubernetes": "v1.33.0`))
	w.writesNothing(func() {
		w.dormer(2, applyAll+" --plan other.plan").failsWith("is for the cluster other-")
		w.dormer(2, applyAll+" --plan older.plan").failsWith("kubernetes was v1.33.0")
		w.dormer(2, "apply --yes --plan change.plan").failsWith("--allow-outage")
	})

	// Other pods and a changed status do not count as a change.
	w.kubectl("", "-n kube-system scale deployment coredns --replicas=1")
	w.kubectl("", "-n kube-system delete pods -l app=agent")
	w.settle()
	outcome := decode[struct {
		Results      []struct{ ID, Status string }
		Verification struct{ Passed bool }
	}](w.dormer(0, apply+" -o json"))
	equal(w, "last result", outcome.Results[len(outcome.Results)-1], struct{ ID, Status string }{"verify", "done"})
	equal(w, "verified", outcome.Verification.Passed, true)
	w.writesNothing(func() { w.dormer(2, apply).failsWith("no longer needed") })
}

func TestOneRunAtATime(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.configure("hosts: [win-1]", "")
	w.Registry.BlockPulls()
	stuck := func() *run {
		r := w.begin(applyAll)
		w.awaitOutputPhrase(r, "join/win-1: waiting for win-1")
		return r
	}
	first := stuck()
	w.dormer(2, applyAll).failsWith("another dormer is running")
	w.kubectl("", "-n kube-system delete lease dormer-lock")
	first.ends(2).failsWith("lock Lease kube-system/dormer-lock was lost")

	killed := stuck()
	w.must(killed.cmd.Process.Kill())
	killed.ends(-1)
	// This run waits for the killed run's lock. The cluster changes meanwhile, so its plan is no longer the one that it showed.
	change := sync.OnceFunc(func() { w.kubectl("", "delete runtimeclass windows-2022") })
	w.through(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/leases/dormer-lock") {
			change()
		}
		api.ServeHTTP(w, r)
	}).dormer(2, "remove --all --yes").says("to expire").failsWith("plan is out of date", "RuntimeClass windows-2022")
	w.dormer(0, removeAll)
}

func TestExportedManifestsDoTheSameJob(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.addAgent("agent")
	w.writesNothing(func() {
		w.as(controlplane.Reader).dormer(0, "export manifests --out out").says("5 objects and 2 patch files")
		w.dormer(0, "export manifests --out out").omits("Deleted")
	})
	t.Log(w.read("out/README.md"))
	folder := filepath.Join(w.home, "out")
	for line := range strings.Lines(w.read("out/README.md")) {
		if command, found := strings.CutPrefix(line, "    kubectl "); found {
			w.kubectl("", strings.NewReplacer("patches/", folder+"/patches/", "-k .", "-k "+folder).Replace(command))
		}
	}
	w.kubectl("", "-n kube-flannel delete pods -l app=flannel")
	w.awaitOutput(reportedVNIs, `{"VNI":4096} {"VNI":4096}`)
	w.settle()
	equal(w, "steps", w.steps(""), []string{"prepare/win-1 adds", "join/win-1 adds", "verify adds"})
	w.dormer(0, "apply --yes").says("All 21 checks pass")
}
