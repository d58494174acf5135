package azure

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
)

func TestKubeletFlagsFollowTheVersionAndTheImage(t *testing.T) {
	const inTree, provider = "azure-container-registry-config", "image-credential-provider-config"
	for _, test := range []struct {
		version string
		image   config.AzureImage
		want    string
	}{
		{"1.29.4", config.AzureImage{}, inTree},
		{"1.30.0", config.AzureImage{}, provider},
		{"1.36.1", config.AzureImage{ID: "/own"}, ""},
		{"1.36.1", config.AzureImage{ID: "/own", CredentialProvider: true}, provider},
	} {
		kubernetes, forRegistries := version.MustParseSemantic(test.version), ""
		for _, flag := range kubeletArguments(config.Pool{Name: "win", Azure: config.AzurePool{Image: test.image}}, kubernetes, "") {
			if slices.Contains([]string{inTree, provider}, flag.Name) {
				forRegistries += flag.Name
			}
			for _, removed := range removedKubeletFlags {
				if removed.flag == flag.Name && strings.Contains(flag.Value, removed.value) && kubernetes.Minor() >= removed.since {
					t.Errorf("%s has no %v", test.version, flag)
				}
			}
		}
		if forRegistries != test.want {
			t.Errorf("%+v: got %q", test, forRegistries)
		}
	}
}

func TestKubeletFlagsKeepWhatTheClusterReserves(t *testing.T) {
	c := testCluster()
	c.kubelet.SystemReserved = map[string]string{"cpu": "500m", "memory": "200Mi"}
	flags := c.kubeletFlags(config.Pool{ReservedMemory: "2Gi", MaxPods: 40}, testVersion)
	for _, want := range []argument{{"system-reserved", "cpu=500m,memory=2Gi"}, {"max-pods", "40"}} {
		if !slices.Contains(flags, want) {
			t.Errorf("%v is missing from %v", want, flags)
		}
	}
}
