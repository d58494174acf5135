package integration

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/flowcontrol"
	clocktesting "k8s.io/utils/clock/testing"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/kubeadm"
	"dormer.dev/dormer/internal/providers"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/lab/controlplane"
)

// This file puts dormer's parts together as its commands do, with --yes, every flag of consent, and --no-verify.

var fullConsent = plan.Consent{Outage: true, Force: true, DeleteEmptyDirData: true}

const onePool = "pools: [{name: win, windows: 2022}]\n"

func connect(user controlplane.User, wrap transport.WrapperFunc) (*cluster.Client, error) {
	settings, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig(user))
	if err != nil {
		return nil, err
	}
	settings.WrapTransport, settings.RateLimiter = wrap, flowcontrol.NewFakeAlwaysRateLimiter()
	return cluster.NewClient(settings)
}

// rolesAreInForce asks for one permission of each role that the operator is given.
func rolesAreInForce(ctx context.Context) bool {
	client, err := connect(controlplane.Operator, nil)
	return err == nil && client.Require(ctx, slices.Concat(
		cluster.Nodes.Named("", "").Access("list", "update"), cluster.Pods.Named("", "").Access("create"),
		plan.LockRef.Access("create"), cluster.Leases.Named(managementNamespace, "").Access("create"))) == nil
}

// session is one run of dormer.
type session struct {
	plan.Executor
	wire *wire
	// ctx ends when the run is killed.
	ctx context.Context
}

func newSession(t *testing.T, user controlplane.User, w *wire) *session {
	t.Helper()
	s := &session{}
	s.rewire(t, w)
	client, err := connect(user, func(next http.RoundTripper) http.RoundTripper {
		next = cachePermissions(user, next)
		return roundTripFunc(func(r *http.Request) (*http.Response, error) { return s.wire.carry(next, r) })
	})
	must(t, err)
	agree := func(context.Context, *plan.Plan) error { return nil }
	s.Executor = plan.Executor{
		Client: client, Observer: silentObserver{}, Confirm: agree, Consent: fullConsent, Parallel: 1, Timeout: waitTimeout,
	}
	return s
}

// rewire begins another run with the same client, so that a plan that refers to that client can be executed again.
func (s *session) rewire(t *testing.T, w *wire) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	t.Cleanup(cancel)
	w.kill, w.clock = cancel, clocktesting.NewFakeClock(time.Now())
	s.wire, s.ctx = w, wait.WithClock(ctx, w.clock)
}

func asOperator(t *testing.T) *session {
	t.Helper()
	return newSession(t, controlplane.Operator, &wire{})
}

type silentObserver struct{}

func (silentObserver) Started(*plan.Step)      {}
func (silentObserver) Progress(string, string) {}
func (silentObserver) Ended(*plan.Step, error) {}

// execute does not plan again under the lock, because no other run is active.
func (s *session) execute(p *plan.Plan) ([]*plan.Result, error) {
	return s.Execute(s.ctx, p, func(context.Context) (*plan.Plan, error) { return p, nil })
}

// do runs one step.
func (s *session) do(action plan.ActionFunc) error {
	_, err := s.execute(planOf(step("only", action)))
	return err
}

func step(id string, action plan.ActionFunc, needs ...string) *plan.Step {
	return &plan.Step{ID: id, Needs: needs, Impact: plan.Impact{Effect: plan.Adds}, Action: action}
}

func planOf(steps ...*plan.Step) *plan.Plan { return &plan.Plan{Steps: steps} }

func nothing(context.Context, *plan.Run) error { return nil }

func read(ctx context.Context, client *cluster.Client, settings string) (steps.Input, error) {
	b := steps.Input{NoVerify: true, Prober: &verify.Prober{Client: client, HoldsLock: true}}
	var parsing, listing, recalling error
	b.Config, parsing = config.Parse("dormer.yaml", []byte("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"+settings))
	b.Snapshot, listing = snapshot.Read(ctx, snapshot.Input{Client: client}, snapshot.ForPlans)
	b.Ledger, recalling = plan.ReadState(ctx, client)
	lease, err := client.Get(ctx, plan.LockRef)
	b.LeaseExists = lease != nil
	if apierrors.IsForbidden(err) {
		// A user with only the reader's role must be able to plan.
		err = nil
	}
	return b, errors.Join(parsing, listing, recalling, err)
}

// job reads the cluster and plans.
type job func(s *session) (*plan.Plan, error)

// planned is the job of a planner that needs no platform.
func planned(settings string, planner func(b steps.Input, p *plan.Plan)) job {
	return func(s *session) (*plan.Plan, error) {
		b, err := read(s.ctx, s.Client, settings)
		if err != nil {
			return nil, err
		}
		p := plan.New()
		planner(b, p)
		p.AssessImpact(b.Snapshot)
		return p, nil
	}
}

func onKubeadm(settings string, planner func(k *kubeadm.Cluster, b steps.Input, p *plan.Plan) error) job {
	return func(s *session) (*plan.Plan, error) {
		b, err := read(s.ctx, s.Client, settings)
		if err != nil {
			return nil, err
		}
		all := providers.All()
		found, err := kubeadm.Read(s.ctx, s.Client, b.Snapshot, platform.Request{Config: b.Config, Networks: all.Networks, Addons: all.Addons})
		if err != nil {
			return nil, err
		}
		p := plan.New()
		err = planner(found, b, p)
		p.AssessImpact(b.Snapshot)
		return p, err
	}
}

// apply is `dormer apply`.
func apply(settings string) job {
	return onKubeadm(settings, func(k *kubeadm.Cluster, b steps.Input, p *plan.Plan) error {
		k.Plan(b, p)
		return nil
	})
}

// applyToLinux leaves out the last steps, which only create objects for the Windows nodes and need no sweep for each network.
func applyToLinux(settings string) job {
	return onKubeadm(settings, func(k *kubeadm.Cluster, b steps.Input, p *plan.Plan) error {
		k.Plan(b, p)
		p.Steps = slices.DeleteFunc(p.Steps, func(s *plan.Step) bool { return s.ID == "flannel/windows" || s.ID == "kube-proxy/windows" })
		return nil
	})
}

// remove does not reset the hosts, because there are none to log in to.
func remove(target plan.Removal) job {
	target.Forget = true
	return onKubeadm(onePool, func(k *kubeadm.Cluster, b steps.Input, p *plan.Plan) error { return k.Remove(b, p, target) })
}

var (
	// removeAll is `dormer remove --all --restore`.
	removeAll = remove(plan.Removal{All: true, Restore: true})
	// removePool is `dormer remove --pool win`.
	removePool = remove(plan.Removal{Pools: []string{"win"}})
)

func ownConfigMap(namespace, name string) *cluster.Object {
	return cluster.Own(cluster.ConfigMaps, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
}

func readLedger(t *testing.T) plan.State {
	t.Helper()
	record, err := plan.ReadState(t.Context(), asOperator(t).Client)
	must(t, err)
	return record
}

// sortedLedger is for comparing: an edit that was undone and made again moves to the end.
func sortedLedger(t *testing.T) plan.State {
	t.Helper()
	record := readLedger(t)
	slices.SortFunc(record.Entries, func(a, b plan.Entry) int { return strings.Compare(a.Step, b.Step) })
	return record
}
