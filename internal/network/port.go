package network

import (
	"context"
	"errors"
	"fmt"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
)

// PortCheck shows that a pod network's new UDP port is open before anything depends on it.
type PortCheck struct {
	Prober             *verify.Prober
	Network, Namespace string
	Port               int
	// Wanted is unset where only the listeners of a killed run are to be cleared away.
	Wanted bool
	// MayBeInUse is set where the network itself may hold the port already.
	MayBeInUse bool
	// OnlyPortInDoubt is set where the port is all that is in doubt.
	OnlyPortInDoubt bool
}

// Do returns ErrNeedless if the network holds the port and that settles it.
func (proof PortCheck) Do(ctx context.Context, run *plan.Run) error {
	var err error
	if proof.Wanted {
		run.Say(fmt.Sprintf("proving UDP %d between the Linux nodes", proof.Port))
		err = proof.Prober.UDP(ctx, run.Wait, proof.Namespace, proof.Port)
	}
	held := proof.MayBeInUse && errors.Is(err, verify.ErrPortInUse)
	if err != nil && !held {
		return fmt.Errorf("%w. %s is as it was", err, proof.Network)
	}
	if err := proof.Prober.ReleaseUDP(ctx, run.Wait, proof.Namespace); err != nil || !held || !proof.OnlyPortInDoubt {
		return err
	}
	run.Note(fmt.Sprintf("%s holds UDP %d already, so it was not restarted.", proof.Network, proof.Port))
	return steps.ErrNotNeeded
}
