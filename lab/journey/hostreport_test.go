package journey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/winhost"
)

// nodeFindings lists a check's errors and warnings about nodes, as "RULE NODE".
func (w *world) nodeFindings(status int, flags string) []string {
	w.t.Helper()
	var found []string
	for _, f := range decode[struct {
		Findings []struct {
			Rule, Severity string
			Object         struct{ Kind, Name string }
		}
	}](w.dormer(status, "check -o json "+flags)).Findings {
		if f.Object.Kind == "Node" && f.Severity != "info" {
			found = append(found, f.Rule+" "+f.Object.Name)
		}
	}
	slices.Sort(found)
	return found
}

func TestWhatOnlyTheNodeShows(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	first, second := w.Hosts[0], w.Hosts[1]
	w.dormer(0, applyUnprobed)

	w.part("healthy hosts are read completely, and left as they are", func(w *world) {
		files, state := first.Files(), first.State()
		w.writesNothing(func() {
			w.t.Log(w.dormer(0, "check --hosts --fail-on warning").says("2 host reports").omits("not read", "could not be inspected"))
		})
		equal(w, "files", first.Files(), files)
		equal(w, "the machine", first.State(), state)
	})
	w.part("a login that is not an administrator's sees nothing", func(w *world) {
		first.Change(func(s *winhost.State) { s.Elevated = false })
		w.dormer(2, "check --hosts --node win-1").says("not elevated").failsWith("win-1 could not be read")
		first.Change(func(s *winhost.State) { s.Elevated = true })
	})
	w.part("a host that does not answer is not seen", func(w *world) {
		second.Change(func(s *winhost.State) { s.Offline = true })
		w.dormer(2, "check --hosts").says("host-not-seen", "cannot reach "+second.Address, "1 host report").failsWith("win-2 could not be read")
		w.dormer(0, "check --hosts --node win-1").omits("win-2 could not")
	})

	const secret = "hunter2-hunter2"
	faults := []string{"hns-stale-policies win-2", "host-disk-low win-2", "host-firewall-closed win-2"}
	log := second.Path(`C:\var\log\pods\kube-system_kube-proxy-x_1\kube-proxy\0.log`)
	w.must(os.MkdirAll(filepath.Dir(log), 0o755))
	w.must(os.WriteFile(log, []byte("I0101 all is well\nE0101 proxier.go:1] hnsCall failed in Win32: Élément not found password="+
		secret+"\nE0101 start failed: &Container{Env:[]EnvVar{EnvVar{Name:DB,Value:"+secret+"}}}\n"), 0o600))
	second.Change(func(s *winhost.State) {
		s.FreeGB, s.PoliciesLost = 9, true
		s.Rules = slices.DeleteFunc(s.Rules, func(r winhost.Rule) bool { return r.LocalPort == 4789 })
		for i := range s.Processes {
			s.Processes[i].Started = time.Now().Add(-10 * time.Minute)
		}
	})

	w.part("a pod reads it, after a question, and is cleaned up", func(w *world) {
		w.writesNothing(func() {
			w.dormer(2, "bundle --host-pod --out pods.json").says("as SYSTEM, on win-1 and win-2").failsWith("--yes")
		})
		w.dormer(0, "bundle --hosts --host-pod --yes --out pods.json").says("as SYSTEM, on win-2.", "2 host reports")
		equal(w, "findings", w.nodeFindings(1, "pods.json"), faults)
		equal(w, "the bundle holds the secret", strings.Contains(w.read("pods.json"), secret), false)
		w.awaitOutput("get namespaces,pods -A -o name -l app.kubernetes.io/managed-by=dormer", "")
	})
	w.part("so does the script by hand", func(w *world) {
		w.dormer(0, "export diagnose-script")
		if output, err := w.console(second, "dormer-diagnose.ps1", ""); err != nil || !strings.Contains(output, "dormer-host-win-2.json") {
			w.t.Fatal(err, output)
		}
		report, err := os.ReadFile(second.Path(`C:\Users\Administrator\dormer-host-win-2.json`))
		w.must(err)
		equal(w, "the report holds the error and the secret",
			[]bool{strings.Contains(string(report), "hnsCall failed"), strings.Contains(string(report), secret)}, []bool{true, false})
		w.write("win-2.json", string(report))
		equal(w, "findings", w.nodeFindings(1, "win-2.json"), faults)
		w.t.Log(w.dormer(1, "check --live win-2.json").says("no report from win-1"))
	})
	w.part("a kubelet that rejects its flags is named", func(w *world) {
		second.Change(func(s *winhost.State) { s.Offline = false })
		first.Change(func(s *winhost.State) { s.BrokenKubelet = w.Version })
		first.Reboot()
		w.t.Log(w.dormer(1, "check --hosts --symptom not-ready --node win-1").says("kubelet-rejects-configuration", "unknown flag").
			omits("The service kubelet"))
	})
}
