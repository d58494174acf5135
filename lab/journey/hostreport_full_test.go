//go:build full

package journey

import (
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/winhost"
)

func TestMoveToANewWindows(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	w.Hosts[1].Change(func(s *winhost.State) { s.Build = 26100 })
	w.configure("hosts: [win-1]", "  - {name: next, windows: 2025, hosts: [win-2]}")
	w.dormer(0, applyAll+" --no-verify --until join/win-1")
	w.must(w.AddShopWithBudget(t.Context()))
	w.t.Log(w.dormer(1, "check --windows 2025").says("Deployment default/shop", "would not run on Server 2025: its RuntimeClass windows-2022").
		omits("dormer-kube-proxy"))

	w.dormer(0, "apply --yes --no-verify")
	w.writesNothing(func() {
		w.dormer(2, "remove --pool win --yes").failsWith("Deployment default/shop, in drain/win-1: its RuntimeClass windows-2022", "--force")
		w.dormer(2, "remove --pool win --yes --force --allow-outage").failsWith("could never evict the pods of Deployment default/shop")
	})
	w.kubectl("", `patch deployment shop --type merge -p {"spec":{"template":{"spec":{"runtimeClassName":"windows-2025"}}}}`)
	w.awaitRollout("shop")
	w.dormer(0, "check --windows 2025").omits("would-not-run-on-release")
	w.dormer(0, "remove --pool win --yes")
	w.awaitOutput("get pods -l app=shop --field-selector status.phase=Running -o jsonpath={..nodeName}", "win-2 win-2 win-2")
}
