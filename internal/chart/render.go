// Package chart finds the Helm values that pin a chart's workloads, by rendering it.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
)

// values are Helm values, which have no fixed schema.
type values = map[string]any

// Release says how a chart is installed.
type Release struct {
	// Chart is a folder or an archive.
	Chart       string
	ValuesFiles []string
	// Set has the arguments of Helm's --set, which override the files.
	Set       []string
	Namespace string
	// KubeVersion may be empty.
	KubeVersion string
	APIVersions []string
}

// renderer renders one chart, with more values over the user's.
type renderer struct {
	chart        *helm.Chart
	given        values
	namespace    string
	capabilities *common.Capabilities
	// lenient is set if only the workloads matter. The schema is then not checked, and output that does not parse is skipped.
	lenient bool
	notes   []string
	// parsed caches the objects of each rendered file, keyed by its name and text.
	parsed map[[2]string][]manifest.Item
}

var schemaLink = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef|schema)"\s*:\s*"([^#"][^"]*)`)

// hasRemoteRef reports whether Helm might download something for a schema. The schemas of json-schema.org are built into Helm.
func hasRemoteRef(schema []byte) bool {
	isRemote := func(link [][]byte) bool { return !bytes.Contains(link[1], []byte("://json-schema.org/")) }
	return slices.ContainsFunc(schemaLink.FindAllSubmatch(schema, -1), isRemote)
}

func load(release Release) (*renderer, error) {
	r := &renderer{
		given: values{}, namespace: release.Namespace, capabilities: common.DefaultCapabilities.Copy(), parsed: map[[2]string][]manifest.Item{},
	}
	r.capabilities.APIVersions = slices.Concat(r.capabilities.APIVersions, release.APIVersions)
	if release.KubeVersion != "" {
		version, err := common.ParseKubeVersion(release.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("--kube-version: %w", err)
		}
		r.capabilities.KubeVersion = *version
	}
	for _, file := range release.ValuesFiles {
		data, err := manifest.ReadText(file)
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		if err := manifest.CheckLimits(data); err != nil {
			return nil, fmt.Errorf("--values: %s: %w", file, err)
		}
		more, err := loader.LoadValues(bytes.NewReader(data))
		if err != nil {
			line, message := manifest.SyntaxProblem(data, err)
			return nil, fmt.Errorf("--values: %s:%d: %s", file, line, message)
		}
		r.given = loader.MergeMaps(r.given, more)
	}
	for _, assignments := range release.Set {
		if err := strvals.ParseInto(assignments, r.given); err != nil {
			return nil, fmt.Errorf("--set: %w; write it as KEY=VALUE, as for Helm", err)
		}
	}
	_, err := os.Stat(release.Chart)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder or archive %s; for a chart in a repository, first run: helm pull %[1]s", release.Chart)
	}
	r.chart, err = loadChart(release.Chart)
	if err == nil {
		err = chartutil.ProcessDependencies(r.chart, r.given)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the chart %s: %w", release.Chart, err)
	}
	for _, c := range withSubcharts(r.chart) {
		for _, wanted := range c.Metadata.Dependencies {
			if !slices.ContainsFunc(c.Dependencies(), func(sub *helm.Chart) bool { return sub.Name() == wanted.Name }) {
				return nil, fmt.Errorf("the chart %s needs the subchart %s %s, which is not in its charts folder; first run: helm dependency build %s",
					c.Name(), wanted.Name, wanted.Version, release.Chart)
			}
		}
		if hasRemoteRef(c.Schema) {
			c.Schema = nil
			r.notes = append(r.notes, fmt.Sprintf("The schema of %s refers to another document, so the values were not validated.", c.Name()))
		}
	}
	return r, nil
}

// withSubcharts lists a chart and its enabled subcharts.
func withSubcharts(c *helm.Chart) []*helm.Chart {
	all := []*helm.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, withSubcharts(sub)...)
	}
	return all
}

// fast returns a renderer that skips the templates which neither produce a workload nor define anything.
// Those templates take most of the time.
func (r *renderer) fast(keep map[string]bool) *renderer {
	var thin func(c *helm.Chart) *helm.Chart
	thin = func(c *helm.Chart) *helm.Chart {
		clone := *c
		clone.Templates = nil
		for _, file := range c.Templates {
			isHelper := strings.HasPrefix(path.Base(file.Name), "_") || bytes.Contains(file.Data, []byte("define "))
			if !keep[path.Join(c.ChartFullPath(), file.Name)] && !isHelper {
				file = &common.File{Name: file.Name}
			}
			clone.Templates = append(clone.Templates, file)
		}
		clone.SetDependencies()
		for _, sub := range c.Dependencies() {
			clone.AddDependency(thin(sub))
		}
		return &clone
	}
	fast := *r
	fast.chart, fast.lenient = thin(r.chart), true
	if _, err := fast.render(nil); err != nil {
		fast.chart = r.chart
	}
	return &fast
}

// render returns the objects in a stable order, including hooks and tests.
func (r *renderer) render(more values) ([]manifest.Item, error) {
	options := common.ReleaseOptions{Name: "release", Namespace: r.namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(r.chart, loader.MergeMaps(r.given, more), options, r.capabilities, r.lenient)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: deterministicFuncs}.Render(r.chart, top)
	if err != nil {
		return nil, err
	}
	var all []manifest.Item
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") || strings.TrimSpace(files[name]) == "" {
			continue
		}
		key := [2]string{name, files[name]}
		items, known := r.parsed[key]
		if !known {
			var problems []manifest.Problem
			items, problems = manifest.Parse(name, []byte(files[name]))
			if problem, failed := lists.Lookup(problems, manifest.Problem.IsError); !failed {
				r.parsed[key] = items
			} else if !r.lenient {
				return nil, fmt.Errorf("line %d of what %s renders: %s", problem.Source.Line, name, problem.Message)
			}
		}
		all = append(all, items...)
	}
	return all, nil
}
