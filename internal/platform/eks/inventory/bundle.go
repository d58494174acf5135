package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
)

// AccountObject is the object that stores the facts in a snapshot or a bundle.
type AccountObject struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec Facts `json:"spec"`
}

// ReadForRules reads what the rules need, as an object for a snapshot. It also lists the IAM actions that AWS denied.
func (r *Reader) ReadForRules(ctx context.Context) (object json.RawMessage, denied []string) {
	r.readInParallel(ctx, reading{PartAddOn, r.readAddOn}, reading{PartInstances, r.readInstances},
		reading{PartNetwork, r.ReadNetwork}, reading{PartGroups, r.ReadGroups})
	r.record(PartImages, r.readImages(ctx))
	r.record(PartUserData, r.readUserData(ctx))
	r.record(PartRoles, r.readRoles(ctx))
	r.record(PartAccessEntries, r.readEntries(ctx, false))
	r.dropUnrelated()
	return toObject(r.Facts, r.failures)
}

// UnreadObject stands in for the result of ReadForRules when the cluster itself could not be found in AWS.
func UnreadObject(cause error) (object json.RawMessage, denied []string) {
	return toObject(Facts{}, map[Part]error{PartCluster: cause})
}

func toObject(f Facts, failures map[Part]error) (object json.RawMessage, denied []string) {
	f.Unread = map[Part]string{}
	for p, err := range failures {
		f.Unread[p] = err.Error()
		if refused, ok := errors.AsType[*awsapi.Error](err); ok && refused.Denied() {
			f.Unread[p] = "AWS denies " + refused.Action
			denied = append(denied, refused.Action)
		}
	}
	c := AccountObject{Spec: f}
	c.Metadata.Name = "aws"
	return cluster.JSON(c), denied
}

// dropUnrelated removes the resources that are in the VPC but unrelated to the cluster, so that they stay out of bundles.
func (f *Facts) dropUnrelated() {
	used := sets.New(f.ControlPlane().SecurityGroups...).Insert(f.Cluster.Subnets...)
	f.Endpoints = slices.DeleteFunc(f.Endpoints, func(e Endpoint) bool { return !slices.Contains(NodeServices, e.Service) })
	for _, e := range f.Endpoints {
		used.Insert(e.SecurityGroups...)
	}
	for _, i := range f.Instances {
		used.Insert(i.SecurityGroups...).Insert(i.Subnet, i.Image)
	}
	for _, g := range f.Groups {
		used.Insert(g.Image)
	}
	f.SecurityGroups = slices.DeleteFunc(f.SecurityGroups, func(sg SecurityGroup) bool { return !used.Has(sg.ID) })
	f.Subnets = slices.DeleteFunc(f.Subnets, func(s Subnet) bool { return !used.Has(s.ID) })
	maps.DeleteFunc(f.Images, func(id string, _ Image) bool { return !used.Has(id) })
}
