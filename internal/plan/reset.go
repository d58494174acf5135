package plan

import (
	"context"
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/lists"
)

// Reset is a machine that still has to be reset.
// It contains everything needed to find and identify the machine, because its Node and its entry in the file may be gone by the next
// attempt.
type Reset struct {
	// Host is the host's ID, or the node's name for a machine that joined by script.
	Host string `json:"host"`
	Pool string `json:"pool,omitempty"`
	// Addresses are where to log in, the preferred one first.
	Addresses []string `json:"addresses,omitempty"`
	// Node, NodeIP and SystemUUID are what its Node reported, if it had one.
	Node       string `json:"node,omitempty"`
	NodeIP     string `json:"nodeIP,omitempty"`
	SystemUUID string `json:"systemUUID,omitempty"`
}

// Note says how to finish the reset.
func (r Reset) Note() string {
	return fmt.Sprintf("Host %s has not been reset, so its kubelet may still have access to the cluster. "+
		"`dormer remove --host %[1]s` tries again. If the machine is gone for good, add --forget.", r.Host)
}

// ResetOf finds the unfinished reset of a host.
func (s State) ResetOf(host string) (Reset, bool) {
	return lists.Lookup(s.Resets, func(reset Reset) bool { return reset.Host == host })
}

// BeginReset records a machine before it is touched.
func (l *Ledger) BeginReset(ctx context.Context, reset Reset) error {
	return l.update(ctx, func(s *State) {
		if i := slices.IndexFunc(s.Resets, func(other Reset) bool { return other.Host == reset.Host }); i >= 0 {
			s.Resets[i] = reset
		} else {
			s.Resets = append(s.Resets, reset)
		}
	})
}

// EndReset deletes the record of a machine. In the same write, it removes steps from the list of unfinished ones.
func (l *Ledger) EndReset(ctx context.Context, host string, steps ...string) error {
	return l.update(ctx, func(s *State) {
		s.Resets = slices.DeleteFunc(s.Resets, func(reset Reset) bool { return reset.Host == host })
		s.Unfinished = lists.Without(s.Unfinished, steps...)
	})
}
