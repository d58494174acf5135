package aws

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

type logSetup struct {
	Types   []string `json:"types"`
	Enabled bool     `json:"enabled"`
}

// checkSettings rejects enum values that the API does not know.
func (k *cluster) checkSettings() error {
	if k.Policy.Support != "STANDARD" && k.Policy.Support != "EXTENDED" {
		return invalid("The support type %s is not valid", k.Policy.Support)
	}
	for _, setup := range k.Logging.Setups {
		for _, kind := range setup.Types {
			if !slices.Contains([]string{"api", "audit", "authenticator", "controllerManager", "scheduler"}, kind) {
				return invalid("The log type %s is not valid", kind)
			}
		}
	}
	return nil
}

// ProtectCluster turns the cluster's deletion protection on or off.
func (c *Cloud) ProtectCluster(on bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.cluster.Protected = on
}

// describeVersions always reports the lab's release as the newest, so that no test depends on the date.
// As in EKS, three releases are in standard support, and the three before them in extended support.
func (c *Cloud) describeVersions(*request) (any, error) {
	const standard, extended = 3, 3
	newest := int(version.MustParseGeneric(c.site.Release).Minor())
	var versions []object
	for age := range standard + extended {
		status := "STANDARD_SUPPORT"
		if age >= standard {
			status = "EXTENDED_SUPPORT"
		}
		versions = append(versions, object{"clusterVersion": fmt.Sprint("1.", newest-age), "defaultVersion": age == 0, "versionStatus": status})
	}
	return object{"clusterVersions": versions}, nil
}
