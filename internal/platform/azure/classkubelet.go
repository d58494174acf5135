package azure

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Since June 2026 image-builder makes the kubelet a native service with a fixed command line, which ignores
// kubeadm's flags. A kubelet takes taints only when it first registers, so a worker class must rewrite that line before the join.

const (
	rewriteService = "In the class's preKubeadmCommands, add the kubelet's flags and taints to the command line of the service kubelet."
)

var rewritesService = regexp.MustCompile(`(?i)RestartKubelet|binPath|BinaryPathName|ImagePath|Win32_Service|nssm(\.exe)?["']? install`)

// kubeletService is what a worker class shows of its machines' kubelet service. What cannot be read counts in the class's favour.
type kubeletService struct {
	// referenceImage is set if the image is Cluster API's, whose current builds have the native service.
	referenceImage bool
	// rewrittenBefore and rewrittenAfter are set if a command on that side of the join may rewrite the service.
	rewrittenBefore, rewrittenAfter bool
}

type classPatch struct {
	External    *struct{}
	Definitions []struct {
		Selector struct {
			MatchResources struct{ MachineDeploymentClass struct{ Names []string } }
		}
		JSONPatches []struct{ Path string }
	}
}

// patchedPaths lists where a ClusterClass may change the templates of a worker class. The empty path stands for anywhere.
func patchedPaths(patches []classPatch, class string) (paths []string) {
	matches := func(pattern string) bool {
		// A name has no character that makes a pattern invalid.
		matched, _ := path.Match(pattern, class)
		return matched
	}
	for _, patch := range patches {
		if patch.External != nil {
			paths = append(paths, "")
		}
		for _, definition := range patch.Definitions {
			if !slices.ContainsFunc(definition.Selector.MatchResources.MachineDeploymentClass.Names, matches) {
				continue
			}
			for _, operation := range definition.JSONPatches {
				paths = append(paths, operation.Path)
			}
		}
	}
	return paths
}

func serviceOf(vm vmSpec, join liveBootstrap, patched []string) kubeletService {
	isPatched := func(field string) bool {
		field = "/spec/template/spec/" + field + "/"
		return slices.ContainsFunc(patched, func(at string) bool { return strings.HasPrefix(at+"/", field) || strings.HasPrefix(field, at+"/") })
	}
	rewrites := func(commands []string) bool {
		text := strings.ToLower(strings.Join(commands, "\n"))
		for _, f := range join.Files {
			name := strings.ToLower(path.Base(strings.ReplaceAll(f.Path, `\`, "/")))
			// A file without content comes from a Secret.
			if strings.Contains(text, name) && (f.Content == "" || f.Encoding != "" || rewritesService.MatchString(f.Content)) {
				return true
			}
		}
		return rewritesService.MatchString(text)
	}
	isReference := vm.Image == vmImage{} || strings.EqualFold(vm.Image.ComputeGallery.Gallery, referenceGallery)
	return kubeletService{
		referenceImage:  isReference && !isPatched("image/computeGallery/gallery"),
		rewrittenBefore: rewrites(join.PreKubeadmCommands) || isPatched("preKubeadmCommands"),
		rewrittenAfter:  rewrites(join.PostKubeadmCommands) || isPatched("postKubeadmCommands"),
	}
}

// requireKubeletFlags blocks a class whose nodes would register without its taints, unless one of them has shown otherwise.
func (g topologyGroup) requireKubeletFlags(p *plan.Plan) {
	service := g.class.service
	hasJoined := !g.replacesMachines() && slices.ContainsFunc(g.membersOf(g.pool.Name), hasNode)
	if hasJoined || !service.referenceImage || service.rewrittenBefore || service.rewrittenAfter && len(g.pool.Taints) == 0 {
		return
	}
	p.Block(fmt.Sprintf("The worker class %s boots Cluster API's reference image, whose kubelet service ignores the flags that kubeadm writes. "+
		"A node of pool %s would register without its taints, and its Machine would never find it.", g.class.name, g.pool.Name),
		rewriteService+" Or give the class an image of your own whose kubelet runs under nssm. "+orStandalone)
}

func hasNode(m poolMachine) bool { return m.Is.Status.NodeRef.Name != "" }

// windowsHostName shortens an AzureMachine's name as the provider does. The node is named after the host.
func windowsHostName(name string) string {
	const longest = 15
	if len(name) <= longest {
		return name
	}
	return strings.TrimSuffix(name[:9], "-") + "-" + name[len(name)-5:]
}

// requireTaints cordons each node that has registered without the class's taints, and then fails.
func (g topologyGroup) requireTaints(ctx context.Context, machines []poolMachine) error {
	nodes := g.workload.CoreV1().Nodes()
	var cordoned, missing []string
	for _, m := range machines {
		name := m.Is.Status.NodeRef.Name
		if !hasNode(m) {
			name = windowsHostName(m.Is.Spec.InfrastructureRef.Name)
		}
		if name == "" {
			continue
		}
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		lacked := g.lackedTaints(m, node)
		if len(lacked) == 0 {
			continue
		}
		if !node.Spec.Unschedulable {
			if _, err := nodes.Patch(ctx, name, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{}); err != nil {
				return err
			}
		}
		cordoned, missing = append(cordoned, name), lacked
	}
	if len(cordoned) == 0 {
		return nil
	}
	return fmt.Errorf("%s registered without the taint %s, so dormer has cordoned it. The kubelet did not get the flags of the worker class %s: "+
		"an image with a native kubelet service ignores those that kubeadm writes.\n"+
		"%s Or run `dormer remove --pool %s`, and set azure.standalone: true in the pool",
		words.List(cordoned), words.List(missing), g.class.name, rewriteService, g.pool.Name)
}

func (g topologyGroup) lackedTaints(m poolMachine, node *corev1.Node) (lacked []string) {
	// Someone may have taken a taint off a node that was in service before this run.
	inService := hasNode(named(g.members, m.Ref.Name)) && !node.Spec.Unschedulable
	// Only a name ties a node to a Machine that has not found it. One with a providerID is found soon, or is another's.
	mayBeOthers := !hasNode(m) && (node.Spec.ProviderID != "" || snapshot.OS(node) != corev1.Windows)
	if inService || mayBeOthers {
		return nil
	}
	for _, taint := range g.pool.NodeTaints() {
		if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			lacked = append(lacked, taint.ToString())
		}
	}
	// A kubelet that has its flags registers with one of these, and a class that restarts it later may add the first then.
	isNew := func(t corev1.Taint) bool { return t.Key == check.UninitializedTaint || t.Key == check.ClusterAPITaint }
	if len(lacked) == 0 && !hasNode(m) && !g.class.service.rewrittenAfter && !slices.ContainsFunc(node.Spec.Taints, isNew) {
		return []string{check.UninitializedTaint}
	}
	return lacked
}
