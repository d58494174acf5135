package journey

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	clocktesting "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/cli"
	"dormer.dev/dormer/internal/providers"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/lab/controlplane"
)

const (
	// onClockVariable makes the test binary act as dormer, on a clock that only the test moves.
	onClockVariable = "DORMER_JOURNEY_ON_CLOCK"
	// pastTimeout is longer than the default of --timeout.
	pastTimeout = 11 * time.Minute
)

func init() {
	if os.Getenv(onClockVariable) == "" {
		return
	}
	klog.SetLogger(klog.Logger{})
	clock := clocktesting.NewFakeClock(time.Now())
	go func() {
		steps, taken := os.NewFile(3, "steps"), os.NewFile(4, "steps taken")
		for {
			var step time.Duration
			if _, err := fmt.Fscanln(steps, &step); err != nil {
				return
			}
			clock.Step(step)
			_, _ = fmt.Fprintln(taken)
		}
	}()
	os.Exit(cli.Run(wait.WithClock(context.Background(), clock), providers.All(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// clockedRun is a dormer whose clock stands still, so that none of its waits times out until the test steps the clock.
// A wait that begins after a step has its whole timeout again. The watch after a pin ends only by a step.
type clockedRun struct {
	*run
	steps, taken *os.File
}

func (w *world) beginOnClock(line string) *clockedRun {
	w.t.Helper()
	clocked := *w
	clocked.launcher, clocked.env = []string{try(os.Executable()).ok(w)}, append(slices.Clone(w.env), onClockVariable+"=1")
	theirSteps, steps, err := os.Pipe()
	w.must(err)
	taken, theirTaken, err := os.Pipe()
	w.must(err)
	w.t.Cleanup(func() { _, _ = steps.Close(), taken.Close() })
	r := clocked.command(line)
	r.cmd.ExtraFiles = []*os.File{theirSteps, theirTaken}
	w.must(errors.Join(r.cmd.Start(), theirSteps.Close(), theirTaken.Close()))
	return &clockedRun{run: r, steps: steps, taken: taken}
}

// step returns once the clock has moved, or with false if dormer has ended.
func (r *clockedRun) step(by time.Duration) bool {
	_, _ = fmt.Fprintln(r.steps, int64(by))
	_, err := r.taken.Read(make([]byte, 1))
	return err == nil
}

// timesOutAt runs a command, and times out the one wait that prints the phrase.
func (w *world) timesOutAt(phrase string, status int, line string) *run {
	w.t.Helper()
	r := w.beginOnClock(line)
	w.awaitOutputPhrase(r.run, phrase)
	r.step(pastTimeout)
	return r.ends(status)
}

// watchingProbes runs a command on the test's clock, and calls look while dormer is paused in each poll of its probe pods.
// A clock step that look takes therefore affects no other wait.
func (w *world) watchingProbes(status int, line string, look func(r *clockedRun, namespace string)) *run {
	w.t.Helper()
	user := controlplane.Operator
	if strings.HasPrefix(line, "verify") {
		user = controlplane.Verifier
	}
	var r *clockedRun
	started, watched := make(chan struct{}), *w
	intercept := func(reply http.ResponseWriter, request *http.Request, api http.Handler) {
		if strings.Contains(request.URL.Query().Get("fieldSelector"), "source=kubelet") {
			<-started
			look(r, strings.TrimSuffix(strings.TrimPrefix(request.URL.Path, "/api/v1/namespaces/"), "/events"))
		}
		api.ServeHTTP(reply, request)
	}
	watched.kubeconfig = w.kubeconfigThrough(w.ControlPlane, user, intercept)
	r = watched.beginOnClock(line)
	close(started)
	return r.ends(status)
}

// givesUpOnProbes runs a command in which some probe pods cannot start. Time passes only while dormer waits for those alone.
func (w *world) givesUpOnProbes(status int, line string) *run {
	w.t.Helper()
	return w.watchingProbes(status, line, func(r *clockedRun, namespace string) {
		pods, err := w.Client.CoreV1().Pods(namespace).List(w.t.Context(), metav1.ListOptions{LabelSelector: "dormer.dev/probe"})
		if err != nil {
			return
		}
		awaited := slices.DeleteFunc(pods.Items, probeHasArrived)
		if len(awaited) > 0 && len(slices.DeleteFunc(awaited, cannotStart)) == 0 {
			r.step(pastTimeout)
		}
	})
}

func probeHasArrived(pod corev1.Pod) bool {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return true
	}
	return strings.Contains(pod.Name, "-server-") && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func cannotStart(pod corev1.Pod) bool {
	unschedulable := func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }
	lacksImage := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ErrImagePull"
	}
	return slices.ContainsFunc(pod.Status.Conditions, unschedulable) || slices.ContainsFunc(pod.Status.ContainerStatuses, lacksImage)
}
