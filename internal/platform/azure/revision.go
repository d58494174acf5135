package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
)

// Both templates of a pool have a digest in their name, so a change creates new templates. An AzureMachineTemplate cannot be edited, and
// an edit of a KubeadmConfigTemplate replaces no machine. dormer also never has to compare fields that the provider has defaulted.
// A new name replaces every machine, so a newer dormer must compute the same name from the same file. A test checks the names.

// standaloneFor returns a pool's standalone MachineDeployment.
// The pool stays at the first revision for as long as the configuration describes the machines that it has.
func (c *Cluster) standaloneFor(cfg *config.Config, pool config.Pool, kubernetes *version.Version) standaloneDeployment {
	if pool.Azure.Revision == 0 && pool.Azure.Zone == 0 && len(pool.NodeFields()) == 0 {
		if first := c.firstRevision(cfg, pool, kubernetes); first.isInUse() {
			return first
		}
	}
	if c.keepsSharedIdentity(cfg, pool, kubernetes) {
		pool.Azure.Identity = c.createdWith(cfg).Identity
	}
	return c.newestRevision(cfg, pool, kubernetes)
}

// keepsSharedIdentity reports whether a pool has the control plane's identity from the first release, and the configuration names no
// other. Its pods may use that identity to pull images or call Azure, so a rollout for another reason must not remove it.
func (c *Cluster) keepsSharedIdentity(cfg *config.Config, pool config.Pool, kubernetes *version.Version) bool {
	created := c.createdWith(cfg)
	if created.Identity == "" || created.WorkerIdentity != "" || pool.Azure.Identity != "" || pool.Azure.Revision != 0 {
		return false
	}
	pool.Azure.Identity = created.Identity
	return c.vmOf(c.machineSpecOf(pool.Name)).identity() == created.Identity || c.newestRevision(cfg, pool, kubernetes).isInUse()
}

// isInUse reports whether the pool uses these templates. The old Machines of an unfinished rollout count too, so that going back to the
// earlier configuration reverts that rollout.
func (d standaloneDeployment) isInUse() bool {
	live := d.machineSpecOf(d.pool.Name)
	// The version is part of the name only through the image, and a new version replaces the machines anyway.
	isCurrent := live.Version == d.kubernetes && live.InfrastructureRef.Name == d.vm.Ref.Name
	createdFromIt := func(m poolMachine) bool { return m.Meta.Annotations[drainHook] == d.templateKey() }
	return isCurrent || slices.ContainsFunc(d.machinesOf(d.pool.Name), createdFromIt)
}

// createdWith returns azure.new, from which the pools take their defaults. It is empty unless dormer created the cluster.
func (c *Cluster) createdWith(cfg *config.Config) config.NewCluster {
	if cfg.Azure.New == nil || !c.isOwn(c.object.Object) {
		return config.NewCluster{}
	}
	return *cfg.Azure.New
}

func (c *Cluster) newStandalone(
	revision int, cfg *config.Config, pool config.Pool, kubernetes *version.Version, identity string,
) standaloneDeployment {
	pool.Azure.Identity = cmp.Or(pool.Azure.Identity, identity)
	pool.Azure.SSHKey = cmp.Or(pool.Azure.SSHKey, c.createdWith(cfg).SSHKey)
	d := standaloneDeployment{Cluster: c, pool: pool, kubernetes: "v" + kubernetes.String(), revision: revision}
	d.machine = windowsVM(pool, d.kubernetes, cfg.Azure.Tags)
	return d
}

func (d standaloneDeployment) withTemplates(
	digested []byte, bootstrap func(kind cluster.Kind, vmTemplate string) bootstrapSpec,
) standaloneDeployment {
	meta := d.poolMeta("-" + cluster.Digest(digested)[:8])
	d.vm = own(d.vms, meta, asTemplate(d.machine))
	d.bootstrap = own(d.bootstraps, meta, asTemplate(bootstrap(d.bootstraps, meta.Name)))
	return d
}

// firstRevision returns the pool as the first release created it. The digest covers the whole content of both templates.
func (c *Cluster) firstRevision(cfg *config.Config, pool config.Pool, kubernetes *version.Version) standaloneDeployment {
	d := c.newStandalone(1, cfg, pool, kubernetes, cmp.Or(c.createdWith(cfg).WorkerIdentity, c.createdWith(cfg).Identity))
	d.flags = kubeletArguments(pool, kubernetes, "memory=1536Mi")
	bootstrap := func(kind cluster.Kind, vmTemplate string) bootstrapSpec {
		return windowsBootstrap(kind, d.pool, d.flags, vmTemplate).withScript(egressFile, host.BootScript(c.egress(cfg, pool)))
	}
	// The digest always uses the same API version, so that an upgrade of Cluster API replaces no machine.
	return d.withTemplates(append(cluster.JSON(d.machine), cluster.JSON(bootstrap(cluster.KubeadmConfigTemplates, ""))...), bootstrap)
}

// newestRevision returns the pool at the newest revision. The digest covers only the configuration, and neither the text of the scripts
// nor defaults that come from the cluster.
func (c *Cluster) newestRevision(cfg *config.Config, pool config.Pool, kubernetes *version.Version) standaloneDeployment {
	d := c.newStandalone(config.AzureRevision, cfg, pool, kubernetes, c.createdWith(cfg).WorkerIdentity)
	d.flags = c.kubeletFlags(pool, kubernetes)
	egress := c.egress(cfg, pool)
	bootstrap := func(kind cluster.Kind, vmTemplate string) bootstrapSpec {
		spec := windowsBootstrap(kind, d.pool, d.flags, vmTemplate)
		if d.machine.Identity == "" && c.isOwn(c.object.Object) {
			// The Azure provider would put its own client secret into azure.json.
			i := slices.IndexFunc(spec.Files, func(f file) bool { return f.Path == windowsAzureJSON })
			spec.Files[i].Content = withoutCredentials
			spec.Files[i].ContentFrom = fileSource{}
		}
		return spec.withScript(egressFile, host.BootScript(egress)).withScript(nodeFile, host.NodeScript(pool))
	}
	return d.withTemplates(cluster.JSON(d.settings(egress)), bootstrap)
}

// machineSettings is the input of the digest: everything that the configuration says about a machine.
// A new field must be omitted while it is unset, or the names of existing templates would change.
type machineSettings struct {
	Revision           int      `json:"revision"`
	Version            string   `json:"version"`
	VM                 vmSpec   `json:"vm"`
	Zone               int      `json:"zone,omitempty"`
	CredentialProvider bool     `json:"credentialProvider,omitempty"`
	SSHKey             string   `json:"sshKey,omitempty"`
	Labels             []string `json:"labels,omitempty"`
	Taints             []string `json:"taints,omitempty"`
	Egress             string   `json:"egress,omitempty"`
	ReservedMemory     string   `json:"reservedMemory,omitempty"`
	MaxPods            int      `json:"maxPods,omitempty"`
	FirewallPorts      []string `json:"firewallPorts,omitempty"`
	PreJoinCommands    []string `json:"preJoinCommands,omitempty"`
	DefenderExclusions bool     `json:"defenderExclusions,omitempty"`
}

func (d standaloneDeployment) settings(egress config.Egress) machineSettings {
	pool := d.pool
	var ports []string
	for _, r := range pool.PortRanges() {
		ports = append(ports, r.Ports()+"/"+r.Protocol)
	}
	slices.Sort(ports)
	return machineSettings{
		Revision: d.revision, Version: d.kubernetes, VM: d.machine, Zone: pool.Azure.Zone,
		CredentialProvider: pool.Azure.Image.CredentialProvider, SSHKey: config.BareSSHKey(pool.Azure.SSHKey),
		Labels: config.LabelPairs(pool.Labels), Taints: slices.Sorted(slices.Values(pool.Taints)), Egress: egress.Digest,
		ReservedMemory: pool.ReservedMemory, MaxPods: pool.MaxPods, FirewallPorts: ports,
		PreJoinCommands: pool.PreJoinCommands, DefenderExclusions: pool.DefenderExclusions,
	}
}

// offerRevision adds a note that says what a pool from the first release lacks, and how to update it.
func (d standaloneDeployment) offerRevision(cfg *config.Config, p *plan.Plan) {
	listed, _ := cfg.Pool(d.pool.Name)
	shares := d.createdWith(cfg).WorkerIdentity == "" && listed.Azure.Identity == "" && d.pool.Azure.Identity != ""
	const forPulls = " If their pods pull from a private registry through that identity, " +
		"set azure.new.workerIdentity to an identity that may only pull images."
	if d.revision == config.AzureRevision {
		if shares {
			p.Notef("The machines of pool %s keep the control plane's identity, so any pod on them can act as a Contributor in Azure. "+
				"To replace them with machines that have none, add `revision: %d` to the pool's azure block."+forPulls,
				d.pool.Name, config.AzureRevision)
		}
		return
	}
	text := []string{
		fmt.Sprintf("Pool %s keeps the machines that an earlier version of dormer set up. "+
			"On those machines, a local user can read azure.json and become SYSTEM, "+
			"the kubelet can accept more pods than the node has addresses for, the health-check ports are closed, "+
			"and a native kubelet service neither restarts nor limits its log.", d.pool.Name),
	}
	line := fmt.Sprintf("To replace them, add `revision: %d` to the pool's azure block.", config.AzureRevision)
	if shares {
		text = append(text, "They have the control plane's identity, so any pod on them can act as a Contributor in Azure.")
		line += " This removes the identity." + forPulls
	}
	if lacksRole(d.pool) {
		text = append(text, "Each machine is a Contributor of the whole subscription, and any pod on it can use that role.")
		line = addRole + " This replaces the machines."
	}
	p.Note(strings.Join(append(text, line), " "))
}
