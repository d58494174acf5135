//go:build full

package journey

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

// flakyServer answers each request first with 429 and then with 500. A write is then stored, but its response is lost.
type flakyServer struct {
	mutex sync.Mutex
	tries map[string]int
	lost  []string
}

func (m *flakyServer) serve(w http.ResponseWriter, r *http.Request, api http.Handler) {
	request := r.Method + r.RequestURI
	if isStep(r) {
		request += bodyOf(r)
	}
	m.mutex.Lock()
	m.tries[request]++
	try := m.tries[request]
	if try == 3 && isStep(r) {
		m.lost = append(m.lost, nameOfWrite(r))
	}
	m.mutex.Unlock()
	switch {
	case try == 1:
		w.WriteHeader(http.StatusTooManyRequests)
	case try == 2:
		w.WriteHeader(http.StatusInternalServerError)
	case try == 3 && isStep(r):
		api.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		api.ServeHTTP(w, r)
	}
}

// expiring accepts only the latest token that it has issued, and only until the next write to an object with the given name.
type expiring struct {
	file, real, at string

	mutex  sync.Mutex
	issued int
}

// issue writes what the credential plugin prints.
func (e *expiring) issue() error {
	e.issued++
	return os.WriteFile(e.file, fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": "%d"}}`,
		clientauthentication.SchemeGroupVersion, e.issued), 0o600)
}

func (e *expiring) serve(w http.ResponseWriter, r *http.Request, api http.Handler) {
	e.mutex.Lock()
	if isStep(r) && e.at != "" && strings.HasSuffix(r.URL.Path, e.at) {
		e.at, _ = "", e.issue()
	}
	if r.Header.Get("Authorization") == fmt.Sprint("Bearer ", e.issued) {
		r.Header.Set("Authorization", "Bearer "+e.real)
	}
	e.mutex.Unlock()
	api.ServeHTTP(w, r)
}

// withExpiringToken gives a user whose token expires when dormer writes to an object. With renews, a plugin fetches the next.
func (w *world) withExpiringToken(at string, renews bool) *world {
	tokens := &expiring{file: filepath.Join(w.t.TempDir(), "credential"), at: at}
	user := w.through(tokens.serve)
	kubeconfig, err := clientcmd.LoadFromFile(user.kubeconfig)
	w.must(errors.Join(err, tokens.issue()))
	for _, login := range kubeconfig.AuthInfos {
		tokens.real, login.Token = login.Token, "1"
		if renews {
			*login = api.AuthInfo{Exec: &api.ExecConfig{
				APIVersion: clientauthentication.SchemeGroupVersion.String(), Command: "cat",
				Args: []string{tokens.file}, InteractiveMode: api.NeverExecInteractiveMode,
			}}
		}
	}
	w.must(clientcmd.WriteToFile(*kubeconfig, user.kubeconfig))
	return user
}

// once returns the same world, in which happen is called just before the first write whose path has that suffix.
func (w *world) once(path string, happen func()) *world {
	happen = sync.OnceFunc(happen)
	return w.through(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if isStep(r) && strings.HasSuffix(r.URL.Path, path) {
			happen()
		}
		api.ServeHTTP(w, r)
	})
}

// forbidEvictions gives an application a disruption budget that allows no eviction. It replaces any budget of that name.
func (w *world) forbidEvictions(app string) {
	w.t.Helper()
	w.kubectl("", "delete pdb --ignore-not-found "+app)
	w.kubectl("", fmt.Sprintf("create pdb %s --selector app=%[1]s --max-unavailable 0", app))
	w.awaitOutput("get pdb "+app+" -o jsonpath={.status.observedGeneration}", "1")
}

func TestFaultsInTheCluster(t *testing.T) {
	w := start(t, lab.Options{})
	w.addAgent("agent")
	before := w.steadyState()
	w.dormer(0, applyUnprobed)
	after := w.steadyState()
	part := func(name string, apply func(w *world)) {
		w.part(name, func(w *world) {
			w.dormer(0, removeUnprobed)
			w.wantState(before, "after the remove before")
			apply(w)
		})
	}
	const agent = "-n kube-system get daemonset agent -o jsonpath="

	part("three runs start at once", func(w *world) {
		written := try(w.Writes()).ok(w)
		for _, r := range []*run{w.begin(applyUnprobed), w.begin(applyUnprobed), w.begin(applyUnprobed)} {
			if r.cmd.Wait() != nil && !regexp.MustCompile("another dormer is running|plan is out of date").MatchString(r.ends(2).String()) {
				w.t.Fatal(r)
			}
		}
		w.wantState(after, "after them")
		equal(w, "writes to the RuntimeClass", strings.Count(strings.Join(try(w.Writes()).ok(w)[len(written):], "\n"), "/runtimeclasses/"), 1)
	})
	part("a token expires, and its plugin has another", func(w *world) {
		w.withExpiringToken("/kube-flannel-cfg", true).dormer(0, applyUnprobed)
		w.wantState(after, "after it")
	})
	part("a token expires for good", func(w *world) {
		w.withExpiringToken("/kube-flannel-cfg", false).dormer(2, applyUnprobed).failsWith("flannel/vni", "log in again")
		w.expireLock()
		w.dormer(0, applyUnprobed)
		w.wantState(after, "after the next apply")
	})
	part("someone changes another field first", func(w *world) {
		w.once("/daemonsets/agent", func() { w.kubectl("", "-n kube-system label daemonset agent team=a") }).dormer(0, applyUnprobed)
		w.awaitOutput(agent+"{.metadata.labels.team}{.spec.template.spec.nodeSelector}", `a{"kubernetes.io/os":"linux"}`)
		w.kubectl("", "-n kube-system label daemonset agent team-")
	})
	part("someone changes the same field first", func(w *world) {
		const theirs = `{"kubernetes.io/arch":"amd64"}`
		w.once("/daemonsets/agent", func() {
			w.kubectl("", `-n kube-system patch daemonset agent -p {"spec":{"template":{"spec":{"nodeSelector":`+theirs+`}}}}`)
		}).dormer(2, applyUnprobed).failsWith("someone changed spec.template.spec.nodeSelector", "dormer did not change it")
		const placement = agent + "{.spec.template.spec.nodeSelector}{.spec.template.spec.affinity..values}"
		w.awaitOutput(placement, theirs)
		w.dormer(0, applyUnprobed)
		w.awaitOutput(placement, theirs+`["linux"]`)
		w.dormer(0, removeUnprobed)
		w.awaitOutput(placement, theirs)
		w.awaitOutput("get configmaps -A -o name -l app.kubernetes.io/managed-by=dormer", "")
	})
}

func TestFaultsOnTheWay(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.addAgent("agent")
	host, before := w.Hosts[0], w.steadyState()
	var after state

	w.part("every request fails, and every write is stored twice", func(w *world) {
		server := &flakyServer{tries: map[string]int{}}
		user := w.through(server.serve)
		user.dormer(0, applyAll).says("All 21 checks pass")
		after = w.steadyState()
		w.writesNothing(func() { w.dormer(0, applyAll).says("Nothing to do") })
		user.dormer(0, removeUnprobed)
		w.wantState(before, "after remove")
		server.mutex.Lock()
		defer server.mutex.Unlock()
		w.wantWrites("replies lost", server.lost, slices.Concat(clusterWrites, hostWrites, probeWrites, hostRemovals, clusterRemovals)...)
	})
	w.part("SSH drops during a download, and stays away between two steps", func(w *world) {
		const waiting = "waiting for the host to answer again"
		reconnect := make(chan func(), 1)
		w.Mirror.Stalled.Lock()
		resume := sync.OnceFunc(w.Mirror.Stalled.Unlock)
		defer resume()
		r := w.once("/secrets", func() { reconnect <- host.Disconnect() }).begin(applyUnprobed + " --offline")
		w.awaitOutputPhrase(r, "downloading containerd")
		host.Disconnect()()
		resume()
		w.awaitOutputPhrase(r, "join/win-1: "+waiting)
		(<-reconnect)()
		r.ends(0)
		w.wantState(after, "after it")
	})
	w.part("a script that has outlived its connection is waited for", func(w *world) {
		w.dormer(0, "remove --host win-1 --yes")
		w.dormer(0, "export join-script --no-token")
		w.Mirror.Stalled.Lock()
		resume := sync.OnceFunc(w.Mirror.Stalled.Unlock)
		defer resume()
		earlier := w.beginAtConsole(host, "dormer-win.ps1", "-Action Prepare", "downloading containerd")
		r := w.begin(applyUnprobed + " --offline")
		w.awaitOutputPhrase(r, "waiting for an earlier run of the script")
		resume()
		if output, err := earlier.wait(); err != nil {
			w.t.Fatal(err, output)
		}
		r.ends(0).says("joining as win-1").omits("downloading")
		w.must(os.Remove(host.Path(`C:\Users\Administrator\dormer-win.ps1`)))
		w.wantState(after, "after it")
	})
	w.part("the API server restarts", func(w *world) {
		w.dormer(0, "remove --host win-1 --yes")
		// The run cannot finish before the restart, and the host waits for as long as that takes.
		w.Network.SetFaults(sim.Faults{Stalled: true})
		host.Change(func(s *winhost.State) { s.ClockStopped = true })
		r := w.begin("apply --yes")
		w.awaitOutputPhrase(r, "starting containerd")
		w.must(w.RestartAPIServer(w.t.Context()))
		w.Network.SetFaults(sim.Faults{})
		// A restart that takes longer than the lock's duration must stop the run. Nothing else may stop it.
		if r.cmd.Wait() != nil {
			r.ends(2).failsWith("lock Lease kube-system/dormer-lock was lost")
			w.expireLock()
			r = w.begin("apply --yes")
		}
		r.ends(0).says("All 21 checks pass")
		w.wantState(after, "after it")
	})
}
