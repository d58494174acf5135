package azure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

// pluginFolder replaces a default that any user can write to. The kubelet runs the programs that it finds there.
const pluginFolder = "C:/k/volume-plugins"

func readKubeletSettings(s *snapshot.Snapshot) (platform.KubeletSettings, error) {
	stored, err := s.ConfigMap(snapshot.KubeletConfig.Namespace, snapshot.KubeletConfig.Name)
	if err != nil || stored == nil {
		return platform.KubeletSettings{}, err
	}
	return platform.ParseKubeletSettings(stored.Data["kubelet"])
}

func (k *Cluster) kubeletFlags(pool config.Pool, kubernetes *version.Version) []argument {
	flags := append(kubeletArguments(pool, kubernetes, k.kubelet.ReservedFor(pool)), argument{"volume-plugin-dir", pluginFolder})
	if maxPods := k.kubelet.MaxPodsFor(pool, k.network.MaxPods(k.snapshot, pool)); maxPods != 0 {
		flags = append(flags, argument{"max-pods", strconv.Itoa(maxPods)})
	}
	return flags
}

// noteTooManyPods covers a limit that has fallen since the pool's templates were made. Their name leaves it out, so they stay as they are.
func (g ownGroup) noteTooManyPods(p *plan.Plan) {
	stored, most := named(g.joins, g.bootstrap.Ref.Name), g.kubelet.MaxPodsFor(g.pool, g.network.MaxPods(g.snapshot, g.pool))
	if stored.Object == nil || g.revision == 1 || most == 0 {
		return
	}
	offered, err := strconv.Atoi(stored.Is.Spec.Template.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs["max-pods"])
	if err != nil || offered > most {
		p.Note(fmt.Sprintf("%s now gives a new node of pool %s addresses for %d pods, and its kubelet would accept more, which would never start. "+
			"Add `maxPods: %[3]d` to the pool. That replaces its machines.", g.network.Info().Name, g.pool.Name, most))
	}
}

// requireMemory blocks a reservedMemory that leaves pods next to nothing. Any node of the pool's VM size tells how much there is.
func (g ownGroup) requireMemory(s *snapshot.Snapshot, p *plan.Plan) {
	reserved, err := apiresource.ParseQuantity(g.pool.ReservedMemory)
	i := slices.IndexFunc(s.Nodes, func(node corev1.Node) bool {
		return strings.EqualFold(node.Labels[corev1.LabelInstanceTypeStable], g.machine.VMSize) && !node.Status.Capacity.Memory().IsZero()
	})
	if err != nil || i < 0 {
		return
	}
	if memory := s.Nodes[i].Status.Capacity.Memory().Value(); memory-reserved.Value() < platform.MinPodMemory {
		p.Block(fmt.Sprintf("Pool %s has reservedMemory %s, and a VM of the size %s has %dMi. That leaves less than 1Gi for pods.",
			g.pool.Name, g.pool.ReservedMemory, g.machine.VMSize, memory>>20), "Lower reservedMemory, or give the pool a larger azure.vmSize.")
	}
}

// foreseeRoom turns what a present node offers to pods into what its successor will.
func (g ownGroup) foreseeRoom(allocatable corev1.ResourceList) {
	live := groupOf(g.groups, g.Name, g.pool.Name).Is.Spec.Template.Spec
	before := named(g.joins, live.Bootstrap.ConfigRef.Name).Is.Spec.Template.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs
	if allocatable == nil || before == nil {
		return
	}
	after := snapshot.Arguments{}
	for _, flag := range g.flags {
		after[flag.Name] = flag.Value
	}
	if most, err := apiresource.ParseQuantity(after["max-pods"]); err == nil {
		allocatable[corev1.ResourcePods] = most
	}
	was, now := reservedBy(before), reservedBy(after)
	for name, room := range allocatable {
		room.Add(was[name])
		room.Sub(now[name])
		allocatable[name] = room
	}
}

func reservedBy(flags snapshot.Arguments) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for pair := range strings.SplitSeq(flags["system-reserved"], ",") {
		name, text, _ := strings.Cut(pair, "=")
		if amount, err := apiresource.ParseQuantity(text); err == nil {
			amounts[corev1.ResourceName(name)] = amount
		}
	}
	return amounts
}
