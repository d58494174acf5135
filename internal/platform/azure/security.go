package azure

import (
	"fmt"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

const addRole = "Give the pool azure.identityRole with the scope and the definitionID of a role such as AcrPull, " +
	"or name a managed identity of your own under azure.identity."

func lacksRole(pool config.Pool) bool {
	return pool.Azure.Identity == config.SystemIdentity && pool.Azure.IdentityRole == config.AzureRole{}
}

// requireSecurity blocks settings that would give the VMs too many permissions, or with which Azure would not create them.
func requireSecurity(p *plan.Plan, pool config.Pool) {
	if lacksRole(pool) {
		p.Block(fmt.Sprintf("Pool %s has a system-assigned identity and no role, "+
			"so the Azure provider would make each VM a Contributor of the whole subscription. "+
			"Any pod can use the identity of its node.", pool.Name), addRole)
	}
	if (pool.Azure.SecureBoot || pool.Azure.VTPM) && pool.Azure.Image.IsReference() {
		p.Block(fmt.Sprintf("Pool %s has secureBoot or vTPM, which need a generation 2 image, "+
			"and Cluster API's reference images are of generation 1.", pool.Name),
			"Name an image for Trusted Launch under azure.image, or remove those fields.")
	}
}

// noteIdentity explains the consequences if a pool's new machines have no identity.
func (d standaloneDeployment) noteIdentity(p *plan.Plan) {
	switch {
	case d.machine.Identity != "":
	case d.isOwn(d.object.Object):
		p.Notef("New machines of pool %s have no identity in Azure, so they need an image pull secret for a private registry. "+
			"Or name a managed identity that may only pull images under azure.new.workerIdentity.", d.pool.Name)
	default:
		p.Notef("Pool %s has no identity, "+
			"so azure.json on its nodes contains the client secret of the cluster's identity, if that identity has one. "+
			"Name a managed identity under azure.identity.", d.pool.Name)
	}
}

// noteWeakerThanLinux names the security settings that the first Linux pool has and the pool's new machines do not.
func (c *Cluster) noteWeakerThanLinux(p *plan.Plan, pool config.Pool) {
	_, linux := c.linuxPool()
	security := linux.SecurityProfile
	settings := pool.Azure
	var lines []string
	add := func(isMissing bool, line string) {
		if isMissing {
			lines = append(lines, "`"+line+"`")
		}
	}
	keys := linux.OSDisk.ManagedDisk.DiskEncryptionSet.ID
	add(keys != "" && settings.DiskEncryptionSet == "", "diskEncryptionSet: "+keys)
	add(security.EncryptionAtHost && !settings.EncryptionAtHost, "encryptionAtHost: true")
	add(security.UEFISettings.SecureBootEnabled && !settings.SecureBoot, "secureBoot: true")
	add(security.UEFISettings.VTPMEnabled && !settings.VTPM, "vTPM: true")
	if len(lines) > 0 {
		p.Notef("The VMs of pool %s are less protected than the Linux VMs. To match them, add %s to the pool's azure block.",
			pool.Name, words.List(lines))
	}
	if security.SecurityType == confidentialVM {
		p.Notef("The Linux VMs are confidential VMs, but those of pool %s are not. "+
			"Only a worker class of a ClusterClass can create confidential VMs.", pool.Name)
	}
}
