package config

import (
	"strings"
	"testing"
)

func TestAzureMistakes(t *testing.T) {
	const id = "11111111-1111-1111-1111-111111111111"
	pool := func(block string) string { return smallest + "    azure: {" + block + "}\n" }
	created := func(more string) string {
		return smallest + "azure: {cluster: prod, new: {version: 1.34.3, location: westeurope, subscription: " +
			id + ", tenant: " + id + ", clientID: " + id +
			", identity: /subscriptions/" + id + "/resourceGroups/a/providers/Microsoft.ManagedIdentity/userAssignedIdentities/b, " + more + "}}\n"
	}
	parse(t, created(""))
	parse(t, pool("tags: {"+strings.Repeat("é", 512)+": "+strings.Repeat("é", 256)+"}"))
	for text, want := range map[string]string{
		smallest + "azure: {namespace: a}\n":                             "azure.cluster: is missing",
		smallest + "platform: eks\nazure: {cluster: a}\n":                "remove the azure block",
		smallest + "azure: {cluster: " + strings.Repeat("a", 60) + "}\n": "up to 62 characters",
		pool("size: -1"):                                                  "0 to 5000",
		pool("size: 1, maxSize: 2"):                                       "the autoscaler decides",
		pool("minSize: 1"):                                                "maxSize: is missing",
		pool("minSize: 3, maxSize: 2"):                                    "minSize 3 and maxSize 2",
		pool("version: '1.34'"):                                           "a full Kubernetes version",
		pool("diskType: UltraSSD_LRS"):                                    "use Premium_LRS",
		pool("diskSize: 4096"):                                            "30 to 2048",
		pool("image: {version: latest}"):                                  "an exact version",
		pool("image: {id: /subscriptions/a, name: b}"):                    "not both",
		pool("image: {gallery: a}"):                                       "its name and its version",
		pool("image: {subscription: " + id + "}"):                         "a private gallery needs",
		pool("class: a, vmSize: Standard_D2s_v3"):                         "the class decides",
		pool("tags: {a/b: c}"):                                            "without < >",
		pool("tags: {" + strings.Repeat("é", 513) + ": c}"):               "up to 512",
		pool("tags: {a: " + strings.Repeat("é", 257) + "}"):               "up to 256",
		pool("identityRole: {scope: /subscriptions/a}"):                   "only for identity: system",
		pool("identity: system, identityRole: {scope: /subscriptions/a}"): "definitionID: is missing",
		pool("diskEncryptionSet: disks"):                                  "use a resource ID",
		pool("zone: -1"):                                                  "an availability zone",
		pool("revision: 3"):                                               "the newest that this dormer knows",
		pool("class: a, zone: 1"):                                         "the class decides",
		created("workerIdentity: system"):                                 "a managed identity's resource ID",
		pool("sshKey: SECRET"):                                            "must be one public key",
		created("controlPlane: {size: 2}"):                                "an odd number",
		created("podCIDR: 10.1.0.0/16"):                                   "must not overlap",
		created("serviceCIDR: 192.168.4.0/24"):                            "must not overlap",
		created("clientSecretName: a~SECRET"):                             "never the password",
		strings.Replace(created(""), "prod", "my.prod", 1):                "up to 44",
	} {
		if _, err := Parse("dormer.yaml", []byte(text)); err == nil ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("want %q and no secret, got %v from:\n%s", want, err, text)
		}
	}
}
