package calico

import (
	"testing"

	"dormer.dev/dormer/internal/config"
)

func TestSelectorsPickAPoolsNextNode(t *testing.T) {
	labels := labelsOf(config.Pool{Name: "win", Windows: 2022, Labels: map[string]string{"rack": "r1"}})
	for want, selectors := range map[match][]string{
		yes: {
			"", "all()", `kubernetes.io/os == "windows"`, "kubernetes.io/os != 'linux'",
			"has(rack) && !has(gpu)", "rack in {'r0', 'r1'}", "gpu not in {'a'}",
			"rack starts with 'r' && rack ends with '1' && rack contains 'r1'", "has(rack) || has(gpu) && has(disk)",
			"has(topology.kubernetes.io/zone) || has(rack)",
		},
		no: {
			"!all()", "kubernetes.io/os == 'linux'", "has(gpu)", "rack in {}",
			"rack not in {'r1'}", "(has(rack) || has(gpu)) && has(disk)", "gpu == ''",
			"topology.kubernetes.io/zone == 'a' && has(gpu)", "rack == 'r1 || all()'",
		},
		maybe: {
			"topology.kubernetes.io/zone == 'a'", "!has(kubernetes.io/hostname)",
			"rack ==", "rack == r1", "(all()", "all() all()", "rack in {'r1'", "rack ~ 'r'", "!",
		},
	} {
		for _, selector := range selectors {
			if got := selects(selector, labels); got != want {
				t.Errorf("%s gives %d, want %d", selector, got, want)
			}
		}
	}
}
