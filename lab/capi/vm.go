package capi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

// The user's own images of Windows Server 2022, one for each form of the kubelet service. They have no credential provider.
const (
	NSSMImage   = ownImages + "nssm"
	NativeImage = ownImages + "native"

	ownImages        = "/subscriptions/" + Subscription + "/resourceGroups/images/providers/Microsoft.Compute/images/"
	referenceGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"
	azureJSONSuffix  = "-azure-json"
	hostNameVariable = `{{ ds.meta_data["local_hostname"] }}`
)

// VM is a simulated Azure virtual machine.
type VM struct {
	Name, Size, Subnet string
	Tags               map[string]string
	// Host is nil for Linux. NSSM is set if the kubelet service runs under nssm. SSHKeys are the keys of the administrators.
	Host    *winhost.Host
	NSSM    bool
	SSHKeys []string
}

// VMs lists the existing VMs, oldest first.
func (c *Cloud) VMs() (vms []VM) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, m := range c.machines {
		if m.vm != nil {
			vms = append(vms, *m.vm)
		}
	}
	return vms
}

// image is what a VM boots. build is the Windows build number, or 0 for Linux.
type image struct {
	build                    int
	nssm, credentialProvider bool
}

// findImage looks up a VM's image. The reference images exist only for the workload cluster's Kubernetes version.
func (r *round) findImage(vm vmSpec) (image, error) {
	builds := map[string]int{"capi-ubun2-2404": 0, "capi-win-2022-containerd": 20348, "capi-win-2025-containerd": 26100}
	switch source := vm.Image; {
	case source == nil:
		return image{}, problemIf(vm.OSDisk.OSType == "Windows",
			"GalleryImageNotFound: the default image capi-win-2019-containerd is no longer published")
	case source.ID == NSSMImage || source.ID == NativeImage:
		return image{build: 20348, nssm: source.ID == NSSMImage}, nil
	case source.ComputeGallery != nil:
		gallery := source.ComputeGallery
		build, found := builds[gallery.Name]
		isReference := gallery.Gallery == referenceGallery && gallery.SubscriptionID == ""
		if found && isReference && "v"+gallery.Version == r.site.ControlPlane.Version {
			return image{build, r.options.Old, true}, nil
		}
	}
	return image{}, errors.New("GalleryImageNotFound: the image is not available in " + r.azure.Spec.Location)
}

func (r *round) findSubnet(vm vmSpec, role string) (string, error) {
	var names []string
	for _, subnet := range r.azure.Spec.NetworkSpec.Subnets {
		if subnet.Role == role {
			names = append(names, subnet.Name)
		}
	}
	if chosen := vm.NetworkInterfaces[0].SubnetName; chosen != "" {
		return chosen, problemIf(!slices.Contains(names, chosen), "InvalidResourceReference: the subnet was not found")
	}
	return cmp.Or(names...), problemIf(len(names) != 1,
		"a subnet name must be specified when no subnets are specified or more than 1 subnet of the same role exist")
}

// writeAzureJSON makes a machine template's Secret, which has the password unless the VM has an identity.
func (r *round) writeAzureJSON(ctx context.Context, template object[templated[vmSpec]]) error {
	content := fmt.Sprintf(`{"subscriptionId": %q, "useManagedIdentityExtension": true}`, Subscription)
	if len(template.Spec.Template.Spec.UserAssignedIdentities) == 0 && template.Spec.Template.Spec.Identity != "SystemAssigned" {
		content = fmt.Sprintf(`{"subscriptionId": %q, "aadClientSecret": %q}`, Subscription, Password)
	}
	return r.api.put(ctx, secrets,
		metav1.ObjectMeta{Name: template.Name + azureJSONSuffix, Labels: map[string]string{r.cluster.Name: "owned"}},
		fmt.Sprintf(`"data": {"worker-node-azure.json": %s, "control-plane-azure.json": %[1]s}`, encode([]byte(content))))
}

// collectSecrets simulates the garbage collector for the Secrets that machine templates own.
func (r *round) collectSecrets(ctx context.Context) error {
	owned, err := r.api.client.CoreV1().Secrets(Namespace).List(ctx, metav1.ListOptions{LabelSelector: r.cluster.Name + "=owned"})
	templates, failed := list[struct{}](ctx, r.api, vmTemplates)
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	for _, secret := range owned.Items {
		if !slices.ContainsFunc(templates, func(t object[struct{}]) bool { return t.Name+azureJSONSuffix == secret.Name }) {
			err = errors.Join(err, r.api.delete(ctx, secrets, secret.Name))
		}
	}
	return err
}

// userData is a machine's bootstrap configuration, with the content of its Secrets filled in.
func (r *round) userData(ctx context.Context, m *machine) (bootstrapSpec, error) {
	spec := r.plane.Spec.KubeadmConfigSpec
	spec.JoinConfiguration = spec.InitConfiguration
	if m.group != "" {
		template, err := get[templated[bootstrapSpec]](ctx, r.api, bootstraps, m.spec.Bootstrap.ConfigRef.Name)
		if err != nil {
			return spec, err
		}
		spec = template.Spec.Template.Spec
		node := &spec.JoinConfiguration.NodeRegistration
		node.Taints = append(node.Taints, corev1.Taint{Key: uninitializedTaint, Effect: corev1.TaintEffectNoSchedule})
	}
	for i, file := range spec.Files {
		if from := file.ContentFrom; from != nil {
			secret, err := r.api.client.CoreV1().Secrets(Namespace).Get(ctx, from.Secret.Name, metav1.GetOptions{})
			if err != nil || secret.Data[from.Secret.Key] == nil {
				return spec, fmt.Errorf("failed to resolve file source: Secret %s, key %s", from.Secret.Name, from.Secret.Key)
			}
			spec.Files[i].Content = string(secret.Data[from.Secret.Key])
		}
	}
	return spec, nil
}

func (r *round) provision(ctx context.Context, m *machine) {
	template, err := get[templated[vmSpec]](ctx, r.api, vmTemplates, m.spec.InfrastructureRef.Name)
	if err == nil {
		err = r.writeAzureJSON(ctx, template)
	}
	var data bootstrapSpec
	m.azureErr = err
	if err == nil {
		data, m.bootstrapErr = r.userData(ctx, m)
	}
	if m.problem() == nil {
		r.makeVM(m, template.Spec.Template.Spec, data)
	}
}

// makeVM starts the machine's VM, or records why Azure refuses it.
func (r *round) makeVM(m *machine, spec vmSpec, data bootstrapSpec) {
	var err error
	vm := &VM{Name: m.name, Size: spec.VMSize, Tags: labels.Merge(r.azure.Spec.AdditionalTags, spec.AdditionalTags)}
	osImage, noImage := r.findImage(spec)
	vm.Subnet, err = r.findSubnet(spec, map[bool]string{true: "control-plane", false: "node"}[m.group == ""])
	unknown := func(id struct{ ProviderID string }) bool { return id.ProviderID != "azure://"+Identity }
	m.azureErr = errors.Join(err, noImage,
		problemIf(slices.ContainsFunc(spec.UserAssignedIdentities, unknown), "FailedIdentityOperation: the identity was not found"),
		problemIf(noImage == nil && (osImage.build > 0) != (spec.OSDisk.OSType == "Windows"),
			"InvalidParameter: osType does not match the image"))
	if m.azureErr != nil {
		return
	}
	if osImage.build > 0 && len(vm.Name) > 15 {
		vm.Name = strings.TrimSuffix(vm.Name[:9], "-") + "-" + vm.Name[len(vm.Name)-5:]
	}
	var life context.Context
	life, m.stop = context.WithCancel(r.life)
	r.vmCount++
	boot, ip := r.bootLinux, fmt.Sprint("127.0.5.", 10+r.vmCount)
	if osImage.build > 0 {
		boot = r.bootWindows
		m.azureErr = r.startWindows(life, vm, osImage, ip)
		if m.azureErr != nil {
			m.stop()
			return
		}
		m.running.Go(vm.Host.Wait)
		for _, user := range data.Users {
			if user.Groups == "Administrators" {
				vm.SSHKeys = append(vm.SSHKeys, user.SSHAuthorizedKeys...)
			}
		}
	}
	m.vm = vm
	m.running.Go(func() {
		if err := boot(life, m, ip, data); err != nil {
			m.failure.Store(new(fmt.Errorf("bootstrap failed: %.700w", err)))
		}
	})
	r.running.Go(m.running.Wait)
}

func (c *Cloud) bootLinux(ctx context.Context, m *machine, ip string, data bootstrapSpec) error {
	registration := data.JoinConfiguration.NodeRegistration
	if registration.Name != hostNameVariable {
		return errors.New("the node is not named after its VM")
	}
	node := sim.NewNode(m.vm.Name, corev1.Linux, corev1.NodeSystemInfo{KubeletVersion: c.site.ControlPlane.Version})
	node.Spec.Taints = registration.Taints
	if m.group == "" {
		const role = "node-role.kubernetes.io/control-plane"
		node.Labels[role] = ""
		node.Spec.Taints = []corev1.Taint{{Key: role, Effect: corev1.TaintEffectNoSchedule}}
	}
	if registration.KubeletExtraArgs["cloud-provider"] == "external" {
		node.Spec.Taints = append(node.Spec.Taints, sim.CloudTaint)
	}
	place := c.site.Network.Attach(corev1.Linux, ip, func(sim.Port) bool { return true })
	kubelet := &sim.Kubelet{
		Config: c.site.ControlPlane.Config, Node: node, Machine: place, Registry: c.site.Registry,
		Runtime: &sim.Linux{Machine: place, Nameserver: controlplane.DNSAddress},
	}
	return kubelet.Run(ctx)
}
