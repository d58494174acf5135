package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/manifest"
)

const chartYAML = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"

func packed(t *testing.T, files map[string]string) string {
	t.Helper()
	var out bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	archive := tar.NewWriter(zipper)
	var err error
	for name, text := range files {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "shop/" + name, Size: int64(len(text))}))
		_, writeErr := archive.Write([]byte(text))
		err = errors.Join(err, writeErr)
	}
	if err := errors.Join(err, archive.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChartsAndValuesHaveLimits(t *testing.T) {
	wide := "v: [" + strings.Repeat("1,", 600_000) + "]\n"
	aliases := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]\n"
	// Helm's own limit lets each of these through.
	filler, sub := strings.Repeat("x", 4*bounded.MiB), map[string]string{"Chart.yaml": chartYAML}
	for i := range 9 {
		sub[fmt.Sprint("files/", i)] = filler
	}
	large := packed(t, sub)
	for name, test := range map[string]struct {
		files              map[string]string
		chart, values, why string
	}{
		"wide values":             {map[string]string{"own.yaml": wide}, "shop", "own.yaml", "own.yaml: the document at line 1 is too large"},
		"aliases in values":       {map[string]string{"own.yaml": aliases}, "shop", "own.yaml", "without end"},
		"wide values of a folder": {map[string]string{"shop/values.yaml": wide}, "shop", "", "values.yaml: the document at line 1 is too large"},
		"wide values of an archive": {
			map[string]string{"shop.tgz": packed(t, map[string]string{"Chart.yaml": chartYAML, "values.yaml": wide})}, "shop.tgz", "", "too large",
		},
		"subcharts together": {
			map[string]string{"shop/charts/a.tgz": large, "shop/charts/b.tgz": large, "shop/charts/c.tgz": large},
			"shop", "", "the limit is 100 MiB",
		},
		"a large file that Helm ignores": {map[string]string{"shop/.helmignore": "*.iso\n", "shop/a.iso": filler + filler}, "shop", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test.files["shop/Chart.yaml"] = chartYAML
			for path, text := range test.files {
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			_, err := load(Release{Chart: test.chart, ValuesFiles: strings.Fields(test.values)})
			if (err == nil) != (test.why == "") || !strings.Contains(fmt.Sprint(err), test.why) {
				t.Errorf("got %v, want %q", err, test.why)
			}
		})
	}
}

func TestSetOverridesValuesFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	template := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {{ toJson .Values.data }}\n"
	archive := packed(t, map[string]string{"Chart.yaml": chartYAML, "templates/a.yaml": template})
	err := errors.Join(os.WriteFile("shop.tgz", []byte(archive), 0o600), os.WriteFile("own.yaml", []byte("data: {a: file, b: file}"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	r, err := load(Release{Chart: "shop.tgz", ValuesFiles: []string{"own.yaml"}, Set: []string{"data.b=first,data.c[0]=1", "data.b=last"}})
	if err != nil {
		t.Fatal(err)
	}
	items, err := r.render(nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(manifest.At(items[0].JSON, "data")), `{"a":"file","b":"last","c":[1]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := load(Release{Chart: "shop.tgz", Set: []string{"data.b"}}); !strings.Contains(fmt.Sprint(err), "--set: ") {
		t.Errorf("a key without a value gives %v", err)
	}
}
