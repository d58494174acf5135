// Package providers lists the platforms, pod networks and node add-ons that dormer supports.
// It is the only package that imports them. docs/architecture.md says how to add one.
package providers

import (
	"slices"

	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/network/flannel"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/azure"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/platform/kubeadm"
)

// All returns the lists.
func All() platform.Providers {
	return platform.Providers{
		Platforms:    []platform.Provider{kubeadm.Provider{}, eks.Provider{}, azure.Provider{}},
		NetworkRules: slices.Concat(flannel.Rules, calico.Rules, kubeproxy.Rules),
	}
}
