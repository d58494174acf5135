package calico

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const migrate = "Install the Tigera operator of the same Calico version, create an Installation named default with an empty spec, " +
	"and watch it take over with `kubectl get tigerastatus calico`. Then `dormer apply` turns on its Windows data plane."

// convertible are the variables of calico-node that the operator knows. It refuses to take over one that has any other.
var convertible = regexp.MustCompile(`^(FELIX_\w+|CALICO_IPV[46]POOL_\w+|CALICO_(DISABLE_FILE_LOGGING|NETWORKING_BACKEND|ROUTER_ID)|` +
	`IP6?(_AUTODETECTION_METHOD)?|CLUSTER_TYPE|DATASTORE_TYPE|NODENAME|NO_DEFAULT_POOLS|WAIT_FOR_DATASTORE)$`)

// kubesprayVariables are set by Kubespray whatever its inventory says.
var kubesprayVariables = []string{"CALICO_K8S_NODE_REF", "CALICO_STARTUP_LOGLEVEL", "CALICO_MANAGE_CNI"}

// takeoverAdvice says how to move a calico-node that was installed from a manifest to the operator.
func takeoverAdvice(containers []corev1.Container) string {
	var unknown []string
	for _, container := range containers {
		for _, variable := range container.Env {
			if isAgent(container) && !convertible.MatchString(variable.Name) {
				unknown = append(unknown, variable.Name)
			}
		}
	}
	refusal := "The Tigera operator cannot take over a calico-node that has " + words.List(unknown) + ". "
	switch {
	case len(unknown) == 0:
		return migrate
	case len(lists.Without(kubesprayVariables, unknown...)) == 0:
		return refusal + "Kubespray sets these at each run, " +
			"so give the Windows workloads a cluster of their own, with Flannel or with Calico under the operator."
	}
	return refusal + "If you can do without them, remove them from the manifest first. " + migrate
}

// manifestAgent lists the containers of the first DaemonSet that runs calico-node.
func manifestAgent(s *snapshot.Snapshot) []corev1.Container {
	for _, set := range s.DaemonSets {
		if containers := set.Spec.Template.Spec.Containers; slices.ContainsFunc(containers, isAgent) {
			return containers
		}
	}
	return nil
}
