package placement

import (
	"testing"

	"dormer.dev/dormer/internal/cluster"
)

func TestWhatLeaveAloneCovers(t *testing.T) {
	web, withoutNamespace := cluster.Deployments.Named("shop", "web"), cluster.Deployments.Named("", "web")
	for _, test := range []struct {
		entry    string
		workload cluster.Ref
		want     bool
	}{
		{"shop/web", web, true},
		{"shop/web", cluster.DaemonSets.Named("shop", "web"), true},
		{"shop/*", web, true},
		{"Deployment/shop/web", web, true},
		{"deployment/shop/*", web, true},
		{"shop/web", withoutNamespace, true},
		{"shop/*", withoutNamespace, false},
		{"shop/we", web, false},
		{"sho/*", web, false},
		{"other/web", web, false},
		{"DaemonSet/shop/web", web, false},
		{"*/*", web, false},
	} {
		if got := IsListed([]string{"some/other", test.entry}, test.workload); got != test.want {
			t.Errorf("%s covers %s: %t, want %t", test.entry, test.workload, got, test.want)
		}
	}
}
