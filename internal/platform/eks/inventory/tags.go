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
	"dormer.dev/dormer/internal/lists"
)

// dormer finds its resources by these tags. Each is set by the call that creates the resource.
const (
	// ClusterTag has the cluster's ARN instead of its name, because IAM roles are shared by all regions.
	ClusterTag = "dormer.dev/cluster"
	PoolTag    = config.PoolLabel
	// These record the settings and the AMI from which a group was created.
	SettingsTag = "dormer.dev/settings"
	ImageTag    = "dormer.dev/image"
	// SuspendedTag lists the processes of an Auto Scaling group that the configuration asked to suspend.
	SuspendedTag = "dormer.dev/suspended"
	// LinuxTag is on every resource of a Linux pool.
	LinuxTag = "dormer.dev/linux"

	// CreatedForTag replaces ClusterTag on a cluster that dormer created, and on its role and its network.
	CreatedForTag = "dormer.dev/created-for"
	// ReadyTag is added to such a cluster once all steps that need only AWS are done.
	ReadyTag = "dormer.dev/ready"

	// ExportTag replaces both on the resources that Terraform creates from an export. dormer never changes those.
	ExportTag = "dormer.dev/terraform"
	// AdoptedTag lists the changes that an export made to the cluster, so that the next export keeps them.
	AdoptedTag = "dormer.dev/adopted"
)

// Tags are the tags of an AWS resource. The methods do not change the receiver.
type Tags map[string]string

// OwnTags returns the given tags and those that mark a resource as dormer's. pool is empty for a resource that all pools share.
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

// With adds more tags.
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

// MissingFrom returns the tags that are not among the existing ones, or have another value there.
func (t Tags) MissingFrom(existing Tags) Tags {
	all := Tags{}.With(t)
	maps.DeleteFunc(all, func(key, value string) bool {
		old, found := existing[key]
		return found && old == value
	})
	return all
}

// ForTerraform marks the resource as Terraform's instead of dormer's.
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

// Named adds the tag Name.
func (t Tags) Named(name string) Tags { return t.With(Tags{"Name": name}) }

// OwnershipOf says whether the tags mark a resource that dormer created for this cluster.
func (c Cluster) OwnershipOf(t Tags) Ownership {
	if t[ClusterTag] != c.ARN {
		return Ownership{}
	}
	return OwnedBy(t[PoolTag])
}

// TagList converts tags to an SDK type, sorted by key.
func TagList[T any](t Tags, tag func(key, value *string) T) []T {
	return lists.Map(slices.Sorted(maps.Keys(t)), func(key string) T { return tag(&key, new(t[key])) })
}

func tagMap[T any](list []T, pair func(T) (key, value *string)) Tags {
	t := Tags{}
	for _, tag := range list {
		key, value := pair(tag)
		t[aws.ToString(key)] = aws.ToString(value)
	}
	return t
}

// ToEC2 converts tags for an EC2 request.
func (t Tags) ToEC2() []ec2types.Tag {
	return TagList(t, func(key, value *string) ec2types.Tag { return ec2types.Tag{Key: key, Value: value} })
}

// EC2Tags converts the tags of an EC2 response.
func EC2Tags(list []ec2types.Tag) Tags {
	return tagMap(list, func(tag ec2types.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func iamTags(list []iamtypes.Tag) Tags {
	return tagMap(list, func(tag iamtypes.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func (t Tags) String() string {
	return strings.Join(TagList(t, func(key, value *string) string { return *key + "=" + *value }), ", ")
}

// Filter returns a filter for an EC2 request.
func Filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}
