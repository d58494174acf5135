package platform

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
)

const (
	// defaultMaxPods is the kubelet's default.
	defaultMaxPods = 110
	// EvictionMemory is the free memory, in bytes, below which a kubelet on Windows evicts pods by default.
	EvictionMemory = 500 << 20
	// MinPodMemory, in bytes, must be left for pods after a pool's reservedMemory on kubeadm and Azure.
	MinPodMemory = 1 << 30
)

// KubeletSettings is the part of a cluster's KubeletConfiguration that decides what a node offers to pods.
type KubeletSettings struct {
	SystemReserved map[string]string `json:"systemReserved"`
	KubeReserved   map[string]string `json:"kubeReserved"`
	EvictionHard   map[string]string `json:"evictionHard"`
	MaxPods        int               `json:"maxPods"`
}

var resourceName = regexp.MustCompile(`^[a-z-]+$`)

// ParseKubeletSettings reads the text in kubeadm's ConfigMap kubelet-config.
func ParseKubeletSettings(text string) (KubeletSettings, error) {
	var settings KubeletSettings
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return settings, fmt.Errorf("%s is not valid: %w", snapshot.KubeletConfig, err)
	}
	// The values go onto a command line.
	for name, amount := range settings.SystemReserved {
		if _, err := resource.ParseQuantity(amount); err != nil || !resourceName.MatchString(name) {
			return settings, fmt.Errorf("%s is not valid: systemReserved has %q: %q, which is not an amount of a resource",
				snapshot.KubeletConfig, name, amount)
		}
	}
	return settings, nil
}

// ReservedFor is the value of --system-reserved, which replaces the whole of systemReserved.
// The cluster's amount of memory is meant for Linux.
func (s KubeletSettings) ReservedFor(pool config.Pool) string {
	reserved := map[string]string{}
	maps.Copy(reserved, s.SystemReserved)
	reserved["memory"] = cmp.Or(pool.ReservedMemory, config.DefaultReservedMemory)
	return strings.Join(config.LabelPairs(reserved), ",")
}

// MaxPodsFor is the value of --max-pods, or zero if the cluster's limit will do. addresses is zero if the pod network sets no limit.
func (s KubeletSettings) MaxPodsFor(pool config.Pool, addresses int) int {
	if pool.MaxPods == 0 && addresses < cmp.Or(s.MaxPods, defaultMaxPods) {
		return addresses
	}
	return pool.MaxPods
}

// AllocatableFor is the memory and the number of pods that a node of the pool will offer. It has no memory if the capacity lists none.
func (s KubeletSettings) AllocatableFor(pool config.Pool, addresses int, capacity corev1.ResourceList) corev1.ResourceList {
	pods := cmp.Or(s.MaxPodsFor(pool, addresses), s.MaxPods, defaultMaxPods)
	allocatable := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(int64(pods), resource.DecimalSI)}
	if total := capacity.Memory().Value(); total > 0 {
		reserved := bytesOf(cmp.Or(pool.ReservedMemory, config.DefaultReservedMemory), total) + bytesOf(s.KubeReserved["memory"], total) +
			bytesOf(cmp.Or(s.EvictionHard["memory.available"], strconv.Itoa(EvictionMemory)), total)
		allocatable[corev1.ResourceMemory] = *resource.NewQuantity(max(total-reserved, 0), resource.BinarySI)
	}
	return allocatable
}

// bytesOf reads an amount, or a percentage of the total. Other text counts as zero, since no kubelet would start with it.
func bytesOf(text string, total int64) int64 {
	if number, isPercentage := strings.CutSuffix(text, "%"); isPercentage {
		percent, _ := strconv.ParseFloat(number, 64)
		// The kubelet takes 100% for no threshold.
		if percent >= 100 {
			return 0
		}
		return int64(float64(total) * percent / 100)
	}
	amount, _ := resource.ParseQuantity(text)
	return amount.Value()
}
