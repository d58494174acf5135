package plan

import (
	"context"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
)

// Management is a Cluster API management cluster. Work on its objects uses a separate ledger and lock, in the namespace of those objects.
type Management struct {
	Client *cluster.Client

	ledger *Ledger
	lock   cluster.Ref
}

// NewManagement returns the Management for the workload cluster whose Cluster object has that namespace and name.
func NewManagement(client *cluster.Client, namespace, name string) *Management {
	return &Management{
		Client: client, lock: cluster.Leases.Named(namespace, LockRef.Name+"-"+name),
		ledger: &Ledger{client: client, ref: cluster.ConfigMaps.Named(namespace, LedgerRef.Name+"-"+name)},
	}
}

// IsLedger reports whether an object of dormer's own is a ledger, of this cluster or of one that it manages.
func IsLedger(ref cluster.Ref) bool {
	return ref.Type == LedgerRef.Type && strings.HasPrefix(ref.Name, LedgerRef.Name)
}

// ReadState reads the ledger in the management cluster.
func (m *Management) ReadState(ctx context.Context) (State, error) {
	_, state, err := m.ledger.read(ctx)
	return state, err
}

func lockAndLedgerAccess(lock, ledger cluster.Ref) []cluster.Access {
	return slices.Concat(lock.Access("get", "create", "update", "delete"), ledger.Access("get", "create", "update", "delete"))
}

// requireAccess checks the user's permissions in each cluster, for the steps that run on it.
func (e *Executor) requireAccess(ctx context.Context, p *Plan) error {
	own := lockAndLedgerAccess(LockRef, LedgerRef)
	var management []cluster.Access
	for _, step := range p.Steps {
		if step.OnManagement {
			management = append(management, step.Access...)
			own = append(own, step.WorkloadAccess...)
		} else {
			own = append(own, step.Access...)
		}
	}
	if m := e.Management; m != nil {
		if err := m.Client.Require(ctx, append(management, lockAndLedgerAccess(m.lock, m.ledger.ref)...)); err != nil {
			return err
		}
	}
	if e.Client == nil {
		return nil
	}
	return e.Client.Require(ctx, own)
}

// ledgerOf picks the ledger of the cluster that a step runs on.
func (e *Executor) ledgerOf(step *Step, own *Ledger) *Ledger {
	if step.OnManagement {
		return e.Management.ledger
	}
	return own
}
