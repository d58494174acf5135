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

	// cloudChart has images up to the minor release newestMinor.
	cloudChart  = "1.36.0"
	newestMinor = 36
)

// blueprint is the Linux side of a new cluster.
type blueprint struct {
	*Management
	config.NewCluster
	tags map[string]string
}

func (m *Management) blueprint(settings config.Azure) blueprint {
	return blueprint{m, settings.New.WithDefaults(m.Name), settings.Tags}
}

func (b blueprint) linuxPoolName() string { return b.Name + "-md-0" }

// objects ends with the Cluster, so that nothing starts before all are there.
func (b blueprint) objects() []*cluster.Object {
	identity := b.identity()
	network := b.azureCluster(identity)
	planeVM := b.linuxVM(b.Name+"-control-plane", b.ControlPlane, b.Identity, dataDisk{"etcddisk", 256, 0})
	workerVM := b.linuxVM(b.linuxPoolName(), b.Linux, b.WorkerIdentity)
	plane := b.controlPlane(planeVM)
	worker := bootstrapSpec{JoinConfiguration: linuxNode(b.bootstraps)}
	// For a VM without an identity, the provider puts its own password into that file.
	if b.WorkerIdentity != "" {
		worker.Files = []file{azureJSON(linuxAzureJSON, workerVM.Ref.Name, "worker-node")}
	}
	join := own(b.bootstraps, b.meta(b.linuxPoolName()), asTemplate(worker))
	workers := b.deployment(b.meta(b.linuxPoolName()), &b.Linux.Size, b.Version, "", workerVM, join)
	return []*cluster.Object{identity, network, planeVM, plane, workerVM, join, workers, b.cluster(network, plane)}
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
		spec.Type, spec.ClientSecret = "ServicePrincipal", corev1.SecretReference{Namespace: b.Namespace, Name: b.ClientSecretName}
	}
	meta := b.meta(b.Name + "-identity")
	meta.Labels["clusterctl.cluster.x-k8s.io/move-hierarchy"] = "true"
	return own(b.identities, meta, spec)
}

type ranges struct {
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
	}{b.Subscription, b.Location, b.ResourceGroup, refer(b.azureClusters, identity.Ref), b.tags, networkSpec{
		// The provider's default network would contain the Service range.
		VNet:    network{Name: b.Name + "-vnet", CIDRBlocks: []string{config.AzureNetwork.String()}},
		Subnets: []network{{"control-plane-subnet", "control-plane", []string{"10.0.0.0/16"}}, {newNodeSubnet, "node", []string{"10.1.0.0/16"}}},
	}})
}

const newNodeSubnet = "node-subnet"

func (b blueprint) linuxVM(name string, machines config.LinuxMachines, identity string, disks ...dataDisk) *cluster.Object {
	vm := newVM("Linux", machines.VMSize, identity, imageOf(machines.Image, linuxImage, b.Version))
	vm.DataDisks, vm.SSHPublicKey = disks, base64.StdEncoding.EncodeToString([]byte(config.BareSSHKey(b.SSHKey)))
	return own(b.vms, b.meta(name), asTemplate(vm))
}

func linuxNode(in cluster.Kind) kubeadmSettings {
	return kubeadmSettings{NodeRegistration: registration{Name: vmName, KubeletExtraArgs: arguments(in, externalCloud)}}
}

// etcdDisk formats the data disk, since etcd suffers on a disk that it shares.
const etcdDisk = `{"partitions": [{"device": "/dev/disk/azure/scsi1/lun0", "tableType": "gpt", "layout": true, "overwrite": false}],
"filesystems": [{"device": "/dev/disk/azure/scsi1/lun0", "filesystem": "ext4", "label": "etcd_disk", "extraOpts": ["-E", "lazy_itable_init=1,lazy_journal_init=1"]}]}`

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
	const patience = 20 * time.Minute
	kind, spec := b.controlPlanes, controlPlaneSpec{Version: b.Version, Replicas: b.ControlPlane.Size}
	kubeadm, node := &spec.Kubeadm, linuxNode(kind)
	if isV1beta1(kind) {
		spec.MachineTemplate.InfrastructureRef, kubeadm.Cluster.APIServer.Timeout = refer(kind, vm.Ref), patience.String()
	} else {
		spec.MachineTemplate.Spec.InfrastructureRef, node.Timeouts.ControlPlaneComponentHealthCheckSeconds = refer(kind, vm.Ref), int(patience.Seconds())
	}
	kubeadm.Cluster.ControllerManager.ExtraArgs = arguments(kind, argument{"allocate-node-cidrs", "false"}, externalCloud, argument{"cluster-name", b.Name})
	kubeadm.Init, kubeadm.Join, kubeadm.Files = node, node, []file{azureJSON(linuxAzureJSON, vm.Ref.Name, "control-plane")}
	kubeadm.Cluster.Etcd.Local.DataDir, kubeadm.DiskSetup, kubeadm.Mounts = "/var/lib/etcddisk/etcd", json.RawMessage(etcdDisk), [][]string{{"LABEL=etcd_disk", "/var/lib/etcddisk"}}
	return own(kind, b.meta(vm.Ref.Name), spec)
}

func (b blueprint) cluster(infrastructure, plane *cluster.Object) *cluster.Object {
	type network struct {
		Pods     ranges `json:"pods"`
		Services ranges `json:"services"`
	}
	return own(b.clusters, b.meta(b.Name), struct {
		ClusterNetwork    network   `json:"clusterNetwork"`
		InfrastructureRef reference `json:"infrastructureRef"`
		ControlPlaneRef   reference `json:"controlPlaneRef"`
	}{network{ranges{[]string{b.PodCIDR}}, ranges{[]string{b.ServiceCIDR}}}, refer(b.clusters, infrastructure.Ref), refer(b.clusters, plane.Ref)})
}

// networkChart is a template, which Cluster API's Helm provider fills in.
func (c *Creation) networkChart() network.Chart {
	return c.network.Installer.Chart(network.NewCluster{
		PodCIDR: c.PodCIDR, MTU: 1350, Resolver: "127.0.0.53",
		APIEndpoint: "{{.Cluster.spec.controlPlaneEndpoint.host}}:{{.Cluster.spec.controlPlaneEndpoint.port}}",
	})
}

// addOns has Cluster API's Helm provider install the makers' own charts.
func (c *Creation) addOns() []*cluster.Object {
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
		chart("https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo", "cloud-provider-azure", cloudChart, metav1.NamespaceSystem,
			fmt.Sprintf("infra:\n  clusterName: %q\ncloudControllerManager:\n  clusterCIDR: %q\n", c.Name, c.PodCIDR)),
		chart(podNetwork.Repository, podNetwork.Name, podNetwork.Version, podNetwork.Namespace, podNetwork.Values),
	}
}
