package eks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
)

// The tags by which dormer finds its resources again. Each is set in the call that creates one.
const (
	// clusterTag holds the cluster's ARN, since roles are shared by all regions.
	clusterTag = "dormer.dev/cluster"
	poolTag    = config.PoolLabel
	// A group also says what it was made from.
	settingsTag = "dormer.dev/settings"
	releaseTag  = "dormer.dev/image"
	// suspendedTag lists the processes of an Auto Scaling group that the file has had suspended.
	suspendedTag = "dormer.dev/suspended"
	// linuxTag is on all of a Linux pool.
	linuxTag = "dormer.dev/linux"

	// foundationTag takes the place of clusterTag on a cluster that dormer created, and on its role and its network.
	foundationTag = "dormer.dev/created-for"
	// readyTag is on such a cluster once all that needs no Kubernetes is done.
	readyTag = "dormer.dev/ready"

	// exportTag takes the place of both on what Terraform makes from an export, which dormer never changes.
	exportTag = "dormer.dev/terraform"
	// adoptedTag lists the changes to the cluster that an export made, so that the next one keeps them.
	adoptedTag = "dormer.dev/adopted"
)

type tags map[string]string

// ownTags marks a resource. pool is empty for one that all pools share.
func (c clusterFacts) ownTags(pool string, more ...map[string]string) tags {
	all := tags{}
	for _, these := range more {
		maps.Copy(all, these)
	}
	all[clusterTag] = c.ARN
	if pool != "" {
		all[poolTag] = pool
	}
	return all
}

func (t tags) with(more tags) tags {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

// users leaves out dormer's own tags.
func (t tags) users() tags {
	all := tags{}.with(t)
	maps.DeleteFunc(all, func(key, _ string) bool { return strings.HasPrefix(key, "dormer.dev/") })
	return all
}

// withUsers keeps dormer's own tags, and replaces the rest.
func (t tags) withUsers(others tags) tags {
	return t.lackingIn(t.users()).with(others)
}

// lackingIn gives the tags that are missing from had, or have another value there.
func (t tags) lackingIn(had tags) tags {
	all := tags{}.with(t)
	maps.DeleteFunc(all, func(key, value string) bool {
		old, found := had[key]
		return found && old == value
	})
	return all
}

// exported marks the resource as Terraform's instead.
func (t tags) exported() tags {
	all := t.with(tags{exportTag: cmp.Or(t[clusterTag], t[foundationTag])})
	delete(all, clusterTag)
	delete(all, foundationTag)
	return all
}

func (c clusterFacts) exportedPool(t tags) string {
	if t[exportTag] != c.ARN {
		return ""
	}
	return t[poolTag]
}

func (t tags) named(name string) tags { return t.with(tags{"Name": name}) }

func (c clusterFacts) markOf(t tags) mark {
	if t[clusterTag] != c.ARN {
		return mark{}
	}
	return mark{true, t[poolTag]}
}

// nameFor fits in the 64 characters of a role's name, and differs between regions and between names that start alike.
func (c clusterFacts) nameFor(pool string) string {
	return fmt.Sprintf("dormer-%.24s-%.22s-%.8s", c.Name, pool, cluster.Digest([]byte(c.ARN+" "+pool)))
}

func listOf[T any](t tags, tag func(key, value *string) T) []T {
	var list []T
	for _, key := range slices.Sorted(maps.Keys(t)) {
		list = append(list, tag(&key, new(t[key])))
	}
	return list
}

func tagsOf[T any](list []T, pair func(T) (key, value *string)) tags {
	t := tags{}
	for _, tag := range list {
		key, value := pair(tag)
		t[aws.ToString(key)] = aws.ToString(value)
	}
	return t
}

func (t tags) forEC2() []ec2types.Tag {
	return listOf(t, func(key, value *string) ec2types.Tag { return ec2types.Tag{Key: key, Value: value} })
}

func (t tags) on(resource ec2types.ResourceType) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: resource, Tags: t.forEC2()}}
}

func (t tags) forIAM() []iamtypes.Tag {
	return listOf(t, func(key, value *string) iamtypes.Tag { return iamtypes.Tag{Key: key, Value: value} })
}

// forScaling leaves the instances' tags to the launch template.
func (t tags) forScaling() []scalingtypes.Tag {
	return listOf(t, func(key, value *string) scalingtypes.Tag {
		return scalingtypes.Tag{Key: key, Value: value, PropagateAtLaunch: new(false)}
	})
}

func ec2Tags(list []ec2types.Tag) tags {
	return tagsOf(list, func(tag ec2types.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func iamTags(list []iamtypes.Tag) tags {
	return tagsOf(list, func(tag iamtypes.Tag) (_, _ *string) { return tag.Key, tag.Value })
}

func (t tags) String() string {
	return strings.Join(listOf(t, func(key, value *string) string { return *key + "=" + *value }), ", ")
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}
