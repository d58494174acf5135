package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/lab/tools"
)

func lockAsSomeoneElse(t *testing.T, renewed time.Time) {
	t.Helper()
	const lease = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: dormer-lock, namespace: kube-system}
spec: {holderIdentity: someone, leaseDurationSeconds: 30, renewTime: %q}`
	must(t, create(t.Context(), fmt.Sprintf(lease, renewed.UTC().Format(metav1.RFC3339Micro))))
}

func lockHolder(t *testing.T) string {
	t.Helper()
	return ptr.Deref(mustGet[coordinationv1.Lease](t, lockObject).Spec.HolderIdentity, "nobody")
}

func TestTheLockIsHeldDuringARunAndReleasedHoweverItEnds(t *testing.T) {
	for name, end := range map[string]func(interrupt func()) error{
		"success": func(func()) error { return nil },
		"failure": func(func()) error { return errors.New("broken") },
		"Ctrl-C": func(interrupt func()) error {
			interrupt()
			return context.Canceled
		},
	} {
		t.Run(name, func(t *testing.T) {
			startWith(t)
			s, held := asOperator(t), false
			err := s.do(func(ctx context.Context, _ *plan.Run) error {
				lease, err := get[struct{}](ctx, lockObject)
				held = lease != nil
				return errors.Join(err, end(s.wire.kill))
			})
			equal(t, "the run succeeded", err == nil, name == "success")
			equal(t, "the lock was held", held, true)
			equal(t, "the lock is left", exists(t, lockObject), false)
		})
	}
}

func TestALockThatIsRenewedRefusesASecondRun(t *testing.T) {
	startWith(t)
	lockAsSomeoneElse(t, time.Now())
	s, ended := asOperator(t), make(chan error, 1)
	go func() { ended <- s.do(nothing) }()
	must(t, tools.Until(s.ctx, func() bool {
		must(t, patch(s.ctx, lockObject, fmt.Sprintf("spec: {renewTime: %q}", time.Now().UTC().Format(metav1.RFC3339Micro))))
		return len(ended) > 0
	}))
	wantError(t, <-ended, "another dormer is running on this cluster: someone holds")
	equal(t, "the writes", s.wire.writes, nil)
	equal(t, "the holder", lockHolder(t), "someone")
}

func TestAStaleLockIsTakenOver(t *testing.T) {
	startWith(t)
	lockAsSomeoneElse(t, time.Now().Add(-time.Hour))
	must(t, asOperator(t).do(nothing))
	equal(t, "the lock is left", exists(t, lockObject), false)
}

func TestARunThatLosesTheLockStopsAndLeavesItToItsNewHolder(t *testing.T) {
	startWith(t)
	overtaken := step("overtaken", func(ctx context.Context, _ *plan.Run) error {
		if err := patch(ctx, lockObject, "spec: {holderIdentity: someone}"); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	results, err := asOperator(t).execute(planOf(overtaken, step("next", nothing, "overtaken")))
	if !errors.Is(err, plan.ErrLockLost) {
		t.Fatalf("got the error %v, want that the lock was lost", err)
	}
	equal(t, "the next step", results[1].Status, plan.NotStarted)
	equal(t, "the holder", lockHolder(t), "someone")
}
