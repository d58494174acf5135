package azure

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

// pluginFolder replaces a default folder that any user can write to. The kubelet runs the programs that it finds there.
const pluginFolder = "C:/k/volume-plugins"

func readKubeletSettings(s *snapshot.Snapshot) (platform.KubeletSettings, error) {
	stored, err := s.ConfigMap(snapshot.KubeletConfig.Namespace, snapshot.KubeletConfig.Name)
	if err != nil || stored == nil {
		return platform.KubeletSettings{}, err
	}
	return platform.ParseKubeletSettings(stored.Data["kubelet"])
}

func (c *Cluster) kubeletFlags(pool config.Pool, kubernetes *version.Version) []argument {
	flags := append(kubeletArguments(pool, kubernetes, c.kubelet.ReservedFor(pool)), argument{"volume-plugin-dir", pluginFolder})
	if maxPods := c.kubelet.MaxPodsFor(pool, c.network.MaxPods(c.snapshot, pool)); maxPods != 0 {
		flags = append(flags, argument{"max-pods", strconv.Itoa(maxPods)})
	}
	return flags
}

// noteTooManyPods adds a note if the network's limit of pods for each node has fallen since the pool's templates were created.
// The limit is not part of their name, so dormer does not replace them.
func (d standaloneDeployment) noteTooManyPods(p *plan.Plan) {
	stored := findByName(d.bootstrapTemplates, d.bootstrap.Ref.Name)
	limit := d.kubelet.MaxPodsFor(d.pool, d.network.MaxPods(d.snapshot, d.pool))
	if stored.Object == nil || d.revision == 1 || limit == 0 {
		return
	}
	maxPods, err := strconv.Atoi(stored.Is.Spec.Template.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs["max-pods"])
	if err != nil || maxPods > limit {
		p.Notef("%s now gives a new node of pool %s addresses for only %d pods. "+
			"Its kubelet would accept more pods, and those would never start. "+
			"Add `maxPods: %[3]d` to the pool. This replaces its machines.", d.network.Info().Name, d.pool.Name, limit)
	}
}

// requireMemory blocks a reservedMemory that leaves too little for pods. Any node with the pool's VM size shows the total memory.
func (d standaloneDeployment) requireMemory(s *snapshot.Snapshot, p *plan.Plan) {
	reserved, err := apiresource.ParseQuantity(d.pool.ReservedMemory)
	node := lists.Find(s.Nodes, func(node *corev1.Node) bool {
		return strings.EqualFold(node.Labels[corev1.LabelInstanceTypeStable], d.machine.VMSize) && !node.Status.Capacity.Memory().IsZero()
	})
	if err != nil || node == nil {
		return
	}
	if memory := node.Status.Capacity.Memory().Value(); memory-reserved.Value() < platform.MinPodMemory {
		p.Block(fmt.Sprintf("Pool %s has reservedMemory %s, and a VM of the size %s has %dMi. That leaves less than 1Gi for pods.",
			d.pool.Name, d.pool.ReservedMemory, d.machine.VMSize, memory>>20), "Lower reservedMemory, or give the pool a larger azure.vmSize.")
	}
}

// predictAllocatable changes the allocatable resources of a current node to those that its replacement will have.
func (d standaloneDeployment) predictAllocatable(allocatable corev1.ResourceList) {
	live := d.machineSpecOf(d.pool.Name)
	bootstrap := findByName(d.bootstrapTemplates, live.Bootstrap.ConfigRef.Name).Is.Spec.Template.Spec
	before := bootstrap.JoinConfiguration.NodeRegistration.KubeletExtraArgs
	if allocatable == nil || before == nil {
		return
	}
	after := snapshot.Arguments{}
	for _, flag := range d.flags {
		after[flag.Name] = flag.Value
	}
	if maxPods, err := apiresource.ParseQuantity(after["max-pods"]); err == nil {
		allocatable[corev1.ResourcePods] = maxPods
	}
	was, now := reservedBy(before), reservedBy(after)
	for name, amount := range allocatable {
		amount.Add(was[name])
		amount.Sub(now[name])
		allocatable[name] = amount
	}
}

func reservedBy(flags snapshot.Arguments) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for name, text := range parsePairs(flags["system-reserved"]) {
		if amount, err := apiresource.ParseQuantity(text); err == nil {
			amounts[corev1.ResourceName(name)] = amount
		}
	}
	return amounts
}

// splitList splits a flag's value at its commas, and leaves out empty items.
func splitList(text string) []string { return lists.Without(strings.Split(text, ","), "") }

// parsePairs parses a value of the form KEY=VALUE,KEY=VALUE.
func parsePairs(text string) map[string]string {
	pairs := map[string]string{}
	for _, pair := range splitList(text) {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	return pairs
}
