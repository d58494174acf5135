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

// Since June 2026, image-builder installs the kubelet as a native service with a fixed command line, which ignores kubeadm's flags.
// A kubelet sets taints only when it first registers, so a worker class must rewrite that command line before kubeadm join.

const howToRewriteService = "In the class's preKubeadmCommands, " +
	"add the kubelet's flags and taints to the command line of the kubelet service."

var rewritesService = regexp.MustCompile(`(?i)RestartKubelet|binPath|BinaryPathName|ImagePath|Win32_Service|nssm(\.exe)?["']? install`)

// kubeletService is what a worker class reveals about the kubelet service of its machines.
// Where dormer cannot read a script or a patch, it assumes that the class is correct.
type kubeletService struct {
	// referenceImage is set if the image is Cluster API's, whose current builds have the native service.
	referenceImage bool
	// rewrittenBefore and rewrittenAfter are set if a command before or after kubeadm join may rewrite the service.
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

// patchedPaths lists the paths that a ClusterClass may patch in the templates of a worker class. The empty path means any path.
func patchedPaths(patches []classPatch, class string) (paths []string) {
	matches := func(pattern string) bool {
		// A class name cannot contain a character that makes a pattern invalid.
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

func serviceOf(vm vmSpec, bootstrap liveBootstrap, patched []string) kubeletService {
	isPatched := func(field string) bool {
		field = "/spec/template/spec/" + field + "/"
		return slices.ContainsFunc(patched, func(at string) bool { return strings.HasPrefix(at+"/", field) || strings.HasPrefix(field, at+"/") })
	}
	rewrites := func(commands []string) bool {
		text := strings.ToLower(strings.Join(commands, "\n"))
		for _, f := range bootstrap.Files {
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
		rewrittenBefore: rewrites(bootstrap.PreKubeadmCommands) || isPatched("preKubeadmCommands"),
		rewrittenAfter:  rewrites(bootstrap.PostKubeadmCommands) || isPatched("postKubeadmCommands"),
	}
}

// requireKubeletFlags blocks a class whose nodes would register without its taints, unless a node of the class has already joined.
func (d topologyDeployment) requireKubeletFlags(p *plan.Plan) {
	service := d.class.service
	hasJoined := !d.replacesMachines() && slices.ContainsFunc(d.machinesOf(d.pool.Name), hasNode)
	if hasJoined || !service.referenceImage || service.rewrittenBefore || service.rewrittenAfter && len(d.pool.Taints) == 0 {
		return
	}
	p.Block(fmt.Sprintf("The worker class %s uses Cluster API's reference image, "+
		"whose kubelet service ignores the flags that kubeadm writes. "+
		"A node of pool %s would register without its taints, and Cluster API would never match it to its Machine.", d.class.name, d.pool.Name),
		howToRewriteService+" Or give the class an image of your own whose kubelet runs under nssm. "+orStandalone)
}

func hasNode(m poolMachine) bool { return m.Is.Status.NodeRef.Name != "" }

// windowsHostName shortens an AzureMachine's name as the Azure provider does. The node has the same name as the host.
func windowsHostName(name string) string {
	const maxLength = 15
	if len(name) <= maxLength {
		return name
	}
	return strings.TrimSuffix(name[:9], "-") + "-" + name[len(name)-5:]
}

// requireTaints cordons each node that has registered without the class's taints, and then fails.
func (d topologyDeployment) requireTaints(ctx context.Context, machines []poolMachine) error {
	nodes := d.workload.CoreV1().Nodes()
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
		}
		if err != nil {
			return err
		}
		absent := d.missingTaints(m, node)
		if len(absent) == 0 {
			continue
		}
		if !node.Spec.Unschedulable {
			cordon := []byte(`{"spec": {"unschedulable": true}}`)
			if _, err := nodes.Patch(ctx, name, types.MergePatchType, cordon, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
		cordoned = append(cordoned, name)
		missing = absent
	}
	if len(cordoned) == 0 {
		return nil
	}
	return fmt.Errorf("%s registered without the taint %s, so dormer has cordoned it. "+
		"The kubelet did not get the flags of the worker class %s: "+
		"an image with a native kubelet service ignores those that kubeadm writes.\n"+
		"%s Or run `dormer remove --pool %s`, and set azure.standalone: true in the pool",
		words.List(cordoned), words.List(missing), d.class.name, howToRewriteService, d.pool.Name)
}

func (d topologyDeployment) missingTaints(m poolMachine, node *corev1.Node) (absent []string) {
	// A user may have removed a taint from a node that was in service before this run.
	inService := hasNode(findByName(d.allMachines, m.Ref.Name)) && !node.Spec.Unschedulable
	// A Machine without a nodeRef is matched to its node only by name.
	// A node that has a providerID either gets its nodeRef soon, or belongs to another Machine.
	mayBeUnrelated := !hasNode(m) && (node.Spec.ProviderID != "" || snapshot.OS(node) != corev1.Windows)
	if inService || mayBeUnrelated {
		return nil
	}
	for _, taint := range d.pool.NodeTaints() {
		if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			absent = append(absent, taint.ToString())
		}
	}
	// A kubelet that got its flags registers with one of these taints. A class that restarts it after the join may add the first later.
	isNew := func(t corev1.Taint) bool { return t.Key == check.UninitializedTaint || t.Key == check.ClusterAPITaint }
	if len(absent) == 0 && !hasNode(m) && !d.class.service.rewrittenAfter && !slices.ContainsFunc(node.Spec.Taints, isNew) {
		return []string{check.UninitializedTaint}
	}
	return absent
}
