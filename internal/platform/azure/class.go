package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
)

const orStandalone = "Or set azure.standalone: true in the pool. dormer then creates a MachineDeployment outside the topology, " +
	"which cluster upgrades skip until the next `dormer apply`."

// workerClass is a MachineDeployment class for Windows in the cluster's ClusterClass.
type workerClass struct {
	name, vmSize string
	// taints and labels are those that its nodes register with, except the taints that are removed once a node is initialized.
	taints  []string
	labels  map[string]string
	service kubeletService
}

type templateRefs struct {
	Bootstrap, Infrastructure struct{ Ref, TemplateRef reference }
}

type liveClass struct {
	Spec struct {
		Patches []classPatch
		Workers struct {
			MachineDeployments []struct {
				Class string
				// v1beta2 has the references here, and v1beta1 has them under template.
				templateRefs
				Template templateRefs
			}
		}
	}
}

func (c *Cluster) readClass(ctx context.Context) error {
	topology := c.object.Is.Spec.Topology
	if topology == nil {
		return nil
	}
	namespace := cmp.Or(topology.ClassRef.Namespace, topology.ClassNamespace, c.Namespace)
	class, err := get[liveClass](ctx, c.Client, c.classes.Named(namespace, cmp.Or(topology.ClassRef.Name, topology.Class)))
	for _, worker := range class.Is.Spec.Workers.MachineDeployments {
		vmRef := c.vms.Named(namespace, cmp.Or(worker.Infrastructure.TemplateRef.Name, worker.Template.Infrastructure.Ref.Name))
		bootstrapRef := c.bootstraps.Named(namespace, cmp.Or(worker.Bootstrap.TemplateRef.Name, worker.Template.Bootstrap.Ref.Name))
		vm, vmErr := get[template[vmSpec]](ctx, c.Client, vmRef)
		bootstrapTemplate, bootstrapErr := get[template[liveBootstrap]](ctx, c.Client, bootstrapRef)
		err = errors.Join(err, vmErr, bootstrapErr)
		machine := vm.Is.Spec.Template.Spec
		bootstrap := bootstrapTemplate.Is.Spec.Template.Spec
		if machine.OSDisk.OSType == "Windows" {
			found := newWorkerClass(worker.Class, machine.VMSize, bootstrap)
			found.service = serviceOf(machine, bootstrap, patchedPaths(class.Is.Spec.Patches, worker.Class))
			c.windowsClasses = append(c.windowsClasses, found)
		}
	}
	return err
}

func newWorkerClass(name, vmSize string, bootstrap liveBootstrap) workerClass {
	node := bootstrap.JoinConfiguration.NodeRegistration
	class := workerClass{name: name, vmSize: vmSize, labels: parsePairs(node.KubeletExtraArgs["node-labels"])}
	class.taints = splitList(node.KubeletExtraArgs["register-with-taints"])
	if len(class.taints) == 0 {
		for _, taint := range node.Taints {
			class.taints = append(class.taints, taint.ToString())
		}
	}
	class.taints = slices.DeleteFunc(class.taints, func(taint string) bool { return strings.Contains(taint, "/uninitialized") })
	return class
}

// classFor picks the pool's worker class. If it cannot, it blocks the plan and lists the choices.
func (c *Cluster) classFor(p *plan.Plan, pool config.Pool) (workerClass, bool) {
	names := lists.Map(c.windowsClasses, func(class workerClass) string { return class.name })
	i := slices.Index(names, pool.Azure.Class)
	if pool.Azure.Class == "" && len(names) == 1 && !pool.Azure.DescribesMachines() {
		i = 0
	}
	switch {
	case len(names) == 0:
		p.Block(fmt.Sprintf("%s uses a ClusterClass that has no Windows worker class.", c.ref()), "Add one to the ClusterClass. "+orStandalone)
	case i < 0:
		p.Block(fmt.Sprintf("%s uses a ClusterClass, and pool %s does not name one of its Windows worker classes: %s.",
			c.ref(), pool.Name, strings.Join(names, ", ")),
			"Set the pool's azure.class to one of them, and set only the size beside it. "+orStandalone)
	case !slices.Equal(slices.Sorted(slices.Values(c.windowsClasses[i].taints)), slices.Sorted(slices.Values(pool.Taints))):
		p.Block(fmt.Sprintf("The nodes of the worker class %s register with the taints [%s], but pool %s has [%s].",
			names[i], strings.Join(c.windowsClasses[i].taints, ", "), pool.Name, strings.Join(pool.Taints, ", ")),
			"Set the same taints in the class's KubeadmConfigTemplate and in the pool. "+orStandalone)
	default:
		return c.windowsClasses[i], true
	}
	return workerClass{}, false
}
