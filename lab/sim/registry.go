package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/tools"
)

// Registry derives an image's platforms from its name. An image with "missing" in its name does not exist.
type Registry struct {
	// Internet is nil if there is no simulated internet.
	Internet *Internet

	pullsBlocked atomic.Bool

	mutex     sync.Mutex
	misplaced []string
	access    map[string]Access
}

// Access is where a node gets images from. The zero Access has nothing cached, and reaches every registry.
type Access struct {
	// Cached images came with the node's disk.
	Cached []string
	// NoInternet makes every pull fail, except from the registries in Private.
	NoInternet bool
	// Private lists the hosts of registries inside the network.
	Private []string
}

// SetAccess replaces a node's Access. The node need not have registered yet, and keeps the images that it has pulled.
func (r *Registry) SetAccess(node string, access Access) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.access == nil {
		r.access = map[string]Access{}
	}
	r.access[node] = access
}

func (r *Registry) accessOf(node string) Access {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.access[node]
}

// isCached reports whether a container starts from the node's cache, without a pull.
func (r *Registry) isCached(node *corev1.Node, container corev1.Container) bool {
	return container.ImagePullPolicy != corev1.PullAlways && slices.Contains(r.accessOf(node.Name).Cached, container.Image)
}

// BlockPulls keeps pulls on Windows from finishing until release is called.
func (r *Registry) BlockPulls() (release func()) {
	r.pullsBlocked.Store(true)
	return func() { r.pullsBlocked.Store(false) }
}

// TakeMisplacedPods lists every pod with a Linux image that was bound to a Windows node since the last call.
func (r *Registry) TakeMisplacedPods() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	misplaced := r.misplaced
	r.misplaced = nil
	return misplaced
}

func (r *Registry) noteBinding(node *corev1.Node, pod *corev1.Pod) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, container := range pod.Spec.Containers {
		if osOf(node) == corev1.Windows && isLinuxOnly(container.Image) {
			r.misplaced = append(r.misplaced, pod.Namespace+"/"+pod.Name)
		}
	}
}

var windowsBuilds = map[string]string{"ltsc2019": "10.0.17763", "ltsc2022": "10.0.20348", "ltsc2025": "10.0.26100"}

func isLinuxOnly(image string) bool {
	return !strings.Contains(image, "agnhost") && !strings.Contains(image, "windows") &&
		!strings.Contains(image, "servercore") && !strings.Contains(image, AzureNodeManager)
}

func osOf(node *corev1.Node) corev1.OSName { return corev1.OSName(node.Labels[corev1.LabelOSStable]) }

// Pull gets an image for a node.
func (r *Registry) Pull(ctx context.Context, node *corev1.Node, e Egress, image string) error {
	errPlatform := errors.New("no match for platform in manifest: not found")
	if err := r.Fetch(node.Name, e, image); err != nil {
		return fmt.Errorf("failed to resolve reference: failed to do request: %w", err)
	}
	switch windows := osOf(node) == corev1.Windows; {
	case strings.Contains(image, "missing"):
		return errors.New("failed to resolve reference: not found")
	case windows && isLinuxOnly(image), !windows && strings.Contains(image, "windows"):
		return errPlatform
	case !windows:
		return nil
	}
	host := node.Labels[corev1.LabelWindowsBuild]
	for tag, build := range windowsBuilds {
		if strings.Contains(image, tag) && build != host && (build < windowsBuilds["ltsc2022"] || build > host) {
			return errPlatform
		}
	}
	return tools.Until(ctx, func() bool { return !r.pullsBlocked.Load() })
}
