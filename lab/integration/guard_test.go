package integration

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/steps/guard"
)

func guarding(settings string) job { return planned(settings, guard.Plan) }

var pins = sweep{
	files: []string{"kubeadm.yaml", "agents.yaml"}, controllers: controllers{rollOut},
	do: guarding(onePool), undo: removeAll,
	writes: []string{"PATCH daemonsets/logs", "PATCH daemonsets/metrics", "PATCH runtimeclasses/"},
}

func TestInterruptedWhilePinning(t *testing.T) { pins.run(t) }

func TestInterruptedWhileRestoringPins(t *testing.T) {
	pins.reversed("PATCH daemonsets/logs", "PATCH daemonsets/metrics", "DELETE runtimeclasses/").run(t)
}

func TestInterruptedWhileRollingBackAFailedOutage(t *testing.T) {
	isPinned := func(set *appsv1.DaemonSet) bool {
		return set.Name == "ingress" && set.Spec.Template.Spec.NodeSelector[corev1.LabelOSStable] != ""
	}
	failing := sweep{
		files: []string{"kubeadm.yaml", "ingress.yaml"}, controllers: controllers{rollOutUnless(isPinned)},
		do: guarding(onePool), fails: "the old values were restored", undo: removeAll,
		writes: []string{"PATCH daemonsets/ingress", "DELETE dormer-ledger"},
	}
	failing.run(t)
}

var admissionWarning = sweep{
	files: []string{"kubeadm.yaml"}, before: guarding(onePool),
	do: guarding(onePool + "admissionWarning: true"), undo: guarding(onePool),
	writes: []string{"PATCH validatingadmissionpolicies/", "PATCH validatingadmissionpolicybindings/"},
}

func TestInterruptedWhileAddingTheAdmissionWarning(t *testing.T) { admissionWarning.run(t) }

func TestInterruptedWhileDeletingTheAdmissionWarning(t *testing.T) {
	admissionWarning.reversed("DELETE validatingadmissionpolicies/", "DELETE validatingadmissionpolicybindings/").run(t)
}
