package journey

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/crds"
)

type finding struct {
	Rule, Severity, Message, Fix string
	Now                          bool
	Object                       struct{ Kind, Namespace, Name string }
	Evidence                     []string
}

type answer struct {
	Findings []finding
	Skipped  []struct{ Rule, Reason string }
	Causes   []struct{ Rule, Verdict, Next string }
	Denied   []string
}

// errors lists them as "rule name", in order.
func (a answer) errors() []string {
	var found []string
	for _, f := range a.Findings {
		if f.Severity == "error" {
			found = append(found, f.Rule+" "+f.Object.Name)
		}
	}
	return found
}

// withoutEvidence returns the parts of the result that must be the same for a bundle and for the live cluster.
func (a answer) withoutEvidence() answer {
	a.Findings = slices.Clone(a.Findings)
	for i := range a.Findings {
		a.Findings[i].Evidence = nil
	}
	return a
}

func (w *world) check(flags string) answer {
	w.t.Helper()
	return decode[answer](w.dormer(0, "check -o json --fail-on never "+flags))
}

// awaitErrors waits until a live check has exactly these errors, in this order.
func (w *world) awaitErrors(want ...string) (output answer) {
	w.t.Helper()
	w.eventually(func() string {
		output = w.check("")
		if !slices.Equal(output.errors(), want) {
			return fmt.Sprintf("want the errors %q, got %+v", want, output.Findings)
		}
		return ""
	})
	return output
}

// paste runs the command that a fix starts with, as a user would.
func (w *world) paste(fix string) {
	w.t.Helper()
	command, _, _ := strings.Cut(strings.TrimPrefix(fix, "kubectl "), "\n")
	w.kubectl("", strings.ReplaceAll(command, "'", ""))
}

const secret = "hunter2-do-not-leak"

// shop is a Deployment in the namespace shop, with a secret wherever people put one.
func shop(name, image, more string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: shop, annotations: {note: %[4]s}}
spec:
  replicas: 3
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {checksum: %[4]s}}
    spec:
      %[3]s
      containers:
        - name: app
          image: registry.example.com/%[2]s
          command: [app, --password, %[4]s]
          args: ["--url=https://user:%[4]s@db"]
          env: [{name: PASSWORD, value: %[4]s}]
          readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: %[4]s}]}}
`, name, image, more, secret)
}

func TestCheckFromBeforeToAfter(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.addAgent("agent")

	w.part("before there is a Windows node", func(w *world) {
		w.writesNothing(func() {
			t.Log(w.dormer(1, "check").says("DaemonSet kube-system/agent",
				"warning: flannel-wrong-vni", "Windows Server 2022 with the taint os=windows:NoSchedule"))
		})
		w.paste(w.awaitErrors("may-land-on-windows agent").Findings[0].Fix)
		w.dormer(0, "check")
		w.dormer(1, "check --fail-on warning")
	})
	w.part("a healthy cluster", func(w *world) {
		w.dormer(0, applyAll)
		t.Log(w.dormer(0, "check --fail-on info").says("No findings").omits("is checked against", "does not show"))
	})

	w.kubectl("", "create namespace shop")
	w.kubectl("", "-n shop create secret generic db --from-literal=password="+secret)
	w.kubectl("", "-n shop create configmap settings --from-literal=password="+secret)
	w.part("one cause is one finding, and what is broken now comes first", func(w *world) {
		w.kubectl(shop("old", "old:windows-ltsc2019", "runtimeClassName: windows-2022")+shop("barred",
			"barred:windows-ltsc2022", "nodeSelector: {kubernetes.io/os: windows}")+
			shop("web", "web:1", "nodeSelector: {kubernetes.io/os: linux}"), "apply -f -")
		w.kubectl("", "-n shop create cronjob nightly --schedule=@yearly --image=registry.example.com/report:1")
		w.kubectl("",
			`-n shop patch cronjob nightly -p {"spec":{"jobTemplate":{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}}}`)
		w.kubectl("", "-n kube-system delete daemonset dormer-kube-proxy-windows --cascade=foreground")
		w.eventually(func() string {
			output := w.awaitErrors("image-build-mismatch old", "locked-out-of-windows barred",
				"no-windows-kube-proxy dormer-kube-proxy-windows", "may-land-on-windows nightly")
			if len(output.Findings[0].Evidence) != 3 || len(output.Findings[1].Evidence) != 3 {
				return fmt.Sprintf("want three pods as evidence of each: %+v", output.Findings)
			}
			return ""
		})
		t.Log(w.dormer(1, "check").says("no match for platform"))
		equal(w, "errors for another namespace", w.check("-n default").errors(), []string{"no-windows-kube-proxy dormer-kube-proxy-windows"})
		w.dormer(2, "check -n shpo").failsWith(`no namespace "shpo"`)
	})
	w.part("on call", func(w *world) {
		pod := strings.TrimSpace(w.kubectl("", "-n shop get pods -l app=old -o jsonpath={.items[0].metadata.name}"))
		verdicts := func(flags string, rules ...string) (got []string) {
			causes := w.check(flags).Causes
			for _, rule := range rules {
				for _, cause := range causes {
					if cause.Rule == rule && cause.Next != "" {
						got = append(got, cause.Verdict)
					}
				}
			}
			return got
		}
		equal(w, "causes of no DNS",
			verdicts("--symptom dns --pod shop/"+pod, "no-windows-kube-proxy", "flannel-wrong-vni", "traffic-dropped", "eks-role-not-windows"),
			[]string{"found", "ruled-out", "not-visible"})
		equal(w, "causes of that pod's wait",
			verdicts("--symptom pending --pod "+pod, "image-build-mismatch", "locked-out-of-windows"), []string{"found", "ruled-out"})
		equal(w, "an ignored cause", verdicts("--symptom dns --ignore no-windows-kube-proxy", "no-windows-kube-proxy"), []string{"found"})
		t.Log(w.dormer(1, "check --symptom dns --node win-1").says("Found", "Not visible", "Ruled out", "next: dormer verify"))
		w.dormer(0, "check --symptom not-ready --node win-9").says("win-9 has not registered")
		w.dormer(2, "check --symptom dns --pod nobody").failsWith(`no pod "nobody"`)

		var suites junit.Testsuites
		r := w.dormer(1, "verify -o junit")
		w.must(xml.Unmarshal([]byte(r.says(`type="no-windows-kube-proxy"`).stdout.String()), &suites))
		equal(w, "JUnit's tests and failures", []int{suites.Tests, suites.Failures}, []int{21, 4})
		w.wantNoProbes()
	})
	w.part("a bundle says the same, and contains no secret", func(w *world) {
		live := w.check("")
		w.writesNothing(func() { w.dormer(0, "bundle --out cluster.json.gz").says("3 nodes") })
		w.dormer(2, "bundle --out cluster.json.gz").failsWith("exists")
		w.dormer(0, "bundle --out -").says("flannel").omits(secret, `"Secret"`, "certificate-authority")
		offline := *w
		offline.kubeconfig = filepath.Join(w.home, "none")
		equal(w, "the bundle's answer", offline.check("cluster.json.gz").withoutEvidence(), live.withoutEvidence())
		w.dormer(0, "bundle --include-messages --out whole.json").says("can include passwords")
		equal(w, "the answer with whole messages", offline.check("whole.json"), live)
	})
	w.part("dumps say the same", func(w *world) {
		live := w.check("").errors()
		const kinds = "get nodes,namespaces,runtimeclasses,daemonsets,deployments,replicasets,cronjobs,pods,events,configmaps -A -o "
		w.write("dump.yaml", w.kubectl("", kinds+"yaml"))
		w.write("dump.json", w.kubectl("", kinds+"json"))
		for _, file := range []string{"dump.yaml", "dump.json"} {
			equal(w, "errors in "+file, w.check(file).errors(), live)
		}
		// The dump has no CronJobs and no RuntimeClasses.
		w.write("info.txt", w.kubectl("", "cluster-info dump -A"))
		w.kubectl("", "cluster-info dump -A --output-directory "+filepath.Join(w.home, "info"))
		for _, file := range []string{"info.txt", "info"} {
			equal(w, "errors in "+file, w.check(file).errors(), live[:3])
		}
	})
	w.part("files on top of the cluster", func(w *world) {
		w.write("barred.yaml", shop("barred", "barred:windows-ltsc2022", "runtimeClassName: windows-2025"))
		equal(w, "errors in the file alone", w.check("barred.yaml").errors(), nil)
		w.dormer(0, "check barred.yaml -n shpo --node win-9").says("no workload in the namespace shpo", "no node win-9")
		equal(w, "the cluster lacks its class", slices.Contains(w.check("--live barred.yaml").errors(), "runtime-class-missing barred"), true)
	})
	w.part("partial permissions", func(w *world) {
		w.kubectl("", "-n shop create rolebinding guest --clusterrole=view --user=guest")
		guest := w.as(controlplane.Guest)
		r := guest.dormer(2, "check -n shop").says("list nodes", "The nodes could not be read", "Deployment shop/old")
		t.Log(r)
		r.omits("no-cluster-dns\n  Deployment", "there is none").failsWith("--allow-partial")
		output := guest.check("-n shop --allow-partial")
		equal(w, "skipped for want of nodes",
			slices.Contains(output.Skipped, struct{ Rule, Reason string }{"node-not-ready", "listing nodes is forbidden"}), true)
		guest.dormer(2, "bundle -n shop --out partial.json").failsWith("incomplete")
		equal(w, "the partial bundle's answer", guest.check("-n shop partial.json").withoutEvidence(), output.withoutEvidence())
	})
	w.part("the fixes work as they are printed", func(w *world) {
		for _, f := range w.check("").Findings {
			if f.Rule == "locked-out-of-windows" || f.Rule == "may-land-on-windows" {
				w.paste(f.Fix)
			}
		}
		w.kubectl("", "-n shop annotate deployment old dormer.dev/ignore=image-build-mismatch")
		w.dormer(0, "apply --yes --no-verify")
		w.awaitErrors()
		w.dormer(0, "check").says("(1 ignored)")
	})
	w.part("the gMSA example lacks only its webhook", func(w *world) {
		w.must(crds.Install(w.t.Context(), w.Client,
			crds.CRD{Group: "windows.k8s.io", Version: "v1", Kind: "GMSACredentialSpec", Plural: "gmsacredentialspecs"}))
		w.kubectl(string(try(os.ReadFile("../../examples/gmsa.yaml")).ok(w)), "apply -f -")
		w.awaitOutput("get deployment intranet -o jsonpath={.status.readyReplicas}", "1")
		w.kubectl("", "auth can-i use gmsacredentialspecs/intranet --as system:serviceaccount:default:intranet")
		w.awaitErrors("gmsa-not-installed gmsa-webhook")
	})
	files, err := os.ReadDir(w.home)
	w.must(err)
	equal(w, "a draft was left",
		slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), ".dormer") }), false)
}
