package azure

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
)

const (
	linuxImage     = "capi-ubun2-2404"
	linuxAzureJSON = "/etc/kubernetes/azure.json"

	// cloudChartVersion is the version of the cloud-provider-azure chart. It has images for Kubernetes releases up to newestMinor.
	cloudChartVersion = "1.36.0"
	newestMinor       = 36
)

// blueprint builds the objects for the control plane and the Linux workers of a new cluster.
type blueprint struct {
	*Management
	config.NewCluster
	tags map[string]string
}

func (m *Management) blueprint(settings config.Azure) blueprint {
	return blueprint{m, settings.New.WithDefaults(m.Name), settings.Tags}
}

func (b blueprint) linuxPoolName() string { return b.Name + "-md-0" }

// objects lists the Cluster last, so that Cluster API starts only when all other objects exist.
func (b blueprint) objects() []*cluster.Object {
	identity := b.identity()
	network := b.azureCluster(identity)
	planeVM := b.linuxVM(b.Name+"-control-plane", b.ControlPlane, b.Identity, dataDisk{"etcddisk", 256, 0})
	workerVM := b.linuxVM(b.linuxPoolName(), b.Linux, b.WorkerIdentity)
	plane := b.controlPlane(planeVM)
	worker := bootstrapSpec{JoinConfiguration: linuxNode(b.bootstraps)}
	// For a VM without an identity, the Azure provider would put its own client secret into azure.json.
	if b.WorkerIdentity != "" {
		worker.Files = []file{azureJSON(linuxAzureJSON, workerVM.Ref.Name, "worker-node")}
	}
	bootstrap := own(b.bootstraps, b.meta(b.linuxPoolName()), asTemplate(worker))
	workers := b.deployment(b.meta(b.linuxPoolName()), &b.Linux.Size, b.Version, "", workerVM, bootstrap)
	return []*cluster.Object{identity, network, planeVM, plane, workerVM, bootstrap, workers, b.cluster(network, plane)}
}

func (b blueprint) identity() *cluster.Object {
	type namespaces struct {
		List []string `json:"list"`
	}
	spec := struct {
		Type              string                 `json:"type"`
		TenantID          string                 `json:"tenantID"`
		ClientID          string                 `json:"clientID"`
		ClientSecret      corev1.SecretReference `json:"clientSecret,omitzero"`
		AllowedNamespaces namespaces             `json:"allowedNamespaces"`
	}{Type: "WorkloadIdentity", TenantID: b.Tenant, ClientID: b.ClientID, AllowedNamespaces: namespaces{[]string{b.Namespace}}}
	if b.ClientSecretName != "" {
		spec.Type = "ServicePrincipal"
		spec.ClientSecret = corev1.SecretReference{Namespace: b.Namespace, Name: b.ClientSecretName}
	}
	meta := b.meta(b.Name + "-identity")
	meta.Labels["clusterctl.cluster.x-k8s.io/move-hierarchy"] = "true"
	return own(b.identities, meta, spec)
}

type networkRanges struct {
	CIDRBlocks []string `json:"cidrBlocks"`
}

func (b blueprint) azureCluster(identity *cluster.Object) *cluster.Object {
	type network struct {
		Name       string   `json:"name"`
		Role       string   `json:"role,omitempty"`
		CIDRBlocks []string `json:"cidrBlocks"`
	}
	type networkSpec struct {
		VNet    network   `json:"vnet"`
		Subnets []network `json:"subnets"`
	}
	return own(b.azureClusters, b.meta(b.Name), struct {
		SubscriptionID string            `json:"subscriptionID"`
		Location       string            `json:"location"`
		ResourceGroup  string            `json:"resourceGroup"`
		IdentityRef    reference         `json:"identityRef"`
		AdditionalTags map[string]string `json:"additionalTags,omitempty"`
		NetworkSpec    networkSpec       `json:"networkSpec"`
	}{b.Subscription, b.Location, b.ResourceGroup, referenceTo(b.azureClusters, identity.Ref), b.tags, networkSpec{
		// The Azure provider's default virtual network would overlap the Service CIDR.
		VNet: network{Name: b.Name + "-vnet", CIDRBlocks: []string{config.AzureNetwork.String()}},
		Subnets: []network{
			{"control-plane-subnet", "control-plane", []string{"10.0.0.0/16"}},
			{newNodeSubnet, "node", []string{"10.1.0.0/16"}},
		},
	}})
}

const newNodeSubnet = "node-subnet"

func (b blueprint) linuxVM(name string, machines config.LinuxMachines, identity string, disks ...dataDisk) *cluster.Object {
	vm := newVM("Linux", machines.VMSize, identity, imageOf(machines.Image, linuxImage, b.Version))
	vm.DataDisks = disks
	vm.SSHPublicKey = base64.StdEncoding.EncodeToString([]byte(config.BareSSHKey(b.SSHKey)))
	return own(b.vms, b.meta(name), asTemplate(vm))
}

func linuxNode(kind cluster.Kind) kubeadmSettings {
	return kubeadmSettings{NodeRegistration: registration{Name: vmName, KubeletExtraArgs: extraArgs(kind, externalCloud)}}
}

// etcdDisk formats the data disk, because etcd is slow on a disk that it shares with other programs.
const etcdDisk = `{"partitions": [{"device": "/dev/disk/azure/scsi1/lun0", "tableType": "gpt", "layout": true, "overwrite": false}],
"filesystems": [{"device": "/dev/disk/azure/scsi1/lun0", "filesystem": "ext4", "label": "etcd_disk", ` +
	`"extraOpts": ["-E", "lazy_itable_init=1,lazy_journal_init=1"]}]}`

type controlPlaneSpec struct {
	Version         string `json:"version"`
	Replicas        int    `json:"replicas"`
	MachineTemplate struct {
		InfrastructureRef reference `json:"infrastructureRef,omitzero"`
		Spec              struct {
			InfrastructureRef reference `json:"infrastructureRef"`
		} `json:"spec,omitzero"`
	} `json:"machineTemplate"`
	Kubeadm struct {
		Cluster struct {
			APIServer struct {
				Timeout string `json:"timeoutForControlPlane"`
			} `json:"apiServer,omitzero"`
			ControllerManager struct {
				ExtraArgs json.RawMessage `json:"extraArgs"`
			} `json:"controllerManager"`
			Etcd struct {
				Local struct {
					DataDir string `json:"dataDir"`
				} `json:"local"`
			} `json:"etcd"`
		} `json:"clusterConfiguration"`
		Init      kubeadmSettings `json:"initConfiguration"`
		Join      kubeadmSettings `json:"joinConfiguration"`
		Files     []file          `json:"files"`
		DiskSetup json.RawMessage `json:"diskSetup"`
		Mounts    [][]string      `json:"mounts"`
	} `json:"kubeadmConfigSpec"`
}

func (b blueprint) controlPlane(vm *cluster.Object) *cluster.Object {
	const timeout = 20 * time.Minute
	kind := b.controlPlanes
	spec := controlPlaneSpec{Version: b.Version, Replicas: b.ControlPlane.Size}
	kubeadm := &spec.Kubeadm
	node := linuxNode(kind)
	if isV1beta1(kind) {
		spec.MachineTemplate.InfrastructureRef = referenceTo(kind, vm.Ref)
		kubeadm.Cluster.APIServer.Timeout = timeout.String()
	} else {
		spec.MachineTemplate.Spec.InfrastructureRef = referenceTo(kind, vm.Ref)
		node.Timeouts.ControlPlaneComponentHealthCheckSeconds = int(timeout.Seconds())
	}
	kubeadm.Cluster.ControllerManager.ExtraArgs = extraArgs(kind,
		argument{"allocate-node-cidrs", "false"}, externalCloud, argument{"cluster-name", b.Name})
	kubeadm.Init, kubeadm.Join = node, node
	kubeadm.Files = []file{azureJSON(linuxAzureJSON, vm.Ref.Name, "control-plane")}
	kubeadm.Cluster.Etcd.Local.DataDir = "/var/lib/etcddisk/etcd"
	kubeadm.DiskSetup = json.RawMessage(etcdDisk)
	kubeadm.Mounts = [][]string{{"LABEL=etcd_disk", "/var/lib/etcddisk"}}
	return own(kind, b.meta(vm.Ref.Name), spec)
}

func (b blueprint) cluster(infrastructure, plane *cluster.Object) *cluster.Object {
	type network struct {
		Pods     networkRanges `json:"pods"`
		Services networkRanges `json:"services"`
	}
	return own(b.clusters, b.meta(b.Name), struct {
		ClusterNetwork    network   `json:"clusterNetwork"`
		InfrastructureRef reference `json:"infrastructureRef"`
		ControlPlaneRef   reference `json:"controlPlaneRef"`
	}{
		network{networkRanges{[]string{b.PodCIDR}}, networkRanges{[]string{b.ServiceCIDR}}},
		referenceTo(b.clusters, infrastructure.Ref), referenceTo(b.clusters, plane.Ref),
	})
}

// networkChart returns the pod network's chart. Its values are a template, which Cluster API's Helm provider fills in.
func (c *newCluster) networkChart() network.Chart {
	return c.network.Installer.Chart(network.NewCluster{
		PodCIDR: c.PodCIDR, MTU: 1350, Resolver: "127.0.0.53",
		APIEndpoint: "{{.Cluster.spec.controlPlaneEndpoint.host}}:{{.Cluster.spec.controlPlaneEndpoint.port}}",
	})
}

// addOns returns the HelmChartProxies with which Cluster API's Helm provider installs the upstream charts.
func (c *newCluster) addOns() []*cluster.Object {
	chart := func(repository, name, version, namespace, values string) *cluster.Object {
		return own(c.charts, c.meta(c.Name+"-"+name), struct {
			ClusterSelector metav1.LabelSelector `json:"clusterSelector"`
			RepoURL         string               `json:"repoURL"`
			ChartName       string               `json:"chartName"`
			Version         string               `json:"version"`
			ReleaseName     string               `json:"releaseName"`
			Namespace       string               `json:"namespace"`
			ValuesTemplate  string               `json:"valuesTemplate"`
		}{metav1.LabelSelector{MatchLabels: c.meta("").Labels}, repository, name, version, name, namespace, values})
	}
	podNetwork := c.networkChart()
	return []*cluster.Object{
		chart("https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo",
			"cloud-provider-azure", cloudChartVersion, metav1.NamespaceSystem,
			fmt.Sprintf("infra:\n  clusterName: %q\ncloudControllerManager:\n  clusterCIDR: %q\n", c.Name, c.PodCIDR)),
		chart(podNetwork.Repository, podNetwork.Name, podNetwork.Version, podNetwork.Namespace, podNetwork.Values),
	}
}
