package ownership

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// DefaultOwner is the owner of a cluster's first file, unless that file names one. It owns everything that has no record.
const DefaultOwner = "default"

// A file's record is stored on its RuntimeClasses, because they are created before its first node, included in exports, and deleted after
// its last node.
const (
	ownerAnnotation = "dormer.dev/owner"
	namedAnnotation = "dormer.dev/owner-named"
	poolsAnnotation = "dormer.dev/pools"
)

// IsShared reports whether all files of a cluster use the one object. Of the other kinds, each file has its own.
func IsShared(ref cluster.Ref) bool {
	return ref.Type != cluster.RuntimeClasses && ref.Type != cluster.AdmissionPolicies && ref.Type != cluster.AdmissionPolicyBindings
}

// OwnerOf names the owner that an object records.
func OwnerOf(object *cluster.Object) string {
	return cmp.Or(object.Meta.Annotations[ownerAnnotation], DefaultOwner)
}

func hasRecord(class *cluster.Object) bool { return class.Meta.Annotations[ownerAnnotation] != "" }

func recordedPools(class *cluster.Object) []string {
	return strings.FieldsFunc(class.Meta.Annotations[poolsAnnotation], func(r rune) bool { return r == ',' })
}

func ownClasses(s *snapshot.Snapshot) []*cluster.Object {
	return lists.Where(s.Own, func(o *cluster.Object) bool { return o.Ref.Type == cluster.RuntimeClasses })
}

// listedPools names the file's Windows and Linux pools.
func listedPools(c *config.Config) []string {
	names := linuxPools(c)
	for _, pool := range c.Pools {
		names = append(names, pool.Name)
	}
	return names
}

func linuxPools(c *config.Config) (names []string) {
	for _, pool := range c.EKS.LinuxPools {
		names = append(names, pool.Name)
	}
	return names
}

// readOwners lists the owners that the cluster shows, oldest first.
func readOwners(s *snapshot.Snapshot, existing []string) []Owner {
	var owners []Owner
	named := func(name string) *Owner {
		i := indexOf(owners, name)
		if i < 0 {
			i = len(owners)
			owners = append(owners, Owner{Name: name})
		}
		return &owners[i]
	}
	unrecorded := existing
	for _, class := range ownClasses(s) {
		owner := named(OwnerOf(class))
		created := class.Meta.CreationTimestamp.Time
		if !owner.hasClass || created.Before(owner.since) {
			owner.since = created
		}
		owner.hasClass = true
		owner.recorded = owner.recorded || hasRecord(class)
		owner.named = owner.named || class.Meta.Annotations[namedAnnotation] == "true"
		owner.Pools = lists.SortedSet(slices.Concat(owner.Pools, recordedPools(class)))
		unrecorded = lists.Without(unrecorded, owner.Pools...)
	}
	if len(unrecorded) > 0 {
		first := named(DefaultOwner)
		first.Pools = lists.SortedSet(slices.Concat(first.Pools, unrecorded))
		first.unrecorded = unrecorded
	}
	slices.SortStableFunc(owners, func(a, b Owner) int { return a.since.Compare(b.since) })
	return owners
}

// WithOwner marks an admission policy or its binding as this file's. The default owner's objects need no annotation.
func (o Owners) WithOwner(object *cluster.Object) *cluster.Object {
	if o.Name() == DefaultOwner {
		return object
	}
	return object.Annotated(map[string]string{ownerAnnotation: o.Name()})
}

// ClassesOf names the file's existing RuntimeClasses for a release. If there are none, it names the one to create.
func (o Owners) ClassesOf(s *snapshot.Snapshot, release windows.Release) []string {
	var names []string
	plain := release.RuntimeClass()
	for _, class := range ownClasses(s) {
		if name := class.Ref.Name; o.Owns(class) && (name == plain || strings.HasPrefix(name, plain+"-")) {
			names = append(names, name)
		}
	}
	isDormers := s.OwnObject(cluster.RuntimeClasses.Named("", plain)) != nil
	switch {
	case len(names) > 0:
		return names
	case s.RuntimeClass(plain) == nil, !isDormers && o.Name() == DefaultOwner:
		return []string{plain}
	}
	return []string{plain + "-" + o.Name()}
}

// WithRecord returns a RuntimeClass with the file's owner record.
// A pool that is no longer in the file stays in the record until it is removed.
// The default owner's RuntimeClass is not updated only to add its first record.
func (o Owners) WithRecord(s *snapshot.Snapshot, c *config.Config, class *cluster.Object, release windows.Release) *cluster.Object {
	pools := linuxPools(c)
	for _, pool := range c.Pools {
		if pool.Windows == release {
			pools = append(pools, pool.Name)
		}
	}
	if live := s.OwnObject(class.Ref); live != nil {
		if !hasRecord(live) && !o.own.named && live.Satisfies(class) {
			return class
		}
		pools = append(pools, lists.Where(recordedPools(live), o.exists)...)
	}
	record := map[string]string{ownerAnnotation: o.Name(), poolsAnnotation: strings.Join(lists.SortedSet(pools), ",")}
	if o.own.named {
		record[namedAnnotation] = "true"
	}
	return class.Annotated(record)
}

// UnrecordedPools lists the pools that are missing from the live RuntimeClass's record, so that their nodes do not count as this file's.
func UnrecordedPools(live, desired *cluster.Object) []string {
	if OwnerOf(desired) == DefaultOwner && OwnerOf(live) == DefaultOwner {
		return nil
	}
	return lists.Without(recordedPools(desired), recordedPools(live)...)
}

// forgetPools adds the steps that delete removed pools from the records, so that their names can be used again.
func forgetPools(p *plan.Plan, classes []*cluster.Object, pools []string) {
	for _, class := range classes {
		before := recordedPools(class)
		after := lists.Without(before, pools...)
		if _, adopted := class.AdoptedBy(); adopted || len(after) == len(before) {
			continue
		}
		value := strings.Join(after, ",")
		p.Then(&plan.Step{
			ID: "record/" + class.Ref.Name, Target: plan.Target{Object: class.Ref},
			Description: "Remove " + poolsPhrase(lists.Without(before, after...)) + " from the record of its owner",
			Impact:      plan.Impact{Effect: plan.Deletes}, Access: class.Ref.Access("get", "patch"),
			Changes: []plan.Change{
				{Object: class.Ref.String() + ", annotation " + poolsAnnotation, Before: strings.Join(before, ","), After: value},
			},
			Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
				path := []string{"metadata", "annotations", poolsAnnotation}
				return run.Client.Rewrite(ctx, class.Ref, path, func(*cluster.Object) (json.RawMessage, error) { return cluster.JSON(value), nil })
			}),
		})
	}
}
