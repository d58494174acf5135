package azure

import (
	"slices"
	"testing"

	"dormer.dev/dormer/internal/plan"
)

func TestTheLedgerNamesPoolsWhoseObjectsAreGone(t *testing.T) {
	c := testCluster()
	c.ledger = plan.State{
		Unfinished: []string{"pool/created", "pool/scaled/size", "pool/deleted/delete", "cluster/linux"},
		External:   []plan.ExternalChange{{Step: "topology/from-class"}, {Step: "other/entry"}},
	}
	if got, want := c.poolsInLedger(), []string{"created", "scaled", "deleted", "from-class"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
