package journey

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
)

// refusingOnTheNewTunnel acts like a webhook that the move has cut off.
var refusingOnTheNewTunnel = refusingServicesUnless("!params.data['net-conf.json'].contains('4096')", "kube-flannel", "kube-flannel-cfg")

// refusingServicesUnless is a policy that refuses new Services while the expression is false of a ConfigMap.
func refusingServicesUnless(expression, namespace, configMap string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: cut-off}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]}
  validations: [{expression: %q, message: refused by policy}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: cut-off}
spec:
  policyName: cut-off
  validationActions: [Deny]
  paramRef: {namespace: %s, name: %s, parameterNotFoundAction: Allow}
`, expression, namespace, configMap)
}

// wantClosedPortFound applies twice. The first run's listeners still use the port when the second begins.
func (w *world) wantClosedPortFound(network string) {
	w.t.Helper()
	closed := []sim.Port{{Protocol: corev1.ProtocolUDP, Number: 4789}}
	w.Network.SetFaults(sim.Faults{Closed: closed, Linger: true})
	first := w.dormer(2, applyAll)
	second := w.begin(applyAll)
	w.awaitOutputPhrase(second, "probe pods to terminate")
	w.Network.SetFaults(sim.Faults{Closed: closed})
	for _, r := range []*run{first, second.ends(2)} {
		r.omits("restarting").failsWith("UDP 4789 does not pass", network+" was not changed")
	}
}

func TestOutageIsGuarded(t *testing.T) {
	w := start(t, lab.Options{ExtraWorkers: 1})
	w.dormer(0, "apply --yes --until runtimeclass/windows-2022")
	before := w.steadyState()

	w.part("UDP 4789 is closed", func(w *world) {
		w.wantClosedPortFound("Flannel")
		w.wantState(before, "after the port test failed")
	})
	w.part("Linux is broken beforehand", func(w *world) {
		w.Network.SetFaults(sim.Faults{BadTunnel: linuxTunnel})
		w.dormer(1, applyAll).omits("restarting 3 pods").failsWith("this step changed nothing")
		w.wantState(before, "after the probes failed")
	})
	w.part("Linux fails afterwards", func(w *world) {
		w.Network.SetFaults(sim.Faults{BadTunnel: windowsTunnel})
		w.dormer(1, applyAll).says("restarting 3 pods").failsWith("the old values were restored")
		w.wantState(before, "after the values were put back")
	})
	w.part("the probes cannot be made afterwards", func(w *world) {
		w.Network.SetFaults(sim.Faults{})
		w.kubectl(refusingOnTheNewTunnel, "create -f -")
		w.dormer(2, applyAll).says("restarting 3 pods").failsWith("the old values were restored", "refused by policy")
		w.kubectl(refusingOnTheNewTunnel, "delete -f -")
		w.wantState(before, "after the values were put back")
	})
}
