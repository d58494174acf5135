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
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// linuxStep is the last step that creates a cluster. While the ledger lists it as unfinished, dormer does not read the workload cluster.
const linuxStep = "cluster/linux"

const notInstalled = "dormer installs only the cloud provider and %s. It installs no storage driver (azuredisk-csi-driver, " +
	"azurefile-csi-driver), metrics-server, cluster autoscaler, ingress controller or MachineHealthCheck. " +
	"Only the control plane has the permissions that a storage driver's controller needs, so set controller.runOnControlPlane in its chart."

// newCluster is what dormer has read about a cluster that does not exist yet, or whose creation is unfinished.
type newCluster struct {
	blueprint
	network  network.Info
	existing []*cluster.Object
	blockers []plan.Blocker
}

// readNewCluster returns nil unless the configuration describes a cluster that dormer still has to create.
func (m *Management) readNewCluster(ctx context.Context, settings config.Azure, networks network.List) (*newCluster, error) {
	if settings.New == nil {
		return nil, nil
	}
	if err := m.requireProviders(ctx); err != nil {
		// The providers are needed only to create the cluster, not if it already exists.
		if live, _ := get[liveCluster](ctx, m.Client, m.ref()); live.Object != nil {
			return nil, nil
		}
		return nil, err
	}
	live, err := m.Client.Get(ctx, m.ref())
	ledger, ledgerErr := m.ReadState(ctx)
	if err := errors.Join(err, ledgerErr); err != nil || live != nil && (!m.isOwn(live) || !ledger.IsUnfinished(linuxStep)) {
		return nil, err
	}
	c := &newCluster{blueprint: m.blueprint(settings), network: networkForNewCluster(networks)}
	for _, wanted := range append(c.objects(), c.addOns()...) {
		found, err := m.Client.Get(ctx, wanted.Ref)
		if err != nil {
			return nil, err
		}
		if found != nil {
			c.existing = append(c.existing, found)
		}
	}
	return c, c.checkPrerequisites(ctx, live == nil)
}

// requireProviders fails unless the management cluster serves every kind that a new cluster needs.
func (m *Management) requireProviders(ctx context.Context) error {
	var missing []string
	for _, kind := range []cluster.Kind{m.clusters, m.bootstraps, m.controlPlanes, m.azureClusters, m.charts} {
		if kind.APIVersion == "" {
			missing = append(missing, kind.Kind)
		} else if _, err := m.Client.List(ctx, kind.Named(m.Namespace, ""), cluster.OwnSelector); apierrors.IsNotFound(err) {
			// Providers share an API group, so the group can exist without this kind.
			missing = append(missing, kind.Kind)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster at %s does not serve %s.\n%s", m.Client.Config.Host, strings.Join(missing, ", "), howToGetManagementCluster)
}

const ifMoved = "If the cluster already runs and its objects were moved, name their new management cluster with --context. " +
	"Creating the cluster a second time would take over its resources in Azure."

func (c *newCluster) checkPrerequisites(ctx context.Context, isNew bool) error {
	block := func(problem, fix string) { c.blockers = append(c.blockers, plan.Blocker{Problem: problem, Fix: fix}) }
	if _, err := os.Lstat(c.Kubeconfig); err == nil && isNew {
		block(c.Kubeconfig+" exists, and dormer would write the new cluster's kubeconfig there.",
			ifMoved+" Otherwise move the file away, or set azure.new.kubeconfig.")
	} else if _, err := os.Stat(filepath.Dir(c.Kubeconfig)); err != nil {
		block("The folder for "+c.Kubeconfig+" does not exist.", "Create it, or set azure.new.kubeconfig.")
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
		// The message leaves out the name, in case the user has put the password there.
		block("The Secret that azure.new.clientSecretName names does not exist, or has no key clientSecret.",
			"kubectl -n "+c.Namespace+" create secret generic NAME --from-file=clientSecret=FILE")
	}
	return nil
}

// plan creates the control plane and the Linux nodes. The stage windows plans the rest, once there is a cluster to read.
func (c *newCluster) plan(cfg *config.Config, windows plan.Stage) *plan.Plan {
	p := plan.New()
	p.Versions["kubernetes"] = c.Version
	p.Versions["cloud-provider-azure"] = cloudChartVersion
	p.Versions[strings.ToLower(c.network.Name)] = c.networkChart().Version
	p.Management = &plan.Files{
		Objects: append(c.objects(), c.addOns()...),
		Next: "Cluster API now creates the cluster. When its Linux nodes are Ready, " +
			"run `dormer export manifests` with another --out for the Windows pools, or run `dormer apply`.",
	}
	c.validate(p, cfg)
	if len(c.existing) == 0 {
		p.Note(ifMoved)
	}
	create := func(id, description string, objects []*cluster.Object) {
		step := createObjects(id, without(objects, c.existing))
		step.Target.Object = c.ref()
		p.Satisfied(id)
		if len(step.Changes) > 0 {
			step.Description = description
			p.Then(step)
		}
	}
	then := func(step *plan.Step, action plan.Action) {
		step.Target.Object = c.ref()
		step.OnManagement = true
		step.Impact.Effect = plan.Adds
		step.Action = action
		p.Then(step)
	}
	create("cluster/create", fmt.Sprintf("Create the cluster %s with Kubernetes %s in %s: %s for the control plane and %s for Linux workers",
		c.Name, c.Version, c.Location, words.Count(c.ControlPlane.Size, "machine"), words.Count(c.Linux.Size, "machine")), c.objects())
	then(&plan.Step{
		ID: "cluster/control-plane", Description: "Wait for the control plane, and write its kubeconfig to " + c.Kubeconfig,
		Access: cluster.Secrets.Named(c.Namespace, c.Name+"-kubeconfig").Access("get"),
	}, plan.ActionFunc(c.waitForControlPlane))
	create("cluster/add-ons", "Install the cloud provider and "+c.network.Name+" from their charts", c.addOns())
	then(&plan.Step{ID: linuxStep, Description: "Wait for the Linux nodes", Tracking: plan.UntilDone}, plan.ActionFunc(c.waitForLinuxNodes))

	last := &plan.Step{
		ID: "windows", Description: "Set up " + c.network.Name + " for Windows, add the pools and verify them",
		Reason: "dormer plans these steps once the cluster is reachable. If they change or delete anything, it asks you again.",
	}
	for _, pool := range cfg.Pools {
		last.Inputs = append(last.Inputs, plan.Input{Name: "pool " + pool.Name, Value: string(cluster.JSON(pool))})
	}
	then(last, windows)
	p.Notef(notInstalled, c.network.Name)
	return p
}

func (c *newCluster) validate(p *plan.Plan, cfg *config.Config) {
	p.Blockers = append(p.Blockers, c.blockers...)
	if kubernetes := version.MustParseSemantic(c.Version); check.UpgradePath(kubernetes) != "" || kubernetes.Minor() > newestMinor {
		p.Block(fmt.Sprintf("This version of dormer creates clusters with Kubernetes %s to 1.%d.", check.MinVersion, newestMinor),
			"Change azure.new.version.")
	}
	for _, object := range c.existing {
		if !c.isOwn(object) {
			p.Block(fmt.Sprintf("%s exists, and dormer did not create it for this cluster.", object.Ref), "Give the cluster another name.")
		} else if object.Meta.DeletionTimestamp != nil {
			p.Block(fmt.Sprintf("%s is being deleted.", object.Ref), "Finish the deletion first: dormer remove --delete-cluster "+c.Name)
		}
	}
	if c.ControlPlane.Image.IsReference() || c.Linux.Image.IsReference() {
		p.Note(referenceWarning(imageOf(config.AzureImage{}, linuxImage, c.Version).ComputeGallery, c.Location))
	}
	// Anything that would block the pools later must block the creation of the cluster now.
	c.validateNetwork(p, cfg)
	for _, pool := range cfg.Pools {
		kubernetes := "v" + strings.TrimPrefix(cmp.Or(pool.Azure.Version, c.Version), "v")
		refuseOtherPlatforms(p, pool)
		requireVersion(p, pool, kubernetes, c.Version, false)
		requireSecurity(p, pool)
		requireImage(p, pool, windowsVM(pool, kubernetes, nil).Image, c.Location)
		if c.Name+"-"+pool.Name == c.linuxPoolName() || pool.Azure.Class != "" || cmp.Or(pool.Azure.Subnet, newNodeSubnet) != newNodeSubnet {
			p.Block(fmt.Sprintf("Pool %s conflicts with the new cluster, which has a Linux pool named md-0, "+
				"only the node subnet %s, and no ClusterClass.", pool.Name, newNodeSubnet),
				"Use a pool name other than md-0, and remove azure.class and azure.subnet from the pool.")
		}
	}
}

func (c *newCluster) waitForControlPlane(ctx context.Context, run *plan.Run) error {
	seen := progress{}
	err := run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := get[liveCluster](ctx, c.Client, c.ref())
		status := live.Is.Status
		if err != nil || live.Is.isInitialized() {
			return wait.Done, err
		}
		unmet := firstUnmet(status.Conditions, clusterConditions)
		stage, _, _ := strings.Cut(unmet, ",")
		waitingFor := fmt.Sprintf("%s, which is %s; %s", c.ref(), cmp.Or(status.Phase, "new"), unmet)
		return seen.at(status.Phase+stage, strings.TrimSuffix(waitingFor, "; ")), nil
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

// writeKubeconfig never overwrites a file. Only its owner can read the new file.
func writeKubeconfig(run *plan.Run, path string, text []byte) error {
	if _, err := os.Lstat(path); err == nil {
		if existing, _ := bounded.ReadFile(path, len(text)); !bytes.Equal(existing, text) {
			run.Note(path + " has other content, so dormer did not overwrite it. To get the cluster's kubeconfig, run `clusterctl get kubeconfig`.")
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

func (c *newCluster) waitForLinuxNodes(ctx context.Context, run *plan.Run) error {
	workload, err := c.connectWorkload(ctx)
	if err != nil {
		return err
	}
	if err := c.network.Installer.Await(ctx, workload, run.Wait); err != nil {
		return err
	}
	// A user may have scaled the Linux MachineDeployment since it was created.
	anySize := size{minSize: 1, maxSize: math.MaxInt}
	selector := clusterLabel + "=" + c.Name + ",!" + config.PoolLabel
	seen := progress{}
	err = run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		polled, err := c.pollDeployment(ctx, selector, anySize, nodeReadyCheck(workload, nil), seen)
		return polled.state, err
	})
	if err != nil {
		return err
	}
	// Cluster API creates no more Machines until the control plane reports its version.
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		ref := c.controlPlanes.Named(c.Namespace, c.Name+"-control-plane")
		if plane, err := get[liveControlPlane](ctx, c.Client, ref); err != nil || plane.Is.Status.Version != plane.Is.Spec.Version {
			return wait.For(ref.String() + " to report its version"), err
		}
		return wait.Done, nil
	})
}

// noteLinuxDrift adds a note if azure.new no longer describes the cluster, because dormer uses it only to create the cluster.
func (c *Cluster) noteLinuxDrift(p *plan.Plan, settings config.Azure) {
	if !c.isOwn(c.object.Object) {
		p.Notef("%s exists and dormer did not create it, so azure.new is not used.", c.ref())
		return
	}
	live := append(c.poolObjects(), c.object.Object, c.azureCluster.Object, c.controlPlane.Object)
	// The first release gave the workers the control plane's identity.
	shared := c.blueprint(settings)
	shared.WorkerIdentity = shared.Identity
	earlier := shared.objects()
	for _, wanted := range c.blueprint(settings).objects() {
		stored := findObject(live, wanted.Ref)
		describes := func(o *cluster.Object) bool { return maps.Equal(ownAnnotations(stored), ownAnnotations(o)) }
		if stored != nil && !describes(wanted) && !describes(findObject(earlier, wanted.Ref)) {
			p.Notef("The file no longer describes %s as it was created. "+
				"dormer does not change the control plane or the Linux workers. Edit the object on the management cluster.", wanted.Ref)
		}
	}
	linux := findByName(c.machineDeployments, shared.linuxPoolName())
	vm := findByName(c.vmTemplates, linux.Is.Spec.Template.Spec.InfrastructureRef.Name)
	if identity := settings.New.Identity; vm.Is.Spec.Template.Spec.identity() == identity && settings.New.WorkerIdentity != identity {
		p.Notef("The Linux workers have the control plane's identity, so any pod on them can act as a Contributor in Azure. "+
			"dormer does not change the Linux workers. To fix this, copy %s under a new name, with an identity that may only pull images. "+
			"Copy the bootstrap template too, and make the copy read the Secret NEW-NAME-azure-json. Then point %s at both copies.",
			vm.Ref, linux.Ref)
	}
}

// findObject returns the object with the reference, or nil. The list may contain nil entries.
func findObject(objects []*cluster.Object, ref cluster.Ref) *cluster.Object {
	return lists.First(objects, func(o *cluster.Object) bool { return o != nil && o.Ref == ref })
}

// ownAnnotations returns dormer's annotations, which include the digest of the content that it wrote.
func ownAnnotations(o *cluster.Object) map[string]string {
	annotations := maps.Clone(o.Meta.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "dormer.dev/") })
	return annotations
}
