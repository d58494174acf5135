package eks

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/windows"
)

// nodeShape is what a group says of the nodes that it would launch, as an autoscaler reads it.
type nodeShape struct {
	// known is false for a self-managed group without an autoscaler. It has its labels and taints only in its user data.
	known  bool
	labels map[string]string
	taints []string
	// types is empty for a self-managed group.
	types   []string
	spot    bool
	release windows.Release
}

func shapeInTags(tagged tags) nodeShape {
	shape := nodeShape{known: tagged[autoscalerTag+"enabled"] != "", labels: map[string]string{}}
	for key, value := range tagged {
		if label, is := strings.CutPrefix(key, like+"label/"); is {
			shape.labels[label] = value
		} else if taint, is := strings.CutPrefix(key, like+"taint/"); is {
			shape.taints = append(shape.taints, taint+"="+value)
		}
	}
	shape.release, _ = windows.ReleaseOf(shape.labels[corev1.LabelWindowsBuild])
	return shape
}

func shapeOfManaged(said *ekstypes.Nodegroup) nodeShape {
	shape := nodeShape{known: true, labels: said.Labels, types: said.InstanceTypes, spot: said.CapacityType == ekstypes.CapacityTypesSpot}
	for _, taint := range said.Taints {
		for effect, inEKS := range taintEffects {
			if taint.Effect == inEKS {
				shape.taints = append(shape.taints, aws.ToString(taint.Key)+"="+aws.ToString(taint.Value)+":"+string(effect))
			}
		}
	}
	return shape
}

// ifEmpty is what the deletion of a group means if its pool has no node. listed is the pool in the file, or only its name.
// after is the pool that takes the group's place, or nil.
func (k *Cluster) ifEmpty(g group, listed config.Pool, after *config.Pool) []impact.Operation {
	before := listed
	before.Windows = cmp.Or(g.shape.release, listed.Windows)
	if len(k.nodesIn(g.Pool)) > 0 || before.Windows == 0 && !g.Linux {
		return nil
	}
	if g.shape.known {
		before.Labels, before.Taints = g.shape.labels, g.shape.taints
	}
	if len(g.shape.types) > 0 {
		before.EKS.InstanceTypes, before.EKS.Spot = g.shape.types, g.shape.spot
	}
	return []impact.Operation{impact.EmptyPool{Before: &before, After: after}}
}
