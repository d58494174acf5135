package azure

import (
	_ "embed"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
)

const (
	windowsAzureJSON = "c:/k/azure.json"
	prepareFile      = "C:/k/dormer-prepare.ps1"
	nodeFile         = "C:/k/dormer-node.ps1"
	// vmName is filled in on the machine, by cloud-init or cloudbase-init.
	vmName = `{{ ds.meta_data["local_hostname"] }}`
)

// withoutCredentials is the azure.json of a Windows VM that has no identity.
// Without the file, the Azure disk driver crashes on Windows when the kubelet asks it for the node's zone.
const withoutCredentials = `{"useInstanceMetadata": true}`

// prepareScript passes the flags to a kubelet service that ignores those that kubeadm writes.
// It must not change, because it is part of the digest in the template names of revision 1.
//
//go:embed prepare.ps1
var prepareScript string

var externalCloud = argument{"cloud-provider", "external"}

// cloudTaint makes cloud-node-manager initialize a node even if the kubelet does not add the taint itself. cloud-node-manager checks only
// the key. With the effect NoSchedule, this taint would duplicate the kubelet's, and the API server would refuse the node.
var cloudTaint = corev1.Taint{Key: check.UninitializedTaint, Value: "true", Effect: corev1.TaintEffectPreferNoSchedule}

// bootstrapSpec is the spec.template.spec of a KubeadmConfigTemplate.
type bootstrapSpec struct {
	Files              []file          `json:"files,omitempty"`
	JoinConfiguration  kubeadmSettings `json:"joinConfiguration"`
	PreKubeadmCommands []string        `json:"preKubeadmCommands,omitempty"`
	Users              []user          `json:"users,omitempty"`
}

type file struct {
	Path        string     `json:"path"`
	Permissions string     `json:"permissions"`
	Content     string     `json:"content,omitempty"`
	ContentFrom fileSource `json:"contentFrom,omitzero"`
}

type fileSource struct {
	Secret struct {
		Name string `json:"name"`
		Key  string `json:"key"`
	} `json:"secret"`
}

type kubeadmSettings struct {
	NodeRegistration registration `json:"nodeRegistration"`
	Timeouts         struct {
		ControlPlaneComponentHealthCheckSeconds int `json:"controlPlaneComponentHealthCheckSeconds"`
	} `json:"timeouts,omitzero"`
}

type registration struct {
	Name             string          `json:"name"`
	CRISocket        string          `json:"criSocket,omitempty"`
	KubeletExtraArgs json.RawMessage `json:"kubeletExtraArgs"`
	Taints           []corev1.Taint  `json:"taints,omitempty"`
}

type user struct {
	Name              string   `json:"name"`
	Groups            string   `json:"groups,omitempty"`
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys"`
}

// azureJSON returns the cloud provider's configuration file. The Azure provider creates its Secret for each machine template.
func azureJSON(path, vmTemplate, role string) file {
	f := file{Path: path, Permissions: "0600"}
	f.ContentFrom.Secret.Name = vmTemplate + "-azure-json"
	f.ContentFrom.Secret.Key = role + "-azure.json"
	return f
}

func kubeletArguments(pool config.Pool, kubernetes *version.Version, reserved string) []argument {
	labels := config.LabelPairs(pool.NodeLabels())
	list := []argument{
		externalCloud, {"node-labels", strings.Join(labels, ",")},
		{"system-reserved", reserved}, {"windows-priorityclass", "ABOVE_NORMAL_PRIORITY_CLASS"},
	}
	// From 1.30, the kubelet exits if it gets the first flag. It exits with the other two if the image does not have their files.
	if image := pool.Azure.Image; kubernetes.Minor() < 30 {
		list = append(list, argument{"azure-container-registry-config", windowsAzureJSON})
	} else if image.IsReference() || image.CredentialProvider {
		list = append(list, argument{"image-credential-provider-bin-dir", "/var/lib/kubelet/credential-provider"},
			argument{"image-credential-provider-config", "/var/lib/kubelet/credential-provider-config.yaml"})
	}
	return list
}

// windowsBootstrap returns the part of the bootstrap template that all revisions share.
func windowsBootstrap(kind cluster.Kind, pool config.Pool, flags []argument, vmTemplate string) bootstrapSpec {
	// All taints go into nodeRegistration, where Cluster API adds its own. A flag in kubeletExtraArgs would override that list.
	taints := append(pool.NodeTaints(), cloudTaint)
	var written []string
	for _, taint := range taints {
		written = append(written, taint.ToString())
	}
	line := "--register-with-taints=" + strings.Join(written, ",")
	for _, flag := range flags {
		line += " --" + flag.Name + "=" + flag.Value
	}
	spec := bootstrapSpec{
		Files: []file{
			azureJSON(windowsAzureJSON, vmTemplate, "worker-node"),
			{Path: prepareFile, Permissions: "0644", Content: prepareScript},
			{Path: "C:/k/dormer-kubelet-flags.txt", Permissions: "0644", Content: line},
		},
		JoinConfiguration: kubeadmSettings{NodeRegistration: registration{
			Name: vmName, CRISocket: "npipe:////./pipe/containerd-containerd", KubeletExtraArgs: extraArgs(kind, flags...), Taints: taints,
		}},
		// The commands become one batch file, which would otherwise continue after a failure.
		PreKubeadmCommands: []string{host.Command(prepareFile) + " || exit 1"},
	}
	// The key's comment is left out, because the machine reads the user data as a Jinja template.
	if key := config.BareSSHKey(pool.Azure.SSHKey); key != "" {
		spec.Users = []user{{Name: "capi", Groups: "Administrators", SSHAuthorizedKeys: []string{key}}}
	}
	return spec
}
