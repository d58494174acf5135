package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
)

// coverage is what the input could have shown. A Ref without a name stands for
// a kind in one namespace, or without a namespace too, in all.
type coverage struct {
	// contents is what Read was told to load. It is nil in a snapshot that was built from given objects, which has nothing else to load.
	contents *Contents
	// requested has the objects that were read by name, whether or not they exist.
	requested map[cluster.Ref]bool
	// partial is set for files, which show only what they hold.
	partial bool
	// listed holds what is whole although the input is partial or the kind was denied.
	listed map[cluster.Ref]bool
	denied map[cluster.Ref]bool
	// unserved holds the kinds that the cluster does not have at all.
	unserved map[cluster.Kind]bool
	present  map[cluster.Kind]bool
}

func (c *coverage) loads(kind cluster.Kind) bool {
	return c.contents == nil || slices.Contains(c.contents.Kinds, kind)
}

func notLoaded(what string) error {
	return fmt.Errorf("this snapshot was read without %s, which is a bug in dormer; please report it", what)
}

// Covers reports whether an object of the kind in the namespace would have been
// seen if there were one. An empty namespace means all.
func (c *coverage) Covers(kind cluster.Kind, namespace string) bool {
	listed := c.listed[kind.Named(namespace, "")] || c.listed[kind.Named("", "")]
	return (listed || !c.partial && !c.IsDenied(kind)) && c.loads(kind)
}

// Has reports whether the input has an object of the kind.
func (c *coverage) Has(kind cluster.Kind) bool { return c.present[kind] }

// IsDenied reports whether listing the kind across the cluster was forbidden.
func (c *coverage) IsDenied(kind cluster.Kind) bool { return c.denied[kind.Named("", "")] }

// IsUnserved reports whether the cluster is known not to have the kind at all.
func (c *coverage) IsUnserved(kind cluster.Kind) bool { return c.unserved[kind] }

func (c *coverage) deniedRefs() []cluster.Ref { return sortedRefs(c.denied) }

func sortedRefs(set map[cluster.Ref]bool) []cluster.Ref {
	return slices.SortedFunc(maps.Keys(set), func(a, b cluster.Ref) int { return cmp.Compare(a.String(), b.String()) })
}

// Denied lists the reads that were forbidden.
func (c *coverage) Denied() []string {
	var denied []string
	for _, ref := range c.deniedRefs() {
		access := cluster.Access{Verb: "list", Object: ref}
		if ref.Type == cluster.AWSAccounts {
			denied = append(denied, ref.Name+" in AWS")
			continue
		} else if ref.Name != "" {
			access.Verb = "get"
		}
		denied = append(denied, access.String())
	}
	return denied
}

// Require fails if listing any of the kinds was forbidden, or if a kind is in neither Contents.Kinds nor Contents.Own.
func (c *coverage) Require(kinds ...cluster.Kind) error {
	var denied []string
	for _, kind := range kinds {
		if !c.loads(kind) && !slices.Contains(c.contents.Own, kind) {
			return notLoaded(kind.Resource)
		}
		if c.IsDenied(kind) {
			denied = append(denied, cluster.Access{Verb: "list", Object: cluster.Ref{Type: kind}}.String())
		}
	}
	if len(denied) == 0 {
		return nil
	}
	return errors.New("you lack permission, across the cluster, to:\n  " + strings.Join(denied, "\n  "))
}

// noteListed takes in a stored object that came in a list, as kubectl prints
// them. That speaks for its kind in its namespace. Where one plain List has a
// kind in kube-system and elsewhere too, it was made with -A, and speaks for all.
func (c *coverage) noteListed(ref cluster.Ref, list string, elsewhere map[cluster.Kind][]string) {
	if ref.Type == cluster.ConfigMaps && ref.Name != rootCA {
		// People pick ConfigMaps by name. Only the one that every namespace has shows a whole list.
		return
	}
	c.listed[ref.Type.Named(ref.Namespace, "")] = true
	if list == "List" && !slices.Contains(elsewhere[ref.Type], ref.Namespace) && (len(elsewhere[ref.Type]) < 2 || ref.Namespace == metav1.NamespaceSystem) {
		elsewhere[ref.Type] = append(elsewhere[ref.Type], ref.Namespace)
	}
	if seen := elsewhere[ref.Type]; len(seen) > 1 && slices.Contains(seen, metav1.NamespaceSystem) {
		c.listed[ref.Type.Named("", "")] = true
	}
}
