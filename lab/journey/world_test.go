package journey

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

// world is a lab and a user's folder.
type world struct {
	*lab.Lab
	t          *testing.T
	home       string
	kubeconfig string
	env        []string
	// launcher starts dormer, where that is not the built program.
	launcher []string
}

// start gives a test a lab of its own, whose hosts have the Containers feature.
// At the end it checks that no Linux pod was ever bound to Windows.
func start(t *testing.T, options lab.Options) *world {
	t.Helper()
	t.Parallel()
	l, err := lab.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if misplaced := l.Registry.TakeMisplacedPods(); len(misplaced) > 0 {
			t.Errorf("Linux pods were bound to Windows: %v", misplaced)
		}
		if t.Failed() && l.ControlPlane != nil {
			t.Log(postMortem(context.WithoutCancel(t.Context()), l))
		}
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	w := &world{Lab: l, t: t, home: t.TempDir(), kubeconfig: l.Kubeconfig(controlplane.Operator)}
	var hosts []string
	for i, host := range l.Hosts {
		host.Change(func(s *winhost.State) { s.Containers = "Installed" })
		hosts = append(hosts, fmt.Sprintf("win-%d", i+1))
	}
	w.configure("hosts: ["+strings.Join(hosts, ", ")+"]", "")
	return w
}

// postMortem collects what is needed to understand a failure that happened on another machine.
func postMortem(ctx context.Context, l *lab.Lab) (text string) {
	for _, line := range []string{
		"get nodes,daemonsets,pods -A",
		"logs --prefix --tail=8 -n kube-flannel -l app.kubernetes.io/name=dormer-flannel-windows",
		"logs --prefix --tail=8 -n kube-system -l app.kubernetes.io/name=dormer-kube-proxy-windows",
	} {
		output, _ := l.Kubectl(ctx, "", strings.Fields(line+" --request-timeout=20s")...)
		text += output
	}
	if l.Azure != nil {
		text += l.Azure.PostMortem(ctx)
	}
	for _, host := range l.Hosts {
		output, _ := os.ReadFile(host.Path(`C:\var\log\kubelet\kubelet.log`))
		state := host.State()
		text += fmt.Sprintf("%s: %d services, %d processes, networks %v; kubelet: %s\n",
			state.Name, len(state.Services), len(state.Processes), state.Networks, output)
	}
	return text
}

// as returns the same world for another user.
func (w *world) as(user controlplane.User) *world {
	other := *w
	other.kubeconfig = w.Kubeconfig(user)
	return &other
}

// part runs a subtest in the same lab. Later parts build on it, so its failure ends the test.
func (w *world) part(name string, test func(w *world)) {
	w.t.Helper()
	if !w.t.Run(name, func(t *testing.T) {
		part := *w
		part.t = t
		test(&part)
	}) {
		w.t.FailNow()
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	w.t.Helper()
	w.must(os.WriteFile(filepath.Join(w.home, name), []byte(content), 0o600))
}

func (w *world) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.home, name))
	w.must(err)
	return string(content)
}

// configure writes dormer.yaml with one pool, given more of its fields, and more of the file.
func (w *world) configure(pool, more string) {
	w.t.Helper()
	w.write("dormer.yaml", fmt.Sprintf("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"+
		"pools:\n  - {name: win, windows: 2022, %s}\n%s\n%s", pool, more, w.Settings()))
}

func (w *world) kubectl(input, line string) string {
	w.t.Helper()
	out, err := w.Kubectl(w.t.Context(), input, strings.Fields(line)...)
	w.must(err)
	return out
}

// waitLimit is generous, because only a failing test reaches it. Some waits span a whole apply, on a busy machine.
const waitLimit = 5 * time.Minute

func (w *world) settle() {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), waitLimit)
	defer cancel()
	w.must(w.AwaitWorkloads(ctx))
}

func (w *world) addAgent(name string) {
	w.t.Helper()
	w.must(w.AddDaemonSet(w.t.Context(), "kube-system", name))
}

func (w *world) node(name string) *corev1.Node {
	w.t.Helper()
	node, err := w.Client.CoreV1().Nodes().Get(w.t.Context(), name, metav1.GetOptions{})
	w.must(err)
	return node
}

// awaitWindowsNodes waits until nodes that dormer did not bring up are Ready.
func (w *world) awaitWindowsNodes(count int) {
	w.t.Helper()
	w.awaitOutput(`get nodes -l kubernetes.io/os=windows -o jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`,
		strings.TrimSpace(strings.Repeat("True ", count)))
}

// eventually polls until check returns "", and otherwise fails with the last problem that it returned.
func (w *world) eventually(check func() string) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), waitLimit)
	defer cancel()
	var last string
	if tools.Until(ctx, func() bool { last = check(); return last == "" }) != nil {
		w.t.Fatal(last)
	}
}

// awaitOutput waits until kubectl prints exactly want.
func (w *world) awaitOutput(line, want string) {
	w.t.Helper()
	w.eventually(func() string {
		if got := strings.Join(strings.Fields(w.kubectl("", line)), " "); got != want {
			return fmt.Sprintf("kubectl %s gives %q, want %q", line, got, want)
		}
		return ""
	})
}

// awaitRollout waits until all pods of a Deployment are up to date and available.
func (w *world) awaitRollout(deployment string) {
	w.t.Helper()
	w.kubectl("", "rollout status deployment "+deployment+" --timeout "+waitLimit.String())
}

var (
	linuxTunnel   = sim.Tunnel{VNI: 1, Port: 8472}
	windowsTunnel = sim.Tunnel{VNI: 4096, Port: 4789}
)

func (w *world) wantTunnel(want sim.Tunnel) {
	w.t.Helper()
	for _, kubelet := range w.Linux {
		if got := kubelet.Machine.Tunnel(); got != want {
			w.t.Fatalf("%s is on the tunnel %v, want %v", kubelet.Node.Name, got, want)
		}
	}
}

// writesNothing runs work, and fails if the audit log shows a write.
func (w *world) writesNothing(work func()) {
	w.t.Helper()
	before, err := w.Writes()
	w.must(err)
	work()
	after, err := w.Writes()
	w.must(err)
	if len(after) > len(before) {
		w.t.Fatalf("it wrote:\n%s", strings.Join(after[len(before):], "\n"))
	}
}

// run is a dormer that was started.
type run struct {
	t              *testing.T
	line           string
	cmd            *exec.Cmd
	stdout, stderr *sim.Log
	secrets        []string
}

var onlyReads = regexp.MustCompile(`^(check|plan|status|init|bundle|export (manifests|terraform|user-data))\b`)

// leastPrivilegedKubeconfig runs an operator's command as the user with the smallest of dormer's roles that should allow it.
func (w *world) leastPrivilegedKubeconfig(line string) string {
	switch {
	case w.Lab == nil || w.kubeconfig != w.Kubeconfig(controlplane.Operator) || w.Azure != nil:
	case onlyReads.MatchString(line) && !strings.Contains(line, "--host-pod"):
		return w.Kubeconfig(controlplane.Reader)
	case strings.HasPrefix(line, "verify"):
		return w.Kubeconfig(controlplane.Verifier)
	}
	return w.kubeconfig
}

func (w *world) command(line string) *run {
	words := strings.Fields(line)
	words = slices.Concat(w.launcher, words)
	if w.launcher == nil {
		words = slices.Insert(words, 0, program)
	}
	r := &run{
		t: w.t, line: line, cmd: tools.Command(w.t.Context(), w.home, words[0],
			words[1:]...), secrets: w.secrets(), stdout: &sim.Log{}, stderr: &sim.Log{},
	}
	r.cmd.Env = slices.Concat(r.cmd.Env, []string{"KUBECONFIG=" + w.leastPrivilegedKubeconfig(line)}, w.Env(), w.env)
	r.cmd.Stdout, r.cmd.Stderr = r.stdout, r.stderr
	return r
}

func (w *world) begin(line string) *run {
	w.t.Helper()
	r := w.command(line)
	w.must(r.cmd.Start())
	return r
}

// dormer runs a command line and checks its exit status.
func (w *world) dormer(status int, line string) *run {
	w.t.Helper()
	return w.begin(line).ends(status)
}

var bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

func (r *run) ends(status int) *run {
	r.t.Helper()
	_ = r.cmd.Wait()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.t.Fatalf("want exit status %d, got %d from %s", status, got, r)
	}
	if !strings.HasPrefix(r.line, "export join-script") && bootstrapToken.MatchString(r.String()) {
		r.t.Fatalf("a token was shown by %s", r)
	}
	return r.omits(r.secrets...)
}

// String puts the error first, since logs get cut.
func (r *run) String() string {
	progress, failure, _ := strings.Cut(r.stderr.String(), "error: ")
	return fmt.Sprintf("dormer %s\n%s\n%s\n%s", r.line, failure, r.stdout, progress)
}

func (r *run) says(phrases ...string) *run {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.stdout.String()+r.stderr.String(), phrase) {
			r.t.Fatalf("%q is missing from %s", phrase, r)
		}
	}
	return r
}

func (r *run) omits(phrases ...string) *run {
	r.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.stdout.String()+r.stderr.String(), phrase) {
			r.t.Fatalf("%q should not be in %s", phrase, r)
		}
	}
	return r
}

// failsWith checks that there is one error, and what it says.
func (r *run) failsWith(phrases ...string) {
	r.t.Helper()
	errors := regexp.MustCompile(`(?m)^error: `).Split(r.stderr.String(), -1)
	if len(errors) != 2 {
		r.t.Fatalf("want one error from %s", r)
	}
	for _, phrase := range phrases {
		if !strings.Contains(errors[1], phrase) {
			r.t.Fatalf("%q is missing from the error of %s", phrase, r)
		}
	}
	r.t.Log("error: " + errors[1])
}

// kill ends a dormer with no warning, and lets the next one take its lock.
func (w *world) kill(r *run) {
	w.t.Helper()
	w.must(r.cmd.Process.Kill())
	_ = r.cmd.Wait()
	w.expireLock()
}

// awaitOutputPhrase waits until a running dormer has printed the phrase.
func (w *world) awaitOutputPhrase(r *run, phrase string) {
	w.t.Helper()
	w.eventually(func() string {
		if strings.Contains(r.stderr.String(), phrase) {
			return ""
		}
		return fmt.Sprintf("%q is missing from %s", phrase, r)
	})
}

// decode reads standard output, which must be one JSON document.
func decode[T any](r *run) (document T) {
	r.t.Helper()
	decoder := json.NewDecoder(bytes.NewBufferString(r.stdout.String()))
	if err := decoder.Decode(&document); err != nil || decoder.More() {
		r.t.Fatalf("want one JSON document (%v) from %s", err, r)
	}
	return document
}

type shownPlan struct {
	Steps []struct {
		ID     string
		Impact struct {
			Effect string
			Pods   int
		}
	}
}

// steps lists the plan as "ID effect".
func (w *world) steps(flags string) []string {
	w.t.Helper()
	var steps []string
	for _, step := range decode[shownPlan](w.dormer(0, "plan -o json "+flags)).Steps {
		steps = append(steps, step.ID+" "+step.Impact.Effect)
	}
	return steps
}

const (
	applyAll  = "apply --yes --allow-outage"
	removeAll = "remove --all --restore --allow-outage --yes"

	applyUnprobed  = applyAll + " --no-verify"
	removeUnprobed = removeAll + " --no-verify"
)

func (w *world) helm(line string) {
	w.t.Helper()
	_, err := w.Helm(w.t.Context(), strings.Fields(line)...)
	w.must(err)
}

// awaitSecondAfter waits until a new time stamp, which has whole seconds only, would be later than the given one.
func (w *world) awaitSecondAfter(stamp time.Time) {
	w.t.Helper()
	w.must(tools.Until(w.t.Context(), func() bool { return time.Now().Truncate(time.Second).After(stamp) }))
}
