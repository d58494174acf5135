package winhost

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/uuid"

	"dormer.dev/dormer/lab/sim"
)

// Sandbox is a pod's pause container.
type Sandbox struct {
	ID, Namespace, Name string
	// NetworkNamespace is empty for a HostProcess pod.
	NetworkNamespace string
}

// Add gives the pod an endpoint that is named as win-overlay and Calico name theirs.
func (r windowsRuntime) Add(pod sim.Sandbox) (remove func()) {
	sandbox := Sandbox{ID: fmt.Sprintf("%x", sha256.Sum256([]byte(uuid.NewUUID()))), Namespace: pod.Pod.Namespace, Name: pod.Pod.Name}
	untrackTask := r.track("task/"+sandbox.ID, pod.Stop)
	untrackEndpoint := r.track("endpoint/"+sandbox.ID, pod.Disconnect)
	r.Change(func(s *State) {
		if !pod.Pod.Spec.HostNetwork && len(s.Networks) > 0 {
			sandbox.NetworkNamespace = string(uuid.NewUUID())
			s.Endpoints = append(s.Endpoints, HNSEndpoint{sandbox.ID + "_" + s.Networks[len(s.Networks)-1].Name, pod.IP})
		}
		s.Sandboxes = append(s.Sandboxes, sandbox)
	})
	return func() {
		untrackTask()
		untrackEndpoint()
		r.Change(func(s *State) {
			s.Sandboxes = slices.DeleteFunc(s.Sandboxes, func(other Sandbox) bool { return other.ID == sandbox.ID })
			s.Endpoints = slices.DeleteFunc(s.Endpoints, func(e HNSEndpoint) bool { return strings.HasPrefix(e.Name, sandbox.ID) })
		})
	}
}

// RemoveNetwork deletes an HNS network and its endpoints. The pods on it keep running, but lose their connectivity.
func (h *Host) RemoveNetwork(name string) {
	var lost []string
	h.Change(func(s *State) {
		s.Networks = slices.DeleteFunc(s.Networks, func(n HNSNetwork) bool { return n.Name == name })
		s.Endpoints = slices.DeleteFunc(s.Endpoints, func(e HNSEndpoint) bool {
			id, isPod := strings.CutSuffix(e.Name, "_"+name)
			if isPod {
				lost = append(lost, id)
			}
			return isPod || e.Name == name+"_ep"
		})
	})
	for _, id := range lost {
		h.stop("endpoint/" + id)
	}
}

// ctrTasks simulates the ctr commands that are not about images.
func (h *Host) ctrTasks(c *call) error {
	line, sandboxes := strings.Join(c.args[:len(c.args)-1], " "), h.State().Sandboxes
	last := c.args[len(c.args)-1]
	if line+" "+last == "--namespace k8s.io tasks list" {
		table := "TASK    PID    STATUS\n"
		for i, sandbox := range sandboxes {
			table += fmt.Sprintf("%s    %d    RUNNING\n", sandbox.ID, 4000+i)
		}
		_, err := fmt.Fprint(c.out, table)
		return err
	}
	i := slices.IndexFunc(sandboxes, func(sandbox Sandbox) bool { return sandbox.ID == last })
	switch {
	case i < 0:
		return fmt.Errorf("ctr: container %q in namespace \"k8s.io\": not found", last)
	case line == "--namespace k8s.io containers info":
		_, err := fmt.Fprint(c.out, sandboxes[i].info())
		return err
	case line == "--namespace k8s.io tasks kill --signal SIGKILL":
		h.stop("task/" + last)
		return nil
	}
	return unknownUse(c)
}

func (s Sandbox) info() string {
	network := ""
	if s.NetworkNamespace != "" {
		network = fmt.Sprintf(`"networkNamespace": %q`, s.NetworkNamespace)
	}
	return fmt.Sprintf(`{
    "ID": %q,
    "Labels": {
        "io.cri-containerd.kind": "sandbox",
        "io.kubernetes.pod.name": %q,
        "io.kubernetes.pod.namespace": %q
    },
    "Spec": {"windows": {"network": {%s}}}
}
`, s.ID, s.Name, s.Namespace, network)
}
