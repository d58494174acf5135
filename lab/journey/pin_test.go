package journey

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"dormer.dev/dormer/lab/tools"
)

// templated is an object with a pod template, as kubectl reads it.
type templated struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta
	Spec     struct {
		Template     corev1.PodTemplateSpec
		NodeSelector map[string]string
	}
}

func (w *world) templatedIn(text string) []templated {
	w.t.Helper()
	var all []templated
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var object templated
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return all
		}
		w.must(err)
		if object.Kind == "Prometheus" {
			object.Spec.Template.Spec.NodeSelector = object.Spec.NodeSelector
		} else if len(object.Spec.Template.Spec.Containers) == 0 {
			continue
		}
		all = append(all, object)
	}
}

// helmCommand runs one of the Helm versions without a cluster, and with dormer on its PATH.
func (w *world) helmCommand(set, line string) *exec.Cmd {
	cmd := tools.Command(w.t.Context(), w.home, tools.Path(set, "bin/helm"), strings.Fields(line)...)
	cmd.Env = append(append(cmd.Env, w.Env()...), "PATH="+filepath.Dir(program))
	return cmd
}

func (w *world) helmIn(set, line string) string {
	w.t.Helper()
	out, err := tools.Output(w.helmCommand(set, line))
	w.must(err)
	return out
}

// unpinned names the workloads of a rendered chart that select no OS.
func (w *world) unpinned(rendered string) []string {
	var names []string
	for _, object := range w.templatedIn(rendered) {
		if spec := object.Spec.Template.Spec; !strings.Contains(asJSON(spec.NodeSelector)+asJSON(spec.Affinity), corev1.LabelOSStable) {
			names = append(names, object.Metadata.Name)
		}
	}
	slices.Sort(names)
	return names
}

type pinAnswer struct {
	Workloads []struct {
		Object  struct{ Kind, Name string }
		Outcome string
	}
	Chart struct{ Name, Version, Values string }
}

func TestPinWithHelm(t *testing.T) {
	t.Parallel()
	w := &world{t: t, home: t.TempDir()}
	w.must(tools.Require(tools.Common, tools.Helm3))
	w.must(os.CopyFS(filepath.Join(w.home, "shop"), os.DirFS("testdata/shop")))
	w.must(os.CopyFS(filepath.Join(w.home, "plugin"), os.DirFS("../../helm-plugin")))
	w.part("values", func(w *world) {
		equal(w, "unpinned at first", len(w.unpinned(w.helmIn(tools.Common, "template shop"))), 11)
		values := w.dormer(1, "pin --chart shop").says("Deployment fixed (shop/templates/workloads.yaml): no value reaches", "post-renderer",
			"the value fixed.nodeSelector reaches it, but that changes more than placement in the ConfigMap").stdout.String()
		want, err := os.ReadFile("testdata/shop-pinned.yaml")
		w.must(err)
		equal(w, "values", values, string(want))
		w.write("pin.yaml", values)
		for _, set := range []string{tools.Common, tools.Helm3} {
			equal(w, "unpinned", w.unpinned(w.helmIn(set, "template shop -f pin.yaml")), []string{"fixed", "leaky"})
		}
	})
	w.part("the user's own values, and an archive", func(w *world) {
		w.helmIn(tools.Common, "package shop")
		w.write("own.yaml", "fixed: {enabled: false}\napi: {nodeSelector: {topology.kubernetes.io/zone: a}}\n")
		w.write("pin.yaml", decode[pinAnswer](w.dormer(0, "pin --chart shop-1.0.0.tgz --values own.yaml -o json")).Chart.Values)
		rendered := w.helmIn(tools.Common, "template shop -f own.yaml -f pin.yaml")
		equal(w, "unpinned", w.unpinned(rendered), nil)
		equal(w, "the user's selector stays", strings.Contains(rendered, `{"kubernetes.io/os":"linux","topology.kubernetes.io/zone":"a"}`), true)
		equal(w, "values", w.dormer(0, "pin --chart shop --values own.yaml --values pin.yaml --exit-code").stdout.String(), "{}\n")
		w.dormer(0, "pin --chart shop --set fixed.enabled=false").omits("Deployment fixed")
		// Most of the chart takes no toleration.
		w.dormer(1, "pin --chart shop --values own.yaml --os windows --windows 2019").
			says("windows-build: 10.0.17763", "no value reaches its tolerations").omits("os: linux")
	})
	w.part("post-renderer", func(w *world) {
		equal(w, "unpinned by Helm 3", w.unpinned(w.helmIn(tools.Helm3,
			"template shop --post-renderer dormer --post-renderer-args pin --post-renderer-args -")), []string{"migrate"})
		w.helmIn(tools.Common, "plugin install ./plugin")
		equal(w, "unpinned by Helm 4", w.unpinned(w.helmIn(tools.Common, "template shop --post-renderer dormer")), nil)
		stated := w.helmIn(tools.Common,
			"template shop --post-renderer dormer --post-renderer-args --os=windows --post-renderer-args --windows=2019")
		equal(w, "workloads for Server 2019", strings.Count(stated, "10.0.17763"), 11)
	})
	w.part("a workload that needs a decision stops Helm", func(w *world) {
		w.must(os.CopyFS(filepath.Join(w.home, "orders"), os.DirFS("testdata/orders")))
		w.dormer(1, "pin --chart orders").says("Needs a decision", "powershell.exe").omits("os: linux\n")
		for _, c := range []struct{ set, args, want string }{
			{tools.Helm3, " --post-renderer-args pin --post-renderer-args -", "Needs a decision"},
			// Helm 4 drops what a plugin writes to standard error.
			{tools.Common, "", `plugin "dormer" exited with error`},
		} {
			output, err := w.helmCommand(c.set, "template orders --post-renderer dormer"+c.args).CombinedOutput()
			if err == nil || !strings.Contains(string(output), c.want) {
				w.t.Errorf("%v: %s", err, output)
			}
		}
	})
	w.part("values for every build, and for tainted Linux nodes", func(w *world) {
		w.write("pin.yaml", w.dormer(0, "pin --chart orders --os windows").says("Decided by a name alone").stdout.String())
		spec := w.templatedIn(w.helmIn(tools.Common, "template orders -f pin.yaml"))[0].Spec.Template.Spec
		equal(w, "the selector", spec.NodeSelector, map[string]string{corev1.LabelOSStable: "windows"})
		equal(w, "both builds", strings.Contains(asJSON(spec.Affinity), `["10.0.20348","10.0.26100"]`), true)
		w.dormer(0, "pin --chart orders --values pin.yaml --exit-code")
		w.dormer(0, "pin --chart orders --os linux --linux-taint cattle.io/os=linux:NoSchedule").says("key: cattle.io/os", "despite a sign")
	})
	w.part("a schema is not downloaded", func(w *world) {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { w.t.Error("it was") }))
		defer server.Close()
		w.write("shop/charts/cache/values.schema.json", `{"$ref": "`+server.URL+`/schema.json"}`)
		w.dormer(0, "pin --chart shop --values own.yaml").says("The schema of sessions refers to another document")
	})
	w.part("bad input", func(w *world) {
		w.dormer(2, "pin --chart repo/shop").failsWith("helm pull repo/shop")
		w.write("own.yaml", "queue: {size: 1}\n")
		w.dormer(2, "pin --chart shop --values own.yaml").failsWith("does not render", "size")
		w.dormer(2, "pin --chart shop -f own.yaml").failsWith("use --values own.yaml")
		w.write("own.yaml", "web:\n\tsize: 1\n")
		w.dormer(2, "pin --chart shop --values own.yaml").failsWith("own.yaml:2", "not tabs")
		w.must(os.RemoveAll(filepath.Join(w.home, "shop/charts")))
		w.dormer(2, "pin --chart shop").failsWith("helm dependency build shop")
	})
}

func TestPinAsksTheRegistry(t *testing.T) {
	t.Parallel()
	w, server := &world{t: t, home: t.TempDir()}, httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	image := strings.TrimPrefix(server.URL, "http://") + "/corp/app:1.4"
	reference, err := name.ParseReference(image)
	w.must(err)
	content, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "windows", Architecture: "amd64", OSVersion: "10.0.17763.1"})
	w.must(errors.Join(err, remote.Write(reference, content)))
	w.write("app.yaml", w.asYAML(daemonSetOf("app", corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}})))
	w.dormer(0, "pin app.yaml").says("Only presumed to be for Linux", "DaemonSet app (app.yaml:1)")
	w.dormer(0, "pin app.yaml --images").says("kubernetes.io/os: windows", `"10.0.17763"`).omits("presumed")
	w.dormer(2, "pin app.yaml --images --offline").failsWith("--offline")
}
