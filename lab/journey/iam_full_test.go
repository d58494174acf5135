//go:build full

package journey

import (
	"flag"
	"fmt"
	"slices"
)

func init() { afterAllJourneys = reportUnusedActions }

// reportUnusedActions gives a failing status if the policies allow what no journey needed.
func reportUnusedActions() (status int) {
	for _, filter := range []string{"test.run", "test.skip", "test.list"} {
		if flag.Lookup(filter).Value.String() != "" {
			return 0
		}
	}
	for _, action := range documented() {
		if _, used := usedActions.Load(action); !used && !slices.Contains(documented("AskedByAWSItself"), action) {
			fmt.Println("FAIL: docs/iam allows", action, "and no journey needs it")
			status = 1
		}
	}
	return status
}
