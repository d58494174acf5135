package azure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// linuxStep is the last step of a creation. While the ledger owes it, the cluster is not looked into.
const linuxStep = "cluster/linux"

const notInstalled = "dormer installs the cloud provider and %s, and no other add-on: no storage driver (azuredisk-csi-driver, azurefile-csi-driver), " +
	"metrics-server, cluster autoscaler, ingress controller or MachineHealthCheck. " +
	"Only the control plane has the rights that a storage driver's controller needs, so set controller.runOnControlPlane in its chart."

// Creation is what was read for a cluster that is not there yet, or not finished.
type Creation struct {
	blueprint
	network  network.Info
	present  []*cluster.Object
	blockers []plan.Blocker
}

// ReadCreation gives nil unless the file asks for a cluster that dormer has still to make.
func (m *Management) ReadCreation(ctx context.Context, settings config.Azure, networks network.List) (*Creation, error) {
	if settings.New == nil {
		return nil, nil
	}
	if err := m.RequireProviders(ctx); err != nil {
		// A cluster that is there has no more need of them.
		if live, _ := get[liveCluster](ctx, m.Client, m.ref()); live.Object != nil {
			return nil, nil
		}
		return nil, err
	}
	live, err := m.Client.Get(ctx, m.ref())
	ledger, failed := m.ReadState(ctx)
	if err := errors.Join(err, failed); err != nil || live != nil && (!m.isOwn(live) || !ledger.IsUnfinished(linuxStep)) {
		return nil, err
	}
	c := &Creation{blueprint: m.blueprint(settings), network: networkForNewCluster(networks)}
	for _, wanted := range append(c.objects(), c.addOns()...) {
		if found, err := m.Client.Get(ctx, wanted.Ref); err != nil {
			return nil, err
		} else if found != nil {
			c.present = append(c.present, found)
		}
	}
	return c, c.inspect(ctx, live == nil)
}

// RequireProviders fails unless the management cluster has all that a new cluster is made of.
func (m *Management) RequireProviders(ctx context.Context) error {
	var missing []string
	for _, kind := range []cluster.Kind{m.clusters, m.bootstraps, m.controlPlanes, m.azureClusters, m.charts} {
		if kind.APIVersion == "" {
			missing = append(missing, kind.Kind)
		} else if _, err := m.Client.List(ctx, kind.Named(m.Namespace, ""), cluster.OwnSelector); apierrors.IsNotFound(err) {
			// Providers share a group.
			missing = append(missing, kind.Kind)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster at %s does not serve %s.\n%s", m.Client.Config.Host, strings.Join(missing, ", "), HowToManage)
}

const ifMoved = "If the cluster runs already and its objects were moved, name their new management cluster with --context: a second creation would take over its resources in Azure."

func (c *Creation) inspect(ctx context.Context, fresh bool) error {
	block := func(problem, fix string) { c.blockers = append(c.blockers, plan.Blocker{Problem: problem, Fix: fix}) }
	if _, err := os.Lstat(c.Kubeconfig); err == nil && fresh {
		block(c.Kubeconfig+" exists, and the new cluster's credentials would go there.", ifMoved+" Otherwise move the file away, or set azure.new.kubeconfig.")
	} else if _, err := os.Stat(filepath.Dir(c.Kubeconfig)); err != nil {
		block("There is no folder for "+c.Kubeconfig+".", "Make it, or set azure.new.kubeconfig.")
	}
	if namespace, err := c.Client.Get(ctx, cluster.Namespaces.Named("", c.Namespace)); namespace == nil && err == nil {
		block("The management cluster has no namespace "+c.Namespace+".", "kubectl create namespace "+c.Namespace)
	}
	if c.ClientSecretName == "" {
		return nil
	}
	secret, err := c.Client.Get(ctx, cluster.Secrets.Named(c.Namespace, c.ClientSecretName))
	if err != nil {
		return err
	}
	if password, _ := cmp.Or(secret, &cluster.Object{}).Lookup([]string{"data", "clientSecret"}); password == nil {
		// The name is not echoed, in case it is the password.
		block("The Secret that azure.new.clientSecretName names does not exist, or has no key clientSecret.",
			"kubectl -n "+c.Namespace+" create secret generic NAME --from-file=clientSecret=FILE")
	}
	return nil
}

// Plan makes the Linux side. windows plans the rest, once there is a cluster to read.
func (c *Creation) Plan(file *config.Config, windows plan.Stage) *plan.Plan {
	p := plan.New()
	p.Versions["kubernetes"], p.Versions["cloud-provider-azure"] = c.Version, cloudChart
	p.Versions[strings.ToLower(c.network.Name)] = c.networkChart().Version
	p.Management = &plan.Files{
		Objects: append(c.objects(), c.addOns()...),
		Next: "Cluster API now makes the cluster. When its Linux nodes are Ready, " +
			"run `dormer export manifests` with another --out for the Windows side, or `dormer apply`.",
	}
	c.refuse(p, file)
	if len(c.present) == 0 {
		p.Note(ifMoved)
	}
	create := func(id, description string, objects []*cluster.Object) {
		step := creation(id, slices.DeleteFunc(objects, func(wanted *cluster.Object) bool {
			return slices.ContainsFunc(c.present, func(o *cluster.Object) bool { return o.Ref == wanted.Ref })
		}))
		p.Satisfied(id)
		if len(step.Changes) > 0 {
			step.Description = description
			p.Then(step)
		}
	}
	then := func(step *plan.Step, action plan.Action) {
		step.OnManagement, step.Impact.Effect, step.Action = true, plan.Adds, action
		p.Then(step)
	}
	create("cluster/create", fmt.Sprintf("Create the cluster %s at Kubernetes %s in %s, with %s in its control plane and %s for Linux",
		c.Name, c.Version, c.Location, words.Count(c.ControlPlane.Size, "machine"), words.Count(c.Linux.Size, "machine")), c.objects())
	then(&plan.Step{ID: "cluster/control-plane", Description: "Wait for the control plane, and write its kubeconfig to " + c.Kubeconfig, Access: cluster.Secrets.Named(c.Namespace, c.Name+"-kubeconfig").Access("get")},
		plan.ActionFunc(c.awaitControlPlane))
	create("cluster/add-ons", "Install the cloud provider and "+c.network.Name+" from their charts", c.addOns())
	then(&plan.Step{ID: linuxStep, Description: "Wait for the Linux nodes", Tracking: plan.UntilDone}, plan.ActionFunc(c.awaitLinux))

	last := &plan.Step{ID: "windows", Description: "Set up " + c.network.Name + " for Windows, add the pools and verify them", Reason: "Its steps are planned once the cluster answers. If they do more than add, you are asked again."}
	for _, pool := range file.Pools {
		last.Inputs = append(last.Inputs, plan.Input{Name: "pool " + pool.Name, Value: string(cluster.JSON(pool))})
	}
	then(last, windows)
	p.Note(fmt.Sprintf(notInstalled, c.network.Name))
	return p
}

func (c *Creation) refuse(p *plan.Plan, file *config.Config) {
	p.Blockers = append(p.Blockers, c.blockers...)
	if kubernetes := version.MustParseSemantic(c.Version); check.UpgradePath(kubernetes) != "" || kubernetes.Minor() > newestMinor {
		p.Block(fmt.Sprintf("This dormer creates clusters of Kubernetes %s to 1.%d.", check.MinVersion, newestMinor), "Change azure.new.version.")
	}
	for _, object := range c.present {
		if !c.isOwn(object) {
			p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this cluster.", object.Ref), "Give the cluster another name.")
		} else if object.Meta.DeletionTimestamp != nil {
			p.Block(fmt.Sprintf("%s is being deleted.", object.Ref), "Finish that first: dormer remove --delete-cluster "+c.Name)
		}
	}
	if c.ControlPlane.Image.IsReference() || c.Linux.Image.IsReference() {
		p.Note(referenceWarning(imageOf(config.AzureImage{}, linuxImage, c.Version).ComputeGallery, c.Location))
	}
	// What would stop the pools must stop the cluster too.
	c.refuseForNetwork(p, file)
	for _, pool := range file.Pools {
		kubernetes := "v" + strings.TrimPrefix(cmp.Or(pool.Azure.Version, c.Version), "v")
		refuseForeignSettings(p, pool)
		requireVersion(p, pool, kubernetes, c.Version, false)
		requireSecurity(p, pool)
		requireImage(p, pool, windowsVM(pool, kubernetes, nil).Image, c.Location)
		if c.Name+"-"+pool.Name == c.linuxPoolName() || pool.Azure.Class != "" || cmp.Or(pool.Azure.Subnet, newNodeSubnet) != newNodeSubnet {
			p.Block(fmt.Sprintf("Pool %s does not fit a new cluster, which has the Linux pool md-0, the subnet %s, and no ClusterClass.", pool.Name, newNodeSubnet), "Give it another name, and leave out class and subnet.")
		}
	}
}

func (c *Creation) awaitControlPlane(ctx context.Context, run *plan.Run) error {
	seen := progress{}
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := get[liveCluster](ctx, c.Client, c.ref())
		status := live.Is.Status
		if err != nil || live.Is.isInitialized() {
			return wait.Done, err
		}
		unmet := firstUnmet(status.Conditions, clusterConditions)
		stage, _, _ := strings.Cut(unmet, ",")
		return seen.at(status.Phase+stage, strings.TrimSuffix(fmt.Sprintf("%s, which is %s; %s", c.ref(), cmp.Or(status.Phase, "new"), unmet), "; ")), nil
	})
	if err != nil {
		return err
	}
	text, err := c.kubeconfig(ctx)
	if err != nil {
		return err
	}
	return writeKubeconfig(run, c.Kubeconfig, text)
}

// writeKubeconfig never writes over a file, and lets only its owner read the new one.
func writeKubeconfig(run *plan.Run, path string, text []byte) error {
	if _, err := os.Lstat(path); err == nil {
		if there, _ := bounded.ReadFile(path, len(text)); !bytes.Equal(there, text) {
			run.Note(path + " holds something else, and is left as it is. `clusterctl get kubeconfig` prints the cluster's.")
		}
		return nil
	}
	file, err := output.Prepare(path, output.Kind{Private: true}, nil)
	if err != nil {
		return err
	}
	if err := file.Write(text); err != nil {
		return err
	}
	run.Note("The cluster's kubeconfig is in " + path + ". It gives full control of the cluster: keep it out of version control.")
	return nil
}

func (c *Creation) awaitLinux(ctx context.Context, run *plan.Run) error {
	workload, err := c.Workload(ctx)
	if err != nil {
		return err
	}
	if err := c.network.Installer.Await(ctx, workload, run.Wait); err != nil {
		return err
	}
	// Whoever made the cluster may have scaled the pool since.
	anySize := size{least: 1, most: math.MaxInt}
	if err := c.awaitGroup(ctx, run.Wait, clusterLabel+"="+c.Name+",!"+config.PoolLabel, anySize, readyIn(workload, nil)); err != nil {
		return err
	}
	// Until the control plane states its version, Cluster API makes no more Machines.
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		ref := c.controlPlanes.Named(c.Namespace, c.Name+"-control-plane")
		if plane, err := get[liveControlPlane](ctx, c.Client, ref); err != nil || plane.Is.Status.Version != plane.Is.Spec.Version {
			return wait.For(ref.String() + " to report its version"), err
		}
		return wait.Done, nil
	})
}

// noteCreated says so if the block new no longer describes the cluster, since dormer uses it only once.
func (k *Cluster) noteCreated(p *plan.Plan, settings config.Azure) {
	if !k.isOwn(k.object.Object) {
		p.Note(fmt.Sprintf("%s exists and dormer did not create it, so azure.new is not used.", k.ref()))
		return
	}
	live := slices.Concat([]*cluster.Object{k.object.Object, k.azure.Object, k.controlPlane.Object}, k.templates(), objectsOf(k.groups))
	// The first release gave the workers the control plane's identity.
	shared := k.blueprint(settings)
	shared.WorkerIdentity = shared.Identity
	earlier := shared.objects()
	for _, wanted := range k.blueprint(settings).objects() {
		stored := objectOf(live, wanted.Ref)
		describes := func(o *cluster.Object) bool { return maps.Equal(ownAnnotations(stored), ownAnnotations(o)) }
		if stored != nil && !describes(wanted) && !describes(objectOf(earlier, wanted.Ref)) {
			p.Note(fmt.Sprintf("The file no longer describes %s as it was created. dormer does not change a cluster's Linux side: edit that on the management cluster.", wanted.Ref))
		}
	}
	linux := named(k.groups, shared.linuxPoolName())
	vm := named(k.vmTemplates, linux.Is.Spec.Template.Spec.InfrastructureRef.Name)
	if identity := settings.New.Identity; vm.Is.Spec.Template.Spec.identity() == identity && settings.New.WorkerIdentity != identity {
		p.Note(fmt.Sprintf("The Linux workers have the control plane's identity, so any pod on them can act as a Contributor in Azure. "+
			"dormer does not change a cluster's Linux side. Copy %s under a new name with an identity that may only pull images, "+
			"have a copy of the bootstrap template read the Secret NEW-NAME-azure-json, and point %s at both.", vm.Ref, linux.Ref))
	}
}

// objectOf gives nil if the objects, which may be nil themselves, lack that one.
func objectOf(objects []*cluster.Object, ref cluster.Ref) *cluster.Object {
	if i := slices.IndexFunc(objects, func(o *cluster.Object) bool { return o != nil && o.Ref == ref }); i >= 0 {
		return objects[i]
	}
	return nil
}

// ownAnnotations holds the digest of what dormer asked for.
func ownAnnotations(o *cluster.Object) map[string]string {
	annotations := maps.Clone(o.Meta.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "dormer.dev/") })
	return annotations
}
