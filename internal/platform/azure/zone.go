package azure

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// diskZoneLabel is the node label that the PersistentVolume of an Azure disk selects.
const diskZoneLabel = "topology.disk.csi.azure.com/zone"

// requireZone blocks a zone that the region does not have. The Azure provider would accept it, and fail when it creates the VM.
func (c *Cluster) requireZone(p *plan.Plan, pool config.Pool) {
	zones := slices.Sorted(maps.Keys(c.azureCluster.Is.Status.FailureDomains))
	if zone := zoneOf(pool); zone != "" && len(zones) > 0 && !slices.Contains(zones, zone) {
		p.Block(fmt.Sprintf("Pool %s names the zone %s, but the cluster has only %s.", pool.Name, zone, words.List(zones)),
			"Set the pool's azure.zone to one of them.")
	}
}

// zoneOf is the pool's failure domain, or empty.
func zoneOf(pool config.Pool) string {
	if pool.Azure.Zone == 0 {
		return ""
	}
	return strconv.Itoa(pool.Azure.Zone)
}

// zoneLabels returns the zone labels of the pool's nodes, so that a change of zone reveals the disks that cannot move.
func (d standaloneDeployment) zoneLabels() map[string]string {
	if zone := zoneOf(d.pool); zone != "" {
		name := d.azureCluster.Is.Spec.Location + "-" + zone
		return map[string]string{corev1.LabelTopologyZone: name, diskZoneLabel: name}
	}
	if d.machineSpecOf(d.pool.Name).FailureDomain != "" {
		// On a node that is in no zone, the zone label has the number of its fault domain.
		return map[string]string{corev1.LabelTopologyZone: "0", diskZoneLabel: ""}
	}
	return nil
}
