package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const (
	showMachines    = "kubectl get machinedeployments,machines -A"
	hostProcessGate = "WindowsHostProcessContainers"
	// hostProcessGateGone is the first minor release that refuses the feature gate.
	hostProcessGateGone = 28
)

// rules lists what can be wrong with a pool.
var rules = []check.Rule{{
	Name: "capi-removed-kubelet-flag", Severity: check.Error, Symptoms: check.NotReady, When: hasPools, Find: removedFlags, Next: showMachines,
	Summary: "A Windows pool gives its kubelet a flag or feature gate that its version does not support",
	Why: "The kubelet exits, and the Machine never gets a node. Nothing checks these flags beforehand. " +
		"If the pool's version still supports them, this is a warning for the next upgrade.",
}, {
	Name: "capi-removed-feature-gate", Severity: check.Error,
	When: func(in *check.Input) bool { return in.Has(cluster.KubeadmControlPlanes) }, Find: removedGates,
	Summary: "A control plane sets the feature gate " + hostProcessGate,
	Why: "Guides for Windows pools add it, though only Kubernetes 1.22 needed it. " +
		"From 1.28 the API server does not start with it. Before that, this is a warning for the upgrade.",
}, {
	Name: "capi-nssm", Severity: check.Warning, Symptoms: check.NotReady, When: hasPools, Find: nssmUsers,
	Summary: "A Windows pool's bootstrap commands rely on nssm",
	Why: `Images built since June 2026 have no nssm. ` +
		`Their kubelet is a native service, which ignores kubeletExtraArgs until C:\k\RestartKubelet.ps1 has run.`,
}, {
	Name: "capi-no-cloud-taint", Severity: check.Warning, Symptoms: check.NotReady,
	When: hasPools, Find: missingCloudTaints, Next: showMachines,
	Summary: "A Windows pool's nodes may register without the cloud provider's taint",
	Why:     "cloud-node-manager skips such a node. The node gets no providerID, and its MachineDeployment never becomes ready.",
}, {
	Name: "capi-frozen-image", Severity: check.Warning, Symptoms: check.NotReady, When: hasPools, Find: frozenImages,
	Summary: "A Windows pool uses an image that is no longer published, or names none",
	Why: "The last marketplace image is for Kubernetes 1.30.3, so a pool with a later version is an error. " +
		"If no image is named, many releases of the Azure provider pick a Server 2019 image that no longer exists.",
}, {
	Name: "capi-os-type", Severity: check.Error, Symptoms: check.NotReady, When: hasPools, Find: wrongOSTypes,
	Summary: "A Windows pool's machine template does not set osType: Windows",
	Why:     "The default is Linux. The machine then gets a Linux profile, and a name longer than the 15 characters that Windows allows.",
}, {
	Name: "capi-version-mismatch", Severity: check.Error, Symptoms: check.NotReady, When: hasPools,
	Find: mismatchedVersions, Next: "kubectl get kubeadmcontrolplanes,machinedeployments -A",
	Summary: "A Windows pool's Kubernetes version differs from its control plane's",
	Why: "Cluster API accepts the objects, and creates no Machine while the minor releases differ. " +
		"A pool that is older than the control plane, as during an upgrade, gives only a warning.",
}, {
	Name: "capi-scale-from-zero", Severity: check.Warning,
	Symptoms: check.Pending, When: hasPools, Find: missingOSAnnotations,
	Summary: "A Windows pool may scale to zero, and does not tell the autoscaler its operating system",
	Why:     "With no node to copy, the autoscaler may assume that the pool runs Linux, and then never scales it up for a Windows pod.",
}, {
	Name: "capi-held-machine", Severity: check.Warning, When: func(in *check.Input) bool { return in.Has(cluster.Machines) },
	Find: machinesWithDrainHook, Next: "dormer plan",
	Summary: "A Machine waits for dormer to drain it",
	Why: "While `dormer apply` replaces a pool's machines, a hook keeps Cluster API from deleting the old ones. " +
		"If that run stops, the hook also keeps the autoscaler and MachineHealthChecks from deleting them.",
}, {
	Name: "capi-remote-desktop-open", Severity: check.Warning,
	When: func(in *check.Input) bool { return in.Has(cluster.AzureClusters) }, Find: openRDPRules,
	Summary: "A security rule allows Remote Desktop from any address",
	Why:     "Setup guides open the RDP port to configure a node, and it is often left open.",
}}

// removedKubeletFlags lists the flags that a Windows kubelet refuses, each with the first minor release that does. 0 means every release.
var removedKubeletFlags = []struct {
	flag, value string
	since       uint
}{
	{"network-plugin", "", 24}, {"logtostderr", "", 26}, {"log-dir", "", 26},
	{"feature-gates", "IPv6DualStack", 25}, {"feature-gates", hostProcessGate, hostProcessGateGone},
	{"cloud-provider", "azure", 29}, {"azure-container-registry-config", "", 30},
	{"cloud-config", "", 34}, {"pod-infra-container-image", "", 35},
	{"cgroups-per-qos", "true", 0}, {"enforce-node-allocatable", "pods", 0},
}

func machinesWithDrainHook(in *check.Input) {
	for _, m := range lists.Where(snapshot.All[liveMachine](in.Snapshot, cluster.Machines), hasDrainHook) {
		in.ReportObject(m.Object, "dormer has not finished replacing it, and Cluster API cannot delete it until then.",
			"Unless `dormer apply` is running now, run it again. "+
				"To let Cluster API evict all its pods at once instead: "+m.Ref.Kubectl("annotate")+" "+drainHook+"-")
	}
}

func removedFlags(in *check.Input) {
	for _, p := range withTemplate(in, cluster.KubeadmConfigTemplates) {
		var unsupported, unsupportedLater []string
		for _, r := range removedKubeletFlags {
			value, set := p.bootstrap.spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs[r.flag]
			name := strings.TrimSuffix(r.flag+"="+r.value, "=")
			switch {
			case !set || !strings.Contains(value, r.value):
			case r.since == 0 || p.version != nil && p.version.Minor() >= r.since:
				unsupported = append(unsupported, name)
			default:
				unsupportedLater = append(unsupportedLater, fmt.Sprintf("%s (from 1.%d)", name, r.since))
			}
		}
		fix := "Remove those flags from kubeletExtraArgs"
		if p.bootstrap.spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs["cloud-provider"] == "azure" {
			fix += ", and set cloud-provider: external once the cluster runs cloud-provider-azure"
		}
		fix += ": " + howToEdit(p.bootstrap.Object) + "\nThe change applies only to new Machines."
		var problems []string
		if unsupported != nil {
			problems = append(problems, "The pool's kubelet does not start with "+strings.Join(unsupported, " or ")+".")
		}
		if unsupportedLater != nil {
			problems = append(problems, "A newer kubelet does not start with "+strings.Join(unsupportedLater, " or ")+".")
		}
		if problems != nil {
			f := in.ReportObject(p.bootstrap.Object, strings.Join(problems, " "), fix)
			if unsupported == nil {
				f.As(check.Warning)
			}
		}
	}
}

type controlPlane struct {
	Spec struct {
		Version           string
		KubeadmConfigSpec struct {
			ClusterConfiguration struct {
				APIServer struct{ ExtraArgs snapshot.Arguments }
			}
		}
	}
}

func removedGates(in *check.Input) {
	for _, plane := range snapshot.All[controlPlane](in.Snapshot, cluster.KubeadmControlPlanes) {
		if !strings.Contains(plane.Is.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs["feature-gates"], hostProcessGate) {
			continue
		}
		f := in.ReportObject(plane.Object, fmt.Sprintf(
			"It sets the feature gate %s, and from 1.%d the API server does not start with that gate.", hostProcessGate, hostProcessGateGone),
			"Remove it from apiServer.extraArgs, which replaces the control plane's Machines: "+howToEdit(plane.Object))
		if own, err := version.ParseGeneric(plane.Is.Spec.Version); err != nil || own.Minor() < hostProcessGateGone {
			f.As(check.Warning)
		}
	}
}

func nssmUsers(in *check.Input) {
	for _, p := range withTemplate(in, cluster.KubeadmConfigTemplates) {
		commands := slices.Concat(p.bootstrap.spec.PreKubeadmCommands, p.bootstrap.spec.PostKubeadmCommands)
		if slices.Contains(commands, "nssm") && !slices.Contains(commands, "RestartKubelet") {
			in.ReportObject(p.bootstrap.Object, "Its commands call nssm, which current images do not have.",
				`Remove that command, and in postKubeadmCommands run C:\k\RestartKubelet.ps1 if it exists: `+howToEdit(p.bootstrap.Object))
		}
	}
}

func missingCloudTaints(in *check.Input) {
	for _, p := range withTemplate(in, cluster.KubeadmConfigTemplates) {
		registration := p.bootstrap.spec.JoinConfiguration.NodeRegistration
		tainted := strings.Contains(registration.KubeletExtraArgs["register-with-taints"], check.UninitializedTaint) ||
			slices.ContainsFunc(registration.Taints, func(t corev1.Taint) bool { return t.Key == check.UninitializedTaint })
		if registration.KubeletExtraArgs["cloud-provider"] == "external" && !tainted {
			// The flag would override the list, so all taints must be in one of the two.
			// The effect NoSchedule would duplicate the taint that the kubelet adds itself; see cloudTaint.
			fix := "Add " + check.UninitializedTaint + "=true:PreferNoSchedule to register-with-taints in kubeletExtraArgs: "
			if len(registration.Taints) > 0 && registration.KubeletExtraArgs["register-with-taints"] == "" {
				fix = "Add {key: " + check.UninitializedTaint + `, value: "true", effect: PreferNoSchedule} to nodeRegistration.taints: `
			}
			in.ReportObject(p.bootstrap.Object,
				"It uses the external cloud provider, and does not register nodes with that provider's taint.",
				fix+howToEdit(p.bootstrap.Object))
		}
	}
}

func frozenImages(in *check.Input) {
	const gallery, definition = referenceGallery, "capi-win-2022-containerd"
	for _, p := range withTemplate(in, cluster.AzureMachineTemplates) {
		wanted := "KUBERNETES-VERSION"
		if p.version != nil {
			wanted = p.version.String()
		}
		fix := fmt.Sprintf("%sname your own image or this one:\n  image:\n"+
			"    computeGallery:\n      gallery: %s\n      name: %s\n      version: %s\n"+
			"Only supported Kubernetes releases have an image. To list them, run: "+
			"az sig image-version list-community --public-gallery-name %[2]s --gallery-image-definition %[3]s --location LOCATION",
			howToReplace(p.machine.Object), gallery, definition, wanted)
		switch image := p.machine.spec.Image; {
		case image == nil:
			in.ReportObject(p.machine.Object, "It names no image, and the provider's default may be one that is no longer published.", fix)
		case image.ComputeGallery.Name == "capi-win-2019-containerd":
			in.ReportObject(p.machine.Object, "Its Server 2019 image is no longer published.", fix)
		case image.Marketplace.Publisher == "cncf-upstream":
			f := in.ReportObject(p.machine.Object, "Its marketplace image has had no release since Kubernetes 1.30.3.", fix)
			if p.version != nil && p.version.GreaterThan(version.MustParseGeneric("1.30.3")) {
				f.As(check.Error)
			}
		}
	}
}

func wrongOSTypes(in *check.Input) {
	for _, p := range withTemplate(in, cluster.AzureMachineTemplates) {
		if osType := p.machine.spec.OSDisk.OSType; osType != "Windows" {
			in.ReportObject(p.machine.Object,
				fmt.Sprintf("Its osDisk.osType is %s, but the pool is for Windows.", cmp.Or(osType, "Linux by default")),
				howToReplace(p.machine.Object)+"set osDisk.osType: Windows.")
		}
	}
}

func mismatchedVersions(in *check.Input) {
	planes := snapshot.All[controlPlane](in.Snapshot, cluster.KubeadmControlPlanes)
	for _, p := range windowsPools(in) {
		if p.version == nil {
			continue
		}
		name := p.deployment.Is.Spec.ClusterName
		plane, found := lists.Lookup(planes, func(plane snapshot.Typed[controlPlane]) bool {
			owner := cmp.Or(plane.Meta.Labels[clusterNameLabel], strings.TrimSuffix(plane.Ref.Name, "-control-plane"))
			return plane.Ref.Namespace == p.deployment.Ref.Namespace && owner == name
		})
		if !found {
			in.SkipMissing("the control plane of the cluster " + name)
			continue
		}
		if planeVersion, err := version.ParseGeneric(plane.Is.Spec.Version); err == nil && planeVersion.Minor() != p.version.Minor() {
			f := in.ReportObject(p.deployment.Object,
				fmt.Sprintf("It has version %s and its control plane has %s, so it gets no new Machine.", p.version, planeVersion),
				fmt.Sprintf("Set spec.template.spec.version to v%s, with a machine template whose image has that version: %s",
					planeVersion, howToEdit(p.deployment.Object)))
			if p.version.LessThan(planeVersion) {
				f.As(check.Warning)
			}
		}
	}
}

func missingOSAnnotations(in *check.Input) {
	for _, p := range windowsPools(in) {
		if p.deployment.Object == nil || p.machine.reportedOS == string(corev1.Windows) {
			continue
		}
		annotations := p.deployment.Meta.Annotations
		if annotations[minSizeAnnotation] == "0" && !strings.Contains(annotations[labelsAnnotation], "kubernetes.io/os=windows") {
			labels := strings.TrimPrefix(annotations[labelsAnnotation]+",kubernetes.io/os=windows", ",")
			in.ReportObject(p.deployment.Object, "It may scale to zero, and no annotation says that its nodes run Windows.",
				fmt.Sprintf("%s --overwrite %s=%s", p.deployment.Ref.Kubectl("annotate"), labelsAnnotation, words.Shell(labels)))
		}
	}
}

type securityRule struct {
	Name, Action, Direction, Protocol, Source, DestinationPorts string
	Sources                                                     []string
}

func (r securityRule) opensRDP() bool {
	first, last, _ := strings.Cut(r.DestinationPorts, "-")
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(cmp.Or(last, first))
	anyone := func(source string) bool { return slices.Contains([]string{"*", "Internet", "0.0.0.0/0"}, source) }
	return r.Direction == "Inbound" && r.Action != "Deny" && (r.Protocol == "Tcp" || r.Protocol == "*") &&
		(anyone(r.Source) || slices.ContainsFunc(r.Sources, anyone)) &&
		(r.DestinationPorts == "*" || from <= check.RemoteDesktopPort && check.RemoteDesktopPort <= to)
}

func openRDPRules(in *check.Input) {
	type azureCluster struct {
		Spec struct {
			NetworkSpec struct {
				Subnets []struct {
					SecurityGroup struct{ SecurityRules []securityRule }
				}
			}
		}
	}
	for _, c := range snapshot.All[azureCluster](in.Snapshot, cluster.AzureClusters) {
		for _, subnet := range c.Is.Spec.NetworkSpec.Subnets {
			if rule, found := lists.Lookup(subnet.SecurityGroup.SecurityRules, securityRule.opensRDP); found {
				in.ReportObject(c.Object, "Its rule "+rule.Name+" allows Remote Desktop from any address.",
					"Limit the rule's source to your own addresses: "+howToEdit(c.Object))
			}
		}
	}
}
