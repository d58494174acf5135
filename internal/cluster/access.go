package cluster

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/lists"
)

// Access is one permission.
type Access struct {
	Verb        string
	Object      Ref
	Subresource string
}

// Access lists the permissions to use verbs on the object, or on every object
// of the kind where the name is empty.
func (r Ref) Access(verbs ...string) []Access {
	access := make([]Access, len(verbs))
	for i, verb := range verbs {
		access[i] = Access{Verb: verb, Object: r}
		if verb == "create" {
			// RBAC cannot limit a creation by name.
			access[i].Object.Name = ""
		}
	}
	return access
}

func (a Access) String() string {
	text := a.Verb + " " + strings.TrimSuffix(a.Object.Type.Resource+"."+a.Object.Type.Group(), ".")
	if a.Subresource != "" {
		text += "/" + a.Subresource
	}
	if a.Object.Name != "" {
		text += " named " + a.Object.Name
	}
	if a.Object.Namespace != "" {
		text += " in namespace " + a.Object.Namespace
	}
	return text
}

// Require returns an error that names every needed permission that the user lacks.
func (c *Client) Require(ctx context.Context, needed []Access) error {
	asked := lists.Unique(needed)
	denied := make([]string, len(asked))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, access := range asked {
		group.Go(func() error {
			review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: access.Verb, Group: access.Object.Type.Group(), Resource: access.Object.Type.Resource,
					Subresource: access.Subresource, Namespace: access.Object.Namespace, Name: access.Object.Name,
				}},
			}, metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("asking whether you may %s: %w", access, err)
			}
			if !review.Status.Allowed {
				denied[i] = "\n  " + access.String()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if list := strings.Join(denied, ""); list != "" {
		return fmt.Errorf("nothing was changed, because you lack permission to:%s", list)
	}
	return nil
}
