package pool

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
)

func TestAnInterruptedWriteToAWSAuthIsFinished(t *testing.T) {
	managedBy := func(manager string) *cluster.Object {
		return &cluster.Object{Meta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: manager}}}}
	}
	for name, c := range map[string]struct {
		awsAuth *cluster.Object
		want    []string
	}{
		"dormer is still a manager": {managedBy(cluster.Manager), []string{"release/aws-auth"}},
		"only others are":           {managedBy("eksctl"), nil},
		"there is no aws-auth":      {nil, nil},
	} {
		p := plan.New()
		NewPlanner(&inventory.Inventory{AWSAuth: c.awsAuth}, resource.NewBinder(nil), nil).Access.PlanDisown(p)
		if !slices.Equal(p.IDs(), c.want) {
			t.Errorf("%s: got the steps %v, want %v", name, p.IDs(), c.want)
		}
	}
}
