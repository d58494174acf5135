package golden

import (
	"strings"
	"testing"
)

func TestPinToleratesTheTaintOfThePoolWithTheNamedRelease(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	u.write("dormer.yaml", `apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
pools:
  - {name: old, windows: 2022, taints: ["old=true:NoSchedule"]}
  - {name: new, windows: 2025, taints: ["new=true:NoSchedule"]}
`)
	for release, c := range map[string]struct{ tolerated, other string }{"2022": {"old", "new"}, "2025": {"new", "old"}} {
		u.write("shop.yaml", `apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
    - {name: shop, image: example.com/shop}
`)
		u.runs("pin --write --os windows --windows " + release + " shop.yaml")
		pinned := u.read("shop.yaml")
		if !strings.Contains(pinned, "key: "+c.tolerated) || strings.Contains(pinned, "key: "+c.other) {
			t.Errorf("with --windows %s, want only the toleration %q in:\n%s", release, c.tolerated, pinned)
		}
	}
}
