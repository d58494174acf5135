package config

import (
	"cmp"
	"fmt"
	"strings"
)

func (d Draft) renderAzure(text *strings.Builder) {
	pool := d.AzurePool
	inPool := func(name, value string) {
		if value != "" {
			text.WriteString("    " + setting(name, value))
		}
	}
	turnOn := func(name string, on bool) {
		if on {
			text.WriteString("      " + name + ": true\n")
		}
	}
	fmt.Fprintf(text, "    azure:\n      size: %d # Or minSize and maxSize, for the cluster autoscaler.\n", d.Size)
	inPool("class", pool.Class)
	if pool.Class == "" {
		inPool("vmSize", cmp.Or(pool.VMSize, DefaultVMSize))
		inPool("version", pool.Version)
		inPool("subnet", pool.Subnet)
		inPool("identity", pool.Identity)
		if pool.Identity == SystemIdentity {
			role := pool.IdentityRole
			text.WriteString("      identityRole: # What that identity may do. Any pod on the node can use it.\n")
			fmt.Fprintf(text, "        scope: %q\n        definitionID: %q\n", role.Scope, role.DefinitionID)
		}
		inPool("sshKey", pool.SSHKey)
		if pool.Zone != 0 {
			fmt.Fprintf(text, "      zone: %d\n", pool.Zone)
		}
		inPool("diskEncryptionSet", pool.DiskEncryptionSet)
		turnOn("encryptionAtHost", pool.EncryptionAtHost)
		turnOn("secureBoot", pool.SecureBoot)
		turnOn("vTPM", pool.VTPM)
		text.WriteString("      # Without an image the pool gets Cluster API's reference image, which is not for production.\n" +
			"      # image: {id: /subscriptions/.../images/windows/versions/1.0.0}\n")
	}
	text.WriteString("azure: # The kubeconfig names the management cluster, which has this Cluster.\n" + setting("cluster", d.Azure.Cluster) + setting("namespace", d.Azure.Namespace) +
		"  # tags: {owner: team-a}\n")
	if d.Azure.New == nil {
		return
	}
	text.WriteString(`  new: # apply creates the cluster. Fill in the empty fields.
    version: "" # Such as v1.34.3. The images must exist for it.
    location: "" # Such as westeurope.
    subscription: "" # az account show --query id
    tenant: "" # az account show --query tenantId
    clientID: "" # Who the provider logs in as, by workload identity.
    # clientSecretName: azure-login # Or by the password under the key clientSecret of this Secret.
    identity: "" # The control plane's managed identity, with Contributor on the resource group: az identity show --query id
    # workerIdentity: /subscriptions/... # Another for the workers, to pull images. Any pod can use it.
    # sshKey: ssh-rsa AAAA...
    controlPlane: {size: 3, vmSize: ` + DefaultVMSize + `}
    linux: {size: 2, vmSize: ` + DefaultVMSize + "}\n")
}
