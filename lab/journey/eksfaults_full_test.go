//go:build full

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

// killEach runs a command repeatedly, and each time kills it before it gets the response to its first successful write.
// It stops when the command ends by itself, or was killed at the action last, if given. It returns the interrupted calls.
func (w *world) killEach(line, last string) (killed []string) {
	w.t.Helper()
	defer w.AWS.OnCall(nil)
	for !slices.Contains(killed, last) {
		if len(killed) == maxKills {
			w.t.Fatalf("%s does not get to its end: %q", line, killed)
		}
		var mutex sync.Mutex
		var at string
		mutex.Lock()
		var victim *run
		w.AWS.OnCall(func(_ context.Context, call aws.Call, when aws.When) {
			mutex.Lock()
			defer mutex.Unlock()
			if call.Writes && !call.Refused && when == aws.After && at == "" {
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
		if action == "" && strings.Contains(victim.String(), "the plan is out of date") {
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

func TestEKSToleratesFaults(t *testing.T) {
	w := startEKS(t, aws.Options{})
	w.write("dormer.yaml", twoKinds)
	w.AWS.SetFaults(aws.Faults{Throttle: 4, OneItemPages: true, IAMDelay: 3})
	w.fromApplyToRemove(func() { w.wantNodes(2) })
}

func TestEKSNamesWhatFailed(t *testing.T) {
	w := startEKS(t, aws.Options{})
	before := w.AWS.Inventory()
	w.AWS.SetFaults(aws.Faults{Throttle: 1})
	w.refuses("AWS throttled eks:DescribeCluster", "again")
	for _, action := range []string{
		"eks:DescribeCluster", "ec2:DescribeSubnets", "iam:GetRole", "ssm:GetParameter", "autoscaling:DescribeAutoScalingGroups",
	} {
		w.AWS.SetFaults(aws.Faults{Deny: []string{action}})
		w.refuses("AWS denies you "+action, "docs/eks.md")
	}
	for _, action := range []string{
		"eks:UpdateAddon", "ec2:AuthorizeSecurityGroupIngress", "iam:CreateRole", "iam:PassRole", "eks:CreateNodegroup",
	} {
		w.AWS.SetFaults(aws.Faults{Deny: []string{action}})
		w.dormer(2, applyQuickly).failsWith("AWS denies you", action, "docs/eks.md")
	}

	w.AWS.SetFaults(aws.Faults{Degrade: aws.CreateFailed})
	w.dormer(2, applyQuickly).failsWith("is CREATE_FAILED", "To continue")
	w.dormer(1, "check").says("eks-node-group-unhealthy")
	w.AWS.SetFaults(aws.Faults{})
	w.dormer(0, applyQuickly).says("It has failed, and is created again")
	working := w.windowsNodes()[0].Name

	// The working nodes stay until their replacements work.
	w.pool("size: 1, instanceTypes: [m5.xlarge]", "")
	w.AWS.SetFaults(aws.Faults{Degrade: aws.Degraded})
	w.dormer(2, applyQuickly).failsWith("is DEGRADED", "To continue")
	equal(w, "the old node is cordoned", w.node(working).Spec.Unschedulable, false)
	w.pool("size: 1", "")
	w.dormer(0, applyQuickly)
	equal(w, "groups", len(w.inventoryOf("nodegroup")), 1)
	equal(w, "the node", w.windowsNodes()[0].Name, working)
	w.dormer(0, removeAll)
	equal(w, "the account", w.AWS.Inventory(), before)
}

func TestEKSRemovesHalfAnApply(t *testing.T) {
	w := startEKS(t, aws.Options{AuthMode: aws.ConfigMap})
	w.pool("size: 1, group: self-managed", "")
	before, roles := w.AWS.Inventory(), w.kubectl("", mapRoles)
	// The runs leave each kind of partial state: a value, a bare security group, a bare role, an empty profile, an unused template.
	for _, last := range []string{
		"eks:UpdateAddon", "ec2:CreateSecurityGroup", "iam:CreateRole", "iam:CreateInstanceProfile", "ec2:CreateLaunchTemplate",
	} {
		w.pool("size: 1, group: self-managed", "")
		w.wantWrites("apply", w.killEach(applyQuickly, last), last)
		w.write("dormer.yaml", "{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, owner: default, pools: [{name: other, windows: 2022}]}")
		w.dormer(0, removeAll)
		equal(w, "the account after "+last, w.AWS.Inventory(), before)
		equal(w, "aws-auth", w.kubectl("", mapRoles), roles)
	}
}
