package azure

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// assessVolumes makes the deletion of a cluster need consent for the volumes that are deleted with it, and names those that remain.
func (m *Management) assessVolumes(ctx context.Context, p *plan.Plan, step *plan.Step, live liveCluster, volumes steps.Volumes) error {
	if volumes.Unread != nil && !live.isInitialized() {
		// A cluster that never had an API server has no volumes.
		return nil
	}
	azure, err := get[liveAzureCluster](ctx, m.Client, m.azureClusters.Named(m.Namespace, live.Spec.InfrastructureRef.Name))
	if err != nil {
		return err
	}
	own := cmp.Or(azure.Is.Spec.ResourceGroup, m.Name)
	var staying []string
	volumes.AssessLoss(step, impact.ObjectOf(m.ref()), func(volume corev1.PersistentVolume) (lost string, stays bool) {
		group, isAzure := resourceGroupOf(volume)
		switch {
		case !isAzure:
			return "", false
		case group == "" || strings.EqualFold(group, own):
			// Only Azure knows who created the resource group.
			return "is in the resource group " + own + ", which Cluster API deletes if it created that group", false
		}
		staying = append(staying, cluster.PersistentVolumes.Named("", volume.Name).String()+" in "+group)
		return "", true
	})
	if len(staying) > 0 {
		p.Note("These volumes are in other resource groups, so they are not deleted. Azure charges for them until you delete them: " +
			words.List(staying) + ".")
	}
	return nil
}

var groupInID = regexp.MustCompile(`(?i)^/subscriptions/[^/]+/resourceGroups/([^/]+)/`)

// resourceGroupOf returns the resource group of an Azure disk, file share or blob container.
// It is empty if the volume names none. The drivers then use the cluster's resource group.
func resourceGroupOf(volume corev1.PersistentVolume) (group string, isAzure bool) {
	var handle string
	switch source := volume.Spec; {
	case source.AzureDisk != nil:
		handle = source.AzureDisk.DataDiskURI
	case source.CSI != nil && strings.HasSuffix(source.CSI.Driver, ".csi.azure.com"):
		handle = source.CSI.VolumeHandle
		for key, value := range source.CSI.VolumeAttributes {
			if strings.EqualFold(key, "resourceGroup") {
				group = value
			}
		}
	case source.AzureFile == nil:
		return "", false
	}
	if match := groupInID.FindStringSubmatch(handle); match != nil {
		return match[1], true
	}
	// The handle of a share or a container is GROUP#ACCOUNT#NAME and more.
	if parts := strings.Split(handle, "#"); len(parts) >= 3 {
		return cmp.Or(group, parts[0]), true
	}
	return group, true
}
