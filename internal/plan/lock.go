package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	leases "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/wait"
)

const (
	leaseDuration = 30 * time.Second
	renewInterval = 3 * time.Second
	// renewDeadline stops a run that cannot renew its Lease before another run may take the Lease over.
	renewDeadline = 20 * time.Second
	// clockSkew is how far two machines' clocks are trusted to agree.
	clockSkew = 5 * time.Minute
)

// LockRef is the Lease that one writing run at a time holds.
var LockRef = cluster.Leases.Named(metav1.NamespaceSystem, "dormer-lock")

// ErrLockLost cancels a run that has lost the lock, since another run may now be writing.
var ErrLockLost = errors.New("was lost, so this run stopped; run the command again to continue")

type lock struct {
	client *cluster.Client
	ref    cluster.Ref
	leases leases.LeaseInterface
	holder string
}

// holdLock runs work under the lock, and cancels it if the lock is lost.
func holdLock(ctx context.Context, client *cluster.Client, ref cluster.Ref, say func(string), work func(context.Context) error) error {
	machine, _ := os.Hostname()
	holder := fmt.Sprintf("%s, process %d (%s)", machine, os.Getpid(), rand.String(5))
	l := lock{client, ref, client.CoordinationV1().Leases(ref.Namespace), holder}
	// The lock is released even if acquire fails, because its write may have reached the server.
	defer l.release(ctx)
	if err := l.acquire(ctx, say); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer cancel(nil)
	renewing.Go(func() { cancel(l.renew(ctx)) })
	return work(ctx)
}

func (l lock) spec() coordinationv1.LeaseSpec {
	return coordinationv1.LeaseSpec{
		HolderIdentity:       &l.holder,
		LeaseDurationSeconds: new(int32(leaseDuration.Seconds())),
		RenewTime:            new(metav1.NowMicro()),
	}
}

// acquire takes the lock. It takes over a Lease that has not changed for leaseDuration, so the machines' clocks need not agree.
func (l lock) acquire(ctx context.Context, say func(string)) error {
	var first *coordinationv1.Lease
	start := time.Now()
	return wait.Waiter{Timeout: 2 * leaseDuration, Say: say}.Until(ctx, func(ctx context.Context) (wait.State, error) {
		lease, err := l.leases.Get(ctx, l.ref.Name, metav1.GetOptions{})
		if first == nil && err == nil {
			first = lease
		}
		switch {
		case apierrors.IsNotFound(err):
			meta := metav1.ObjectMeta{Name: l.ref.Name, Labels: cluster.OwnLabels()}
			_, err = l.leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: meta, Spec: l.spec()}, metav1.CreateOptions{})
		case err != nil:
		case holderOf(lease) == l.holder:
			// An earlier write succeeded, but its response was lost.
		case lease.ResourceVersion != first.ResourceVersion:
			return wait.Done, fmt.Errorf("nothing was changed, because another dormer is running on this cluster: "+
				"%s holds %s; wait until it has finished", holderOf(lease), l.ref)
		case time.Since(start) > leaseDuration || lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) > clockSkew:
			lease.Spec = l.spec()
			_, err = l.leases.Update(ctx, lease, metav1.UpdateOptions{})
		default:
			return wait.For(fmt.Sprintf("the lock of %s to expire, at most %s", holderOf(lease), leaseDuration)), nil
		}
		if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
			return wait.For("the lock"), nil
		}
		if err != nil {
			return wait.Done, fmt.Errorf("taking the lock %s: %w", l.ref, err)
		}
		return wait.Done, nil
	})
}

func holderOf(lease *coordinationv1.Lease) string {
	return ptr.Deref(lease.Spec.HolderIdentity, "nobody")
}

// renew returns when ctx ends or the lock is lost.
func (l lock) renew(ctx context.Context) error {
	renewed := time.Now()
	for wait.Sleep(ctx, renewInterval) == nil {
		sent := time.Now()
		attempt, cancel := context.WithDeadline(ctx, renewed.Add(renewDeadline))
		lease, err := l.leases.Get(attempt, l.ref.Name, metav1.GetOptions{})
		lost := apierrors.IsNotFound(err) || err == nil && holderOf(lease) != l.holder
		if err == nil && !lost {
			lease.Spec = l.spec()
			_, err = l.leases.Update(attempt, lease, metav1.UpdateOptions{})
		}
		cancel()
		if lost || err != nil && time.Since(renewed) >= renewDeadline {
			return fmt.Errorf("the lock %s %w", l.ref, ErrLockLost)
		}
		if err == nil {
			renewed = sent
		}
	}
	return nil
}

// release ignores errors, because a Lease that is left behind expires.
func (l lock) release(ctx context.Context) {
	ctx, cancel := cluster.CleanupContext(ctx)
	defer cancel()
	if lease, err := l.leases.Get(ctx, l.ref.Name, metav1.GetOptions{}); err == nil && holderOf(lease) == l.holder {
		_ = l.client.Delete(ctx, l.ref, lease.UID)
	}
}

// withLocks runs work under the lock of each cluster that exists. It takes the management cluster's lock first.
func (e *Executor) withLocks(ctx context.Context, work func(context.Context) error) error {
	inner := work
	if e.Client != nil {
		inner = func(ctx context.Context) error { return holdLock(ctx, e.Client, LockRef, e.say, work) }
	}
	if e.Management == nil {
		return inner(ctx)
	}
	return holdLock(ctx, e.Management.Client, e.Management.lock, e.say, inner)
}

func (e *Executor) say(message string) { e.Observer.Progress("", message) }
