// Package chart works out the Helm values that pin a chart's workloads, by rendering it.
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

	"dormer.dev/dormer/internal/manifest"
)

// values are Helm's.
type values = map[string]any

// Release says how a chart is installed.
type Release struct {
	// Chart is a folder or an archive.
	Chart       string
	ValuesFiles []string
	// Set holds the arguments of Helm's --set, which override the files.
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
	// rough is set where only the workloads matter: the schema is not asked, and what does not parse is passed over.
	rough bool
	notes []string
	// parsed spares reading again what a value did not change.
	parsed map[[2]string][]manifest.Item
}

var schemaLink = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef|schema)"\s*:\s*"([^#"][^"]*)`)

// reachesOut reports whether Helm might download something for a schema. It has the standard's own built in.
func reachesOut(schema []byte) bool {
	return slices.ContainsFunc(schemaLink.FindAllSubmatch(schema, -1), func(link [][]byte) bool { return !bytes.Contains(link[1], []byte("://json-schema.org/")) })
}

func load(release Release) (*renderer, error) {
	r := &renderer{given: values{}, namespace: release.Namespace, capabilities: common.DefaultCapabilities.Copy(), parsed: map[[2]string][]manifest.Item{}}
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
		return nil, fmt.Errorf("there is no folder or archive %s; for a chart in a repository, first: helm pull %[1]s", release.Chart)
	}
	r.chart, err = loadChart(release.Chart)
	if err == nil {
		err = chartutil.ProcessDependencies(r.chart, r.given)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the chart %s: %w", release.Chart, err)
	}
	for _, c := range family(r.chart) {
		for _, wanted := range c.Metadata.Dependencies {
			if !slices.ContainsFunc(c.Dependencies(), func(sub *helm.Chart) bool { return sub.Name() == wanted.Name }) {
				return nil, fmt.Errorf("the chart %s needs the subchart %s %s, which is not in its charts folder; first: helm dependency build %s", c.Name(), wanted.Name, wanted.Version, release.Chart)
			}
		}
		if reachesOut(c.Schema) {
			c.Schema, r.notes = nil, append(r.notes, fmt.Sprintf("The schema of %s refers to another document, so the values were not held against it.", c.Name()))
		}
	}
	return r, nil
}

// family lists a chart and its enabled subcharts.
func family(c *helm.Chart) []*helm.Chart {
	all := []*helm.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, family(sub)...)
	}
	return all
}

// lean is a renderer that leaves out the templates which neither gave a workload nor define anything. Those are most of the time.
func (r *renderer) lean(keep map[string]bool) *renderer {
	var thin func(c *helm.Chart) *helm.Chart
	thin = func(c *helm.Chart) *helm.Chart {
		clone := *c
		clone.Templates = nil
		for _, file := range c.Templates {
			if !keep[path.Join(c.ChartFullPath(), file.Name)] && !strings.HasPrefix(path.Base(file.Name), "_") && !bytes.Contains(file.Data, []byte("define ")) {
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
	lean := *r
	lean.chart, lean.rough = thin(r.chart), true
	if _, err := lean.render(nil); err != nil {
		lean.chart = r.chart
	}
	return &lean
}

// render gives the objects in a steady order, hooks and tests included.
func (r *renderer) render(more values) ([]manifest.Item, error) {
	options := common.ReleaseOptions{Name: "release", Namespace: r.namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(r.chart, loader.MergeMaps(r.given, more), options, r.capabilities, r.rough)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: steady}.Render(r.chart, top)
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
			if i := slices.IndexFunc(problems, manifest.Problem.IsError); i < 0 {
				r.parsed[key] = items
			} else if !r.rough {
				return nil, fmt.Errorf("line %d of what %s renders: %s", problems[i].Source.Line, name, problems[i].Message)
			}
		}
		all = append(all, items...)
	}
	return all, nil
}
