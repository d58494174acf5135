package snapshot

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
)

const (
	calicoV3Group = "projectcalico.org"
	calicoV3      = calicoV3Group + "/v3"
)

func isCalicoKind(kind cluster.Kind) bool { return kind.Group() == cluster.CalicoIPPools.Group() }

// InCalicoV3 translates a kind of crd.projectcalico.org to projectcalico.org/v3. It returns any other kind unchanged.
func InCalicoV3(kind cluster.Kind) cluster.Kind {
	if kind == cluster.CalicoIPAMConfigs {
		return cluster.Kind{APIVersion: calicoV3, Kind: "IPAMConfiguration", Resource: "ipamconfigurations"}
	}
	if isCalicoKind(kind) {
		kind.APIVersion = calicoV3
	}
	return kind
}

// CalicoUsesV3 reports whether Calico keeps its objects as CRDs of projectcalico.org/v3. A cluster that serves both groups
// usually has Calico's API server. Only calico-node's setting tells that from a migration that has left the old CRDs behind.
func (s *Snapshot) CalicoUsesV3() bool {
	agent := s.DaemonSet("calico-system", "calico-node")
	return s.servesOnlyCalicoV3 || agent != nil && slices.ContainsFunc(agent.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return slices.Contains(c.Env, corev1.EnvVar{Name: "CALICO_API_GROUP", Value: calicoV3})
	})
}
