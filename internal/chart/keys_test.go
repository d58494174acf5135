package chart

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/cluster"
)

func TestValuesChangeNeitherTheBaseNorTheSettings(t *testing.T) {
	linux := values{"os": "linux"}
	s := &search{base: values{"pools": []any{values{"name": "a", "nodeSelector": values{"disk": "ssd"}}, values{"name": "b"}}}}
	var settings []setting
	for _, path := range []string{"pools.0.nodeSelector", "pools.1.nodeSelector", "web", "web.nodeSelector"} {
		settings = append(settings, setting{key{path: strings.Split(path, ".")}, linux})
	}
	before := string(cluster.JSON([]values{s.base, linux}))
	const want = `{"pools":[{"name":"a","nodeSelector":{"disk":"ssd","os":"linux"}},{"name":"b","nodeSelector":{"os":"linux"}}],` +
		`"web":{"nodeSelector":{"os":"linux"},"os":"linux"}}`
	if got := string(cluster.JSON(s.values(settings))); got != want {
		t.Errorf("got %s", got)
	}
	if after := string(cluster.JSON([]values{s.base, linux})); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestValuesTakeMemoryInProportionToTheirKeys(t *testing.T) {
	allocated := func(keys int) uint64 {
		s := &search{base: values{"list": make([]any, keys)}}
		var settings []setting
		for i := range keys {
			settings = append(settings, setting{key{path: []string{fmt.Sprint("key", i)}}, "x"},
				setting{key{path: []string{"list", fmt.Sprint(i)}}, "x"})
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.values(settings)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(200), allocated(2000); many > 30*few {
		t.Errorf("200 keys take %d bytes, and 2,000 take %d", few, many)
	}
}
