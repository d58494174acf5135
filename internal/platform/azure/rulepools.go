package azure

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

type machineDeployment struct {
	Spec struct {
		ClusterName string
		Template    struct {
			Spec struct {
				Version           string
				Bootstrap         struct{ ConfigRef struct{ Name string } }
				InfrastructureRef struct{ Name string }
			}
		}
	}
}

type machineTemplate struct {
	OSDisk struct{ OSType string }
	Image  *struct {
		Marketplace    struct{ Publisher, Offer string }
		ComputeGallery struct{ Name string }
	}
}

// poolTemplate is one template of a pool. Its Object is nil if the template was not read.
type poolTemplate[T any] struct {
	*cluster.Object
	spec T
	// reportedOS is the operating system that the Azure provider reports to the autoscaler in a machine template's status.
	reportedOS string
}

// checkedPool is a MachineDeployment and its templates, as far as they were read.
type checkedPool struct {
	deployment snapshot.Typed[machineDeployment]
	version    *version.Version
	machine    poolTemplate[machineTemplate]
	bootstrap  poolTemplate[snapshot.Bootstrap]
}

func poolTemplates[T any](in *check.Input, kind cluster.Kind) (all []poolTemplate[T], named func(namespace, name string) poolTemplate[T]) {
	byRef := map[cluster.Ref]poolTemplate[T]{}
	for _, found := range snapshot.All[template[T]](in.Snapshot, kind) {
		byRef[found.Ref] = poolTemplate[T]{found.Object, found.Is.Spec.Template.Spec, found.Is.Status.NodeInfo.OperatingSystem}
		all = append(all, byRef[found.Ref])
	}
	return all, func(namespace, name string) poolTemplate[T] { return byRef[kind.Named(namespace, name)] }
}

func (p checkedPool) isWindows() bool {
	image := p.machine.spec.Image
	return p.machine.spec.OSDisk.OSType == "Windows" ||
		strings.HasPrefix(p.bootstrap.spec.JoinConfiguration.NodeRegistration.CRISocket, "npipe:") ||
		image != nil && (strings.Contains(image.Marketplace.Offer, "windows") || strings.HasPrefix(image.ComputeGallery.Name, "capi-win"))
}

// windowsPools lists the Windows pools. An unused template counts as a pool only if its MachineDeployment may be missing from the files.
func windowsPools(in *check.Input) []checkedPool {
	machines, machineNamed := poolTemplates[machineTemplate](in, cluster.AzureMachineTemplates)
	bootstraps, bootstrapNamed := poolTemplates[snapshot.Bootstrap](in, cluster.KubeadmConfigTemplates)
	var all []checkedPool
	for _, deployment := range snapshot.All[machineDeployment](in.Snapshot, cluster.MachineDeployments) {
		spec := deployment.Is.Spec.Template.Spec
		namespace := deployment.Ref.Namespace
		own, _ := version.ParseGeneric(spec.Version)
		vm := machineNamed(namespace, spec.InfrastructureRef.Name)
		all = append(all, checkedPool{deployment, own, vm, bootstrapNamed(namespace, spec.Bootstrap.ConfigRef.Name)})
	}
	// Sort the newest version first. Of the pools that share a template only the first is reported, and the newest kubelet refuses the most
	// flags.
	oldest := version.MajorMinor(0, 0)
	slices.SortStableFunc(all, func(a, b checkedPool) int {
		return cmp.Compare(cmp.Or(b.version, oldest).Minor(), cmp.Or(a.version, oldest).Minor())
	})
	used := map[*cluster.Object]bool{}
	for _, p := range all {
		used[p.machine.Object], used[p.bootstrap.Object] = true, true
	}
	mayBeUsed := func(o *cluster.Object) bool {
		return !used[o] && !in.Covers(cluster.MachineDeployments, o.Ref.Namespace)
	}
	for _, m := range machines {
		if mayBeUsed(m.Object) {
			all = append(all, checkedPool{machine: m})
		}
	}
	for _, b := range bootstraps {
		if mayBeUsed(b.Object) {
			all = append(all, checkedPool{bootstrap: b})
		}
	}
	return lists.Where(all, checkedPool.isWindows)
}

func hasPools(in *check.Input) bool { return len(windowsPools(in)) > 0 }

// withTemplate lists the pools whose template of the kind was read. It returns one pool for each template.
func withTemplate(in *check.Input, kind cluster.Kind) []checkedPool {
	reported := map[*cluster.Object]bool{}
	var found []checkedPool
	for _, p := range windowsPools(in) {
		object := p.machine.Object
		if kind == cluster.KubeadmConfigTemplates {
			object = p.bootstrap.Object
		}
		if object == nil {
			in.Sees(kind, "")
		} else if !reported[object] {
			found = append(found, p)
		}
		reported[object] = true
	}
	return found
}
