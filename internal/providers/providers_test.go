package providers

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

func kubeconfigFor(t *testing.T, clusterName string) *genericclioptions.ConfigFlags {
	t.Helper()
	flags := genericclioptions.NewConfigFlags(false)
	*flags.KubeConfig = filepath.Join(t.TempDir(), "kubeconfig")
	text := "{current-context: c, contexts: [{name: c, context: {cluster: '" + clusterName + "'}}], " +
		"clusters: [{name: '" + clusterName + "', cluster: {server: 'https://127.0.0.1:1'}}]}"
	if err := os.WriteFile(*flags.KubeConfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestWhichPlatformIsPicked(t *testing.T) {
	const arn, conflict = "arn:aws:eks:eu-west-1:111122223333:cluster/prod", "two platforms"
	plain := &snapshot.Snapshot{GitVersion: "v1.34.3"}
	onEKS := &snapshot.Snapshot{GitVersion: "v1.34.3-eks-1234567"}
	onAzure := &snapshot.Snapshot{GitVersion: "v1.34.3", Nodes: []corev1.Node{{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"cluster.x-k8s.io/cluster-name": "prod"}},
		Spec:       corev1.NodeSpec{ProviderID: "azure:///subscriptions/s"},
	}}}
	eksFlag := platform.Flags{Clusters: map[string]string{"eks": "prod"}}
	deletion := &plan.Removal{Cluster: "prod"}

	for name, test := range map[string]struct {
		file       config.Config
		flags      platform.Flags
		kubeconfig string
		removal    *plan.Removal
		cluster    *snapshot.Snapshot
		want       string
	}{
		"nothing is known":                    {want: "kubeadm"},
		"the file names a platform":           {file: config.Config{Platform: "kubeadm"}, cluster: onEKS, want: "kubeadm"},
		"a flag names a cluster":              {flags: eksFlag, want: "eks"},
		"a region alone is not enough":        {file: config.Config{EKS: config.EKS{Region: "eu-west-1"}}, want: "kubeadm"},
		"the cluster outweighs a kubeconfig":  {kubeconfig: arn, cluster: plain, want: "kubeadm"},
		"the kubeconfig has an ARN":           {kubeconfig: arn, want: "eks"},
		"the cluster is EKS":                  {cluster: onEKS, want: "eks"},
		"Cluster API made the nodes":          {cluster: onAzure, want: "azure"},
		"the management cluster is on EKS":    {file: config.Config{Azure: config.Azure{Cluster: "prod"}}, kubeconfig: arn, want: "azure"},
		"a deletion with a region":            {removal: deletion, flags: platform.Flags{Region: "eu-west-1"}, want: "eks"},
		"a deletion through the kubeconfig":   {removal: deletion, kubeconfig: arn, file: config.Config{Platform: "kubeadm"}, want: "azure"},
		"a saved removal names its cluster":   {removal: &plan.Removal{All: true, EKSCluster: "prod"}, want: "eks"},
		"a flag contradicts the platform":     {file: config.Config{Platform: "kubeadm"}, flags: eksFlag, want: conflict},
		"a flag contradicts the file's block": {file: config.Config{Azure: config.Azure{Cluster: "prod"}}, flags: eksFlag, want: conflict},
	} {
		t.Run(name, func(t *testing.T) {
			request := platform.Request{Config: &test.file, Flags: test.flags, Removal: test.removal}
			if test.kubeconfig != "" {
				request.Flags.Kubectl = kubeconfigFor(t, test.kubeconfig)
			}
			provider, err := All().Resolve(request, test.cluster)
			got := conflict
			if err == nil {
				got = provider.Info().Name
			} else if !errors.Is(err, platform.ErrTwoPlatforms) {
				t.Fatal(err)
			}
			if got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestTheSchemaListsEveryPlatform(t *testing.T) {
	data, err := os.ReadFile("../../dormer.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema struct {
		Properties struct {
			Platform struct{ Enum []string }
		}
	}
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	if got, want := schema.Properties.Platform.Enum, All().PlatformNames(); !slices.Equal(got, want) {
		t.Errorf("the schema has the platforms %v, want %v; update `platforms` in internal/config/config_test.go", got, want)
	}
}
