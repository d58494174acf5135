package tigera

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/controlplane"
)

// manager is the real operator's name in managedFields.
const manager = "operator"

// releases maps each operator version to the Calico version that it installs.
var releases = map[string]string{
	"v1.44.0": "v3.33.0", "v1.42.4": "v3.32.1", "v1.40.15": "v3.31.7", "v1.38.7": "v3.30.4", "v1.38.6": "v3.30.3",
	"v1.34.0": "v3.28.0", "v1.32.3": "v3.27.0", "v1.30.4": "v3.26.1",
}

type installation struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		ServiceCIDRs  []string
		WindowsNodes  *struct{}
		CNI           *struct{ IPAM *struct{} }
		CalicoNetwork struct {
			BGP, WindowsDataplane      string
			IPPools                    []pool
			NodeAddressAutodetectionV4 *autodetection
		}
		CalicoNodeDaemonSet, TyphaDeployment struct {
			Spec struct{ Template struct{ Spec corev1.PodSpec } }
		}
	}
	Status struct{ CalicoVersion string }
}

// pool keeps every field, because the whole list of pools is written back.
type pool map[string]json.RawMessage

func (p pool) text(key string) (text string) {
	_ = json.Unmarshal(p[key], &text)
	return text
}

func (i installation) onWindows() bool { return i.Spec.CalicoNetwork.WindowsDataplane == "HNS" }

func (o *Operator) get(ctx context.Context, from dynamic.ResourceInterface, name string, into any) (exists bool, err error) {
	object, err := from.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	data, err := object.MarshalJSON()
	return true, errors.Join(err, json.Unmarshal(data, into))
}

func write(ctx context.Context, to dynamic.ResourceInterface, how types.PatchType, name, text string, subresources ...string) error {
	options := metav1.PatchOptions{FieldManager: manager, FieldValidation: metav1.FieldValidationStrict}
	if force := true; how == types.ApplyPatchType {
		options.Force = &force
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		_, err = to.Patch(ctx, name, how, data, options, subresources...)
	}
	return err
}

// reconcile runs the real operator's three controllers, each of which reports in a TigeraStatus of its own.
func (o *Operator) reconcile(ctx context.Context) error {
	var self appsv1.Deployment
	var install installation
	runs, err := o.get(ctx, o.client.Resource(deployments).Namespace(Namespace), "tigera-operator", &self)
	installed, failed := o.get(ctx, o.client.Resource(installations), "default", &install)
	if err := errors.Join(err, failed); err != nil || !runs || !installed {
		return err
	}
	if patch := defaults(install); patch != "" {
		// The write triggers another reconciliation.
		return write(ctx, o.client.Resource(installations), types.MergePatchType, "default", patch)
	}
	var endpoint corev1.ConfigMap
	exists, err := o.get(ctx, o.client.Resource(configMaps).Namespace(Namespace), "kubernetes-services-endpoint", &endpoint)
	if exists {
		o.host = endpoint.Data["KUBERNETES_SERVICE_HOST"]
		o.port = endpoint.Data["KUBERNETES_SERVICE_PORT"]
	}
	hasAPI, failed := o.get(ctx, o.client.Resource(apiServers), "default", &struct{}{})
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	_, tag, _ := strings.Cut(self.Spec.Template.Spec.Containers[0].Image, ":")
	version := cmp.Or(releases[tag], releases["v1.42.4"])
	return errors.Join(
		o.report(ctx, "ippools", o.reconcilePools(ctx, install, version, hasAPI || o.v3)),
		o.report(ctx, "calico", o.reconcileLinux(ctx, install, self.Spec.Template.Spec, version, hasAPI && !o.v3)),
		o.report(ctx, "calico-windows", o.reconcileWindows(ctx, install, version, exists, hasAPI || o.v3)))
}

func (o *Operator) report(ctx context.Context, name string, fault error) error {
	condition := `{type: Degraded, status: "False"}`
	if fault != nil {
		condition = fmt.Sprintf(`{type: Degraded, status: "True", message: %q}`, fault)
	}
	return errors.Join(fault, write(ctx, o.client.Resource(statuses), types.ApplyPatchType, name,
		fmt.Sprintf(`{apiVersion: %s/v1, kind: TigeraStatus, metadata: {name: %s}, status: {conditions: [%s]}}`, operatorGroup, name, condition)))
}

// defaults returns the patch that writes the operator's defaults into the Installation, or "" if none is missing.
func defaults(install installation) string {
	var spec, network []string
	if install.Spec.CNI == nil || install.Spec.CNI.IPAM == nil {
		spec = append(spec, "cni: {type: Calico, ipam: {type: Calico}}")
	}
	if install.onWindows() && install.Spec.WindowsNodes == nil {
		spec = append(spec, "windowsNodes: {cniBinDir: /opt/cni/bin, cniConfigDir: /etc/cni/net.d, cniLogDir: /var/log/calico/cni}")
	}
	if install.Spec.CalicoNetwork.BGP == "" {
		network = append(network, "bgp: Enabled")
	}
	if install.Spec.CalicoNetwork.WindowsDataplane == "" {
		network = append(network, "windowsDataplane: Disabled")
	}
	if install.Spec.CalicoNetwork.NodeAddressAutodetectionV4 == nil {
		network = append(network, "nodeAddressAutodetectionV4: {firstFound: true}")
	}
	before, _ := json.Marshal(install.Spec.CalicoNetwork.IPPools)
	given := install.Spec.CalicoNetwork.IPPools
	if len(given) == 0 {
		given = []pool{{"cidr": []byte(`"` + controlplane.PodCIDR + `"`)}}
	}
	pools := make([]pool, len(given))
	for i := range given {
		pools[i] = pool{
			"name": []byte(`"default-ipv4-ippool"`), "encapsulation": []byte(`"IPIP"`),
			"natOutgoing": []byte(`"Enabled"`), "blockSize": []byte("26"), "nodeSelector": []byte(`"all()"`),
		}
		maps.Copy(pools[i], given[i])
	}
	if after, _ := json.Marshal(pools); string(after) != string(before) {
		network = append(network, "ipPools: "+string(after))
	}
	if len(spec)+len(network) == 0 {
		return ""
	}
	return fmt.Sprintf("{metadata: {resourceVersion: %q}, spec: {%s}}", install.Metadata.ResourceVersion,
		strings.Join(append(spec, "calicoNetwork: {"+strings.Join(network, ", ")+"}"), ", "))
}

// validate rejects the whole Installation if any one setting is invalid.
func (o *Operator) validate(install installation) error {
	network := install.Spec.CalicoNetwork
	for _, p := range network.IPPools {
		if !strings.HasPrefix(p.text("encapsulation"), "VXLAN") && network.BGP == "Disabled" {
			return fmt.Errorf("with BIRD cluster routing mode, %s encapsulation requires that BGP is enabled", p.text("encapsulation"))
		}
	}
	switch first := network.IPPools[0].text("encapsulation"); {
	case !install.onWindows() && install.Spec.WindowsNodes != nil:
		return errors.New("installation spec.WindowsNodes is not valid and should not be provided when Calico for Windows is disabled")
	case !install.onWindows():
	case o.host == "" || o.port == "":
		return errors.New("services endpoint configmap 'kubernetes-services-endpoint' " +
			"does not have all required information for Calico Windows daemonset configuration")
	case len(install.Spec.ServiceCIDRs) == 0:
		return errors.New("installation spec.ServiceCIDRs must be provided when using Calico CNI on Windows")
	case first != "VXLAN" && first != "None":
		return fmt.Errorf("IPv4 IPPool encapsulation %s is not supported by Calico for Windows", first)
	}
	return nil
}

// reconcilePools reverts other clients' changes to an IP pool. To modify an existing pool, it needs Calico's API server.
func (o *Operator) reconcilePools(ctx context.Context, install installation, version string, hasAPI bool) error {
	for _, p := range install.Spec.CalicoNetwork.IPPools {
		type modes struct{ IPIPMode, VXLANMode string }
		wanted := map[string]modes{
			"IPIP": {"Always", "Never"}, "IPIPCrossSubnet": {"CrossSubnet", "Never"}, "None": {"Never", "Never"},
			"VXLAN": {"Never", "Always"}, "VXLANCrossSubnet": {"Never", "CrossSubnet"},
		}[p.text("encapsulation")]
		var live struct {
			Metadata metav1.ObjectMeta
			Spec     modes
		}
		switch exists, err := o.get(ctx, o.stored("ippools"), p.text("name"), &live); {
		case err != nil:
			return err
		case exists && (live.Spec == wanted || version < "v3.28"):
			continue
		case exists && live.Metadata.Labels["app.kubernetes.io/managed-by"] != "tigera-operator":
			return errors.New("cannot update an IP pool not owned by the operator")
		case exists && !hasAPI:
			return errors.New("unable to modify IP pools while Calico API server is unavailable")
		}
		spec := fmt.Sprintf("{cidr: %q, ipipMode: %s, vxlanMode: %s, blockSize: %s, nodeSelector: %s}",
			p.text("cidr"), wanted.IPIPMode, wanted.VXLANMode, p["blockSize"], p["nodeSelector"])
		if err := write(ctx, o.stored("ippools"), types.ApplyPatchType, p.text("name"), fmt.Sprintf(
			`{apiVersion: %s, kind: IPPool, metadata: {name: %s, labels: {app.kubernetes.io/managed-by: tigera-operator}}, spec: %s}`,
			o.storage(), p.text("name"), spec)); err != nil {
			return err
		}
	}
	return nil
}

// reconcileLinux renders nothing while the Installation is invalid, or Typha has too few nodes. self is the operator's own pod.
func (o *Operator) reconcileLinux(ctx context.Context, install installation, self corev1.PodSpec, version string, hasAPI bool) error {
	typhas, err := o.scaleTypha(ctx)
	if err := cmp.Or(o.validate(install), err); err != nil {
		return err
	}
	if install.Status.CalicoVersion == "" {
		if _, err := o.plane.Kubectl(ctx, privileged(system)+"\n---\n"+agentAccess, "apply", "-f", "-"); err != nil {
			return err
		}
	}
	inSystem := o.client.Resource(deployments).Namespace(system)
	err = errors.Join(
		write(ctx, o.client.Resource(daemonSets).Namespace(system), types.ApplyPatchType, "calico-node", o.linuxAgent(install, self, version)),
		write(ctx, inSystem, types.ApplyPatchType, "calico-typha", o.typha(install, version, typhas)),
		write(ctx, inSystem, types.ApplyPatchType, "calico-kube-controllers", o.controller(install, "kube-controllers", "Recreate", version)))
	if hasAPI {
		err = errors.Join(err, write(ctx, inSystem, types.ApplyPatchType,
			"calico-apiserver", o.controller(install, "apiserver", "RollingUpdate", version)))
	} else if gone := inSystem.Delete(ctx, "calico-apiserver", metav1.DeleteOptions{}); !apierrors.IsNotFound(gone) {
		err = errors.Join(err, gone)
	}
	if err != nil || install.Status.CalicoVersion == version {
		return err
	}
	return write(ctx, o.client.Resource(installations), types.MergePatchType,
		"default", "status: {variant: Calico, calicoVersion: "+version+"}", "status")
}

// reconcileWindows never deletes the DaemonSet, and neither does the real operator.
func (o *Operator) reconcileWindows(ctx context.Context, install installation, version string, hasEndpoint, hasAPI bool) error {
	if !install.onWindows() || version < "v3.27" {
		return nil
	}
	var ipam struct{ Spec struct{ StrictAffinity bool } }
	_, err := o.get(ctx, o.stored(o.IPAMResource()), "default", &ipam)
	hasDNS, failed := o.get(ctx, o.client.Resource(services).Namespace(metav1.NamespaceSystem), "kube-dns", &struct{}{})
	switch err := cmp.Or(err, failed, o.validate(install)); {
	case err != nil:
		return err
	case !hasEndpoint:
		return errors.New("error reading services endpoint configmap")
	case !hasAPI:
		return errors.New("waiting for IPAMConfiguration watch to be established")
	case !ipam.Spec.StrictAffinity:
		return errors.New("invalid StrictAffinity, it must be set to 'true' when using Calico IPAM on Windows")
	case !hasDNS:
		return errors.New("kube-dns service not found")
	}
	return write(ctx, o.client.Resource(daemonSets).Namespace(system),
		types.ApplyPatchType, "calico-node-windows", o.windowsAgent(install, version))
}

// DegradedMessages lists the messages of the TigeraStatus objects that are currently Degraded.
func (o *Operator) DegradedMessages(ctx context.Context) (messages []string, err error) {
	for _, name := range []string{"ippools", "calico", "calico-windows"} {
		var status struct {
			Status struct{ Conditions []metav1.Condition }
		}
		_, failed := o.get(ctx, o.client.Resource(statuses), name, &status)
		err = errors.Join(err, failed)
		if slices.ContainsFunc(status.Status.Conditions, func(c metav1.Condition) bool { return c.Status == metav1.ConditionTrue }) {
			messages = append(messages, name+": "+status.Status.Conditions[0].Message)
		}
	}
	return messages, err
}
