//go:build full

package journey

import (
	"fmt"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
)

func TestTwoFilesAndFlux(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	w.addAgent("agent")
	before := w.steadyState()
	const first, second = "hosts: [win-1]", " -f second.yaml"
	writeSecond := func(w *world, pool, taint string) {
		w.write("second.yaml", fmt.Sprintf("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\nadmissionWarning: true\n"+
			"pools: [{name: %s, windows: 2022, taints: ['%s:NoSchedule'], hosts: [win-2]}]\n%s", pool, taint, w.Settings()))
	}
	tolerated := func(w *world, class string) string {
		return w.kubectl("", "get runtimeclass "+class+" -o jsonpath={.scheduling.tolerations[*].key}")
	}
	names := func(w *world, what string) []string {
		return strings.Fields(w.kubectl("", "get "+what+" -o jsonpath={.items[*].metadata.name}"))
	}
	bothAtRest := func(w *world) {
		w.writesNothing(func() {
			w.dormer(0, applyUnprobed).says("Nothing to do").omits("remove --pool")
			w.dormer(0, applyUnprobed+second).says("Nothing to do").omits("remove --pool")
		})
	}

	w.part("each file gets its own objects", func(w *world) {
		w.configure(first, "admissionWarning: true")
		w.dormer(0, applyUnprobed)
		writeSecond(w, "win", "team=b")
		w.writesNothing(func() { w.dormer(2, applyUnprobed+second).failsWith("none of the hosts in pool win") })
		w.dormer(0, "init -f -").says("owner: win")

		writeSecond(w, "team-b", "team=b")
		w.dormer(0, applyUnprobed+second)
		equal(w, "the first class", tolerated(w, "windows-2022"), "os")
		equal(w, "the second class", tolerated(w, "windows-2022-team-b"), "team")
		equal(w, "policies", names(w, "validatingadmissionpolicies"),
			[]string{"dormer-follows-onto-windows", "dormer-follows-onto-windows-team-b"})
		bothAtRest(w)
	})
	w.part("a taint that is removed from the file is removed from the class in the same run", func(w *world) {
		writeSecond(w, "team-b", "group=b")
		w.dormer(0, applyUnprobed+second).says("runtimeclass/windows-2022-team-b/trim")
		equal(w, "the second class", tolerated(w, "windows-2022-team-b"), "group")
		bothAtRest(w)
	})
	const flux = "kustomize.toolkit.fluxcd.io/name"
	w.part("a class that Flux applies is changed through a new export", func(w *world) {
		w.kubectl("", "label runtimeclass windows-2022 "+flux+"=windows")
		w.configure(first+", taints: ['os=windows:NoSchedule', 'team=shop:NoSchedule']", "admissionWarning: true")
		w.writesNothing(func() {
			w.dormer(2, applyUnprobed).failsWith("Flux Kustomization windows", "team=shop:NoSchedule", "dormer export manifests")
		})
		w.dormer(0, "export manifests --out new")
		w.kubectl(w.read("new/runtimeclass_windows-2022.yaml"), "apply --server-side --force-conflicts --field-manager=pipeline -f -")
		w.dormer(0, applyUnprobed).says("node/win-1").omits("runtimeclass/", "out of date")
		bothAtRest(w)
		w.kubectl("", "label runtimeclass windows-2022 "+flux+"-")
	})
	w.part("the first file leaves, and the second keeps all that it needs", func(w *world) {
		w.writesNothing(func() { w.dormer(2, removeUnprobed).failsWith("--restore", "pool team-b") })
		w.dormer(0, "remove --all --yes --no-verify").says("dormer leaves pool team-b")
		equal(w, "nodes", names(w, "nodes -l kubernetes.io/os=windows"), []string{"win-2"})
		equal(w, "classes", names(w, "runtimeclasses"), []string{"windows-2022-team-b"})
		w.writesNothing(func() {
			w.dormer(0, "remove --all --yes --no-verify").says("Nothing to do")
			w.dormer(0, applyUnprobed+second).says("Nothing to do")
		})
	})
	w.part("the last file removes what they shared", func(w *world) {
		w.dormer(0, "remove --pool team-b --yes"+second)
		w.dormer(0, removeUnprobed+second)
		w.wantState(before, "after both files were removed")
	})
}
