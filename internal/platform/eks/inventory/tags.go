package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"dormer.dev/dormer/internal/config"
)

// The tags by which dormer finds its resources again. Each is set in the call that creates one.
const (
	// ClusterTag holds the cluster's ARN, since roles are shared by all regions.
	ClusterTag = "dormer.dev/cluster"
	PoolTag    = config.PoolLabel
	// A group also says what it was made from.
	SettingsTag = "dormer.dev/settings"
	ImageTag    = "dormer.dev/image"
	// SuspendedTag lists the processes of an Auto Scaling group that the file has had suspended.
	SuspendedTag = "dormer.dev/suspended"
	// LinuxTag is on all of a Linux pool.
	LinuxTag = "dormer.dev/linux"

	// CreatedForTag takes the place of clusterTag on a cluster that dormer created, and on its role and its network.
	CreatedForTag = "dormer.dev/created-for"
	// ReadyTag is on such a cluster once all that needs no Kubernetes is done.
	ReadyTag = "dormer.dev/ready"

	// ExportTag takes the place of both on what Terraform makes from an export, which dormer never changes.
	ExportTag = "dormer.dev/terraform"
	// AdoptedTag lists the changes to the cluster that an export made, so that the next one keeps them.
	AdoptedTag = "dormer.dev/adopted"
)

type Tags map[string]string

// OwnTags marks a resource. pool is empty for one that all pools share.
func (c Cluster) OwnTags(pool string, more ...map[string]string) Tags {
	all := Tags{}
	for _, these := range more {
		maps.Copy(all, these)
	}
	all[ClusterTag] = c.ARN
	if pool != "" {
		all[PoolTag] = pool
	}
	return all
}

func (t Tags) With(more Tags) Tags {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

// UserTags leaves out dormer's own tags.
func (t Tags) UserTags() Tags {
	all := Tags{}.With(t)
	maps.DeleteFunc(all, func(key, _ string) bool { return strings.HasPrefix(key, "dormer.dev/") })
	return all
}

// WithUserTags keeps dormer's own tags, and replaces the rest.
func (t Tags) WithUserTags(others Tags) Tags {
	return t.MissingFrom(t.UserTags()).With(others)
}

// MissingFrom gives the tags that are missing from had, or have another value there.
func (t Tags) MissingFrom(had Tags) Tags {
	all := Tags{}.With(t)
	maps.DeleteFunc(all, func(key, value string) bool {
		old, found := had[key]
		return found && old == value
	})
	return all
}

// ForTerraform marks the resource as Terraform's instead.
func (t Tags) ForTerraform() Tags {
	all := t.With(Tags{ExportTag: cmp.Or(t[ClusterTag], t[CreatedForTag])})
	delete(all, ClusterTag)
	delete(all, CreatedForTag)
	return all
}

func (c Cluster) exportedPool(t Tags) string {
	if t[ExportTag] != c.ARN {
		return ""
	}
	return t[PoolTag]
}

func (t Tags) Named(name string) Tags { return t.With(Tags{"Name": name}) }

func (c Cluster) OwnershipOf(t Tags) Ownership {
	if t[ClusterTag] != c.ARN {
		return Ownership{}
	}
	return OwnedBy(t[PoolTag])
}

func TagList[T any](t Tags, tag func(key, value *string) T) []T {
	var list []T
	for _, key := range slices.Sorted(maps.Keys(t)) {
		list = append(list, tag(&key, new(t[key])))
	}
	return list
}

func tagMap[T any](list []T, pair func(T) (key, value *string)) Tags {
	t := Tags{}
	for _, tag := range list {
		key, value := pair(tag)
		t[aws.ToString(key)] = aws.ToString(value)
	}
	return t
}

func (t Tags) ForEC2() []ec2types.Tag {
	return TagList(t, func(key, value *string) ec2types.Tag { return ec2types.Tag{Key: key, Value: value} })
}

func EC2Tags(list []ec2types.Tag) Tags {
	return tagMap(list, func(tag ec2types.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func iamTags(list []iamtypes.Tag) Tags {
	return tagMap(list, func(tag iamtypes.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func (t Tags) String() string {
	return strings.Join(TagList(t, func(key, value *string) string { return *key + "=" + *value }), ", ")
}

func Filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}
