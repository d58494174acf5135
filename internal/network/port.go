package network

import (
	"context"
	"errors"
	"fmt"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
)

// PortCheck verifies that a pod network's new UDP port is open before anything depends on it.
type PortCheck struct {
	Prober             *verify.Prober
	Network, Namespace string
	Port               int
	// Enabled is false if the check should only delete the listeners that an interrupted run has left.
	Enabled bool
	// MayBeInUse is set if the network itself may already be listening on the port.
	MayBeInUse bool
	// SkipIfInUse is set if the step has nothing to do when the network is already listening on the port.
	SkipIfInUse bool
}

// Do runs the check. It returns steps.ErrNotNeeded if the step should be skipped.
func (c PortCheck) Do(ctx context.Context, run *plan.Run) error {
	var err error
	if c.Enabled {
		run.Say(fmt.Sprintf("verifying UDP %d between the Linux nodes", c.Port))
		err = c.Prober.UDP(ctx, run.Wait, c.Namespace, c.Port)
	}
	inUse := c.MayBeInUse && errors.Is(err, verify.ErrPortInUse)
	if err != nil && !inUse {
		return fmt.Errorf("%w. %s was not changed", err, c.Network)
	}
	if err := c.Prober.ReleaseUDP(ctx, run.Wait, c.Namespace); err != nil {
		return err
	}
	if inUse && c.SkipIfInUse {
		run.Note(fmt.Sprintf("%s already uses UDP %d, so it was not restarted.", c.Network, c.Port))
		return steps.ErrNotNeeded
	}
	return nil
}
