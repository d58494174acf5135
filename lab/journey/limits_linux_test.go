package journey

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// packedGigabyte joins gzip members, which unpack as one text.
func packedGigabyte(w *world, start, unit string) string {
	pack := func(text string) string {
		var out bytes.Buffer
		zipper := gzip.NewWriter(&out)
		_, err := zipper.Write([]byte(text))
		w.must(err)
		w.must(zipper.Close())
		return out.String()
	}
	return pack(start) + strings.Repeat(pack(strings.Repeat(unit, 1<<20/len(unit))), 1024)
}

// A reader that loaded all of such a file would run out of memory here, so the test needs no timing.
func TestOversizedInputIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	w := &world{t: t, home: t.TempDir()}
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	for _, folder := range []string{"shop", "base"} {
		w.must(os.Mkdir(filepath.Join(w.home, folder), 0o755))
	}
	w.write("limited.sh", "ulimit -v 3000000 && exec \"$@\" </dev/zero\n")
	w.launcher = []string{"/bin/sh", "limited.sh", program}
	w.write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	w.write("base/kustomization.yaml", "resources: [long.yaml]\n")
	w.write("base/long.yaml", packedGigabyte(w, pod+"v: ", "x"))
	w.write("many.yaml", packedGigabyte(w, "", "---\n"+pod))
	w.write("wide.yaml", pod+"v: ["+strings.Repeat("1,", 7<<20)+"]\n")
	for _, input := range []string{"base", "wide.yaml", "-"} {
		w.dormer(1, "check "+input).says("too large")
	}
	for _, input := range []string{
		"base", "wide.yaml", "many.yaml", "-", "--chart shop --values base/long.yaml", "--chart shop --values wide.yaml",
	} {
		w.dormer(2, "pin "+input).failsWith("too large")
	}
	w.dormer(2, "plan -f /dev/zero").failsWith("larger than")
}
