package dormer_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "dormer.dev/dormer/"

// layers lists the product's packages from the top. Each imports only from the rows below its own.
type layers [][]string

// documentedLayers reads the table of packages, so that the page and the code stay the same.
func documentedLayers(t *testing.T) layers {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "\n#")
	all := layers{{"cmd/dormer", "release"}}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\|").FindAllStringSubmatch(section, -1) {
		var layer []string
		for name := range strings.SplitSeq(row[1], "`, `") {
			layer = append(layer, "internal/"+name)
		}
		all = append(all, layer)
	}
	return all
}

// of returns a package's row. A row such as `platform/*` covers the packages that no row names.
func (l layers) of(pkg string) int {
	rowWith := func(name string) int {
		return slices.IndexFunc(l, func(layer []string) bool { return slices.Contains(layer, name) })
	}
	if row := rowWith(pkg); row >= 0 {
		return row
	}
	return rowWith(path.Dir(providerOf(pkg)) + "/*")
}

// graph holds what each package imports of this module, outside its tests.
type graph map[string][]string

// goFiles lists the Go files for every OS and build tag. `go list` would see only some, and Go would cache a pass across their changes.
func goFiles(t *testing.T) (names []string) {
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go"):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func readGraph(t *testing.T) graph {
	all := graph{}
	for _, name := range goFiles(t) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		imports := all[path.Dir(name)]
		for _, spec := range file.Imports {
			if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours && !slices.Contains(imports, pkg) {
				imports = append(imports, pkg)
			}
		}
		all[path.Dir(name)] = imports
	}
	return all
}

func isLab(pkg string) bool { return pkg == "lab" || strings.HasPrefix(pkg, "lab/") }

const providerList = "internal/providers"

var providerFolder = regexp.MustCompile(`^internal/(platform|network|addon)/[^/]+`)

// providerOf returns the folder of the platform, pod network or add-on that a package is part of. It is empty for other packages.
func providerOf(pkg string) string {
	// This one is a library for the providers.
	if pkg == "internal/addon/hostprocess" {
		return ""
	}
	return providerFolder.FindString(pkg)
}

func (l layers) faultsIn(imports graph) (faults []string) {
	for _, pkg := range slices.Concat(l...) {
		if _, exists := imports[pkg]; !exists && !strings.HasSuffix(pkg, "/*") {
			faults = append(faults, pkg+" is in docs/architecture.md, and does not exist")
		}
	}
	for _, from := range slices.Sorted(maps.Keys(imports)) {
		if !isLab(from) && l.of(from) < 0 {
			faults = append(faults, from+" has no row in docs/architecture.md")
		}
		for _, to := range imports[from] {
			withinProvider := providerOf(from) != "" && providerOf(from) == providerOf(to)
			if isLab(from) != isLab(to) || !isLab(from) && !withinProvider && l.of(to) <= l.of(from) {
				faults = append(faults, fmt.Sprintf("%s must not import %s", from, to))
			}
			if provider := providerOf(to); provider != "" && provider != providerOf(from) && from != providerList {
				faults = append(faults, fmt.Sprintf("%s must not import the provider %s; only %s may", from, to, providerList))
			}
		}
	}
	return faults
}

func TestImportsPointOneWay(t *testing.T) {
	for _, fault := range documentedLayers(t).faultsIn(readGraph(t)) {
		t.Error(fault)
	}
}

func TestEachWrongImportIsFound(t *testing.T) {
	documented, actual := documentedLayers(t), readGraph(t)
	if !slices.Contains(actual["cmd/dormer"], "internal/cli") {
		t.Fatal("the imports were not read")
	}
	for _, wrong := range []struct{ from, to, want string }{
		{"internal/plan", "internal/cli", "must not import"},
		{"internal/platform/eks", "internal/platform/azure", "must not import"},
		{"internal/cli", "internal/platform/eks", "must not import the provider"},
		{"internal/workflow", "internal/platform/eks/inventory", "must not import the provider"},
		{"internal/platform/kubeadm", "internal/network/flannel", "must not import the provider"},
		{"internal/network/calico", "internal/addon/kubeproxy", "must not import the provider"},
		{"internal/cli", "lab/sim", "must not import"},
		{"lab/sim", "internal/words", "must not import"},
		{"internal/new", "internal/words", "has no row"},
	} {
		changed := maps.Clone(actual)
		changed[wrong.from] = []string{wrong.to}
		if !slices.ContainsFunc(documented.faultsIn(changed), func(fault string) bool {
			return strings.HasPrefix(fault, wrong.from+" "+wrong.want)
		}) {
			t.Errorf("%s may import %s", wrong.from, wrong.to)
		}
	}
	if append(documented, []string{"internal/gone"}).faultsIn(actual) == nil {
		t.Error("the page may name a package that does not exist")
	}
}
