//go:build full

package journey

import (
	"fmt"
	"slices"
	"testing"

	"dormer.dev/dormer/lab"
)

// jobPhase is a part of the main job. The cluster, host and verification
// phases together contain every write of an apply.
type jobPhase struct {
	apply string
	// writes must be among the interrupted writes, and afterWaits among those that are also interrupted before they are stored.
	writes, afterWaits []string
	start              func(t *testing.T) *world
	// undo returns to the starting state, from any point.
	undo func(w *world)
}

var clusterPhase = jobPhase{
	apply:  applyAll,
	writes: slices.Concat(clusterWrites, probeWrites), afterWaits: []string{ledgerWrite, "POST pods"},
	start: func(t *testing.T) *world {
		w := start(t, lab.Options{})
		w.addAgent("agent")
		return w
	},
	undo: func(w *world) { w.dormer(0, removeUnprobed) },
}

var hostPhase = jobPhase{
	apply:  "apply --yes --until join/win-1",
	writes: hostWrites, afterWaits: []string{"POST secrets", "DELETE secrets"},
	start: func(t *testing.T) *world {
		w := start(t, lab.Options{Hosts: 1})
		w.dormer(0, applyAll+" --no-verify --until flannel/vni")
		return w
	},
	undo: func(w *world) { w.dormer(0, "remove --all --yes") },
}

// The node stays between rounds. A missing RuntimeClass gives apply something to do, and so makes it verify.
var verificationPhase = jobPhase{
	apply:  "apply --yes",
	writes: probeWrites, afterWaits: []string{"DELETE pods/dormer-"},
	start: func(t *testing.T) *world {
		w := start(t, lab.Options{Hosts: 1})
		w.dormer(0, applyAll)
		return w
	},
	undo: func(w *world) { w.kubectl("", "delete runtimeclass windows-2022") },
}

// sweep interrupts apply at each write in turn. With finish, the next apply
// finishes the job before it is undone. Without, it is undone at once.
//
// With finish, killedAfter is followed by killedBefore, unless only single reads lie between
// that write and the previous one. In that case, it would leave the same state as the last round.
func (s jobPhase) sweep(t *testing.T, finish bool) {
	w := s.start(t)
	s.undo(w)
	wire, before := newTripwire(w), w.steadyState()
	w.dormer(0, s.apply)
	after := w.steadyState()
	s.undo(w)
	var when string
	defer func() { t.Log("the last cut:", when) }()
	round := func(how interruption, chosen func(writeID) bool) *trip {
		tripped := wire.interrupt(s.apply, how, chosen)
		if tripped == nil {
			return nil
		}
		when = fmt.Sprintf("%s (number %d of its kind), %s", tripped.name, tripped.id.nth, how)
		if finish {
			w.dormer(0, s.apply)
			w.wantState(after, "after the apply that followed "+when)
		}
		s.undo(w)
		w.wantState(before, "after undoing "+when)
		return tripped
	}
	var cutAfter, cutBefore trips
	for {
		tripped := round(killedAfter, cutAfter.lacks)
		if tripped == nil {
			break
		}
		cutAfter = append(cutAfter, tripped)
		if !finish || !tripped.eventful {
			continue
		}
		if again := round(killedBefore, func(id writeID) bool { return id == tripped.id }); again != nil {
			cutBefore = append(cutBefore, again)
		} else {
			// The write was a retry that this run did not need, so it got to its end.
			s.undo(w)
		}
	}
	w.wantWrites(string(killedAfter), cutAfter.names(), s.writes...)
	if finish {
		w.wantWrites(string(killedBefore), cutBefore.names(), s.afterWaits...)
	}
}

func TestCrashInCluster(t *testing.T) { clusterPhase.sweep(t, true) }

func TestCrashInClusterThenRemove(t *testing.T) { clusterPhase.sweep(t, false) }

func TestCrashAtHost(t *testing.T) { hostPhase.sweep(t, true) }

func TestCrashInProbes(t *testing.T) { verificationPhase.sweep(t, true) }

func TestCrashAtHostOrInProbesThenRemove(t *testing.T) {
	both := hostPhase
	both.apply, both.writes = "apply --yes", slices.Concat(hostWrites, probeWrites)
	both.sweep(t, false)
}

func TestCrashInRemove(t *testing.T) {
	w := clusterPhase.start(t)
	wire, before := newTripwire(w), w.steadyState()
	var cutAfter trips
	for {
		w.dormer(0, applyUnprobed)
		tripped := wire.interrupt(removeUnprobed, killedAfter, cutAfter.lacks)
		clusterPhase.undo(w)
		if tripped == nil {
			break
		}
		w.wantState(before, "after the remove that followed "+tripped.name)
		cutAfter = append(cutAfter, tripped)
	}
	w.wantState(before, "after a remove that was not cut")
	w.wantWrites(string(killedAfter), cutAfter.names(), clusterRemovals...)
}
