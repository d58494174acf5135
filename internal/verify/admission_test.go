package verify

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAClientWithoutEnoughMemoryIsInconclusive(t *testing.T) {
	for _, program := range []program{agnhost{os: corev1.Windows}, powerShell{}} {
		asked := request{Name: "connect-1", Action: connect}
		sent := &corev1.Pod{Spec: corev1.PodSpec{Containers: program.clients([]request{asked})}}
		p := &probe{node: nodeWith("win", "", ""), sent: sent, pod: sent.DeepCopy(), limits: program.limits()}
		killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}}
		p.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: sent.Spec.Containers[0].Name, State: killed}}
		outcome, evidence, _ := program.verdict(p.pod, asked)
		if outcome != NotTried || p.explained(evidence) != "the client ran out of memory" {
			t.Errorf("%T: %s, %s", program, outcome, p.explained(evidence))
		}
		p.pod.Spec.Containers[0].Resources.Limits = resourceList("2", "128Mi")
		if message := p.explained(evidence); !strings.Contains(message, "limits it to memory 128Mi,") {
			t.Errorf("%T: %s", program, message)
		}
	}
}
