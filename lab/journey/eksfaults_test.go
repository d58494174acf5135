package journey

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"dormer.dev/dormer/lab/aws"
)

const twoKinds = `{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, pools: [
  {name: a, windows: 2022, eks: {size: 1}}, {name: b, windows: 2022, eks: {size: 1, group: self-managed}}]}`

// killEach runs a command again and again, each time killing it with the answer to its first
// writing call lost, until it ends by itself or was killed at the action last, if one is given. It lists those calls.
func (w *world) killEach(line, last string) (killed []string) {
	w.t.Helper()
	defer w.AWS.OnCall(nil)
	for !slices.Contains(killed, last) {
		if len(killed) == mostKills {
			w.t.Fatalf("%s does not get to its end: %q", line, killed)
		}
		var mutex sync.Mutex
		var at string
		mutex.Lock()
		var victim *run
		w.AWS.OnCall(func(_ context.Context, call aws.Call, when aws.When) {
			mutex.Lock()
			defer mutex.Unlock()
			if call.Writes && when == aws.After && at == "" {
				at, _ = call.Action, victim.cmd.Process.Kill()
			}
		})
		victim = w.begin(line + " --parallel 1")
		mutex.Unlock()
		_ = victim.cmd.Wait()
		mutex.Lock()
		action := at
		mutex.Unlock()
		w.expireLock()
		if action == "" && strings.Contains(victim.String(), "the plan no longer holds") {
			// AWS has finished what the last run began.
			continue
		} else if action == "" {
			victim.ends(0)
			break
		}
		killed = append(killed, action)
	}
	return killed
}

func TestEKSSurvivesBeingKilled(t *testing.T) {
	w := startEKS(t, aws.Options{})
	w.write("dormer.yaml", twoKinds)
	before := w.AWS.Inventory()
	w.wantWrites("apply", w.killEach(applyQuickly, ""), "eks:CreateNodegroup", "autoscaling:CreateAutoScalingGroup")
	w.wantNodes(2)
	w.changesNothing(func() { w.dormer(0, applyQuickly) })
	w.dormer(0, "verify")

	w.wantWrites("remove", w.killEach(removeAll, ""), "eks:DeleteNodegroup", "autoscaling:DeleteAutoScalingGroup")
	equal(w, "the account", w.AWS.Inventory(), before)
}
