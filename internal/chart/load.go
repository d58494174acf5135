package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/manifest"
)

// parsedFiles are those that Helm parses whole.
var parsedFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json"}

// meter adds up the size of a chart and all its subcharts. Helm limits each file and each archive, but not a folder or the total.
type meter struct{ size, parsed int64 }

// loadChart measures a chart before Helm reads it.
func loadChart(name string) (*helm.Chart, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	m := &meter{}
	if info.IsDir() {
		err = m.chartFolder(name)
	} else {
		err = m.archiveFile(name)
	}
	if err != nil {
		return nil, err
	}
	return loader.Load(name)
}

func (m *meter) chartFolder(root string) error {
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules = ignore.Empty()
	} else if err != nil {
		return err
	}
	rules.AddDefaults()
	return m.folder(root, "", rules)
}

// folder follows links, as Helm does.
func (m *meter) folder(root, folder string, rules *ignore.Rules) error {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		info, err := os.Stat(filepath.Join(root, name))
		switch {
		case err != nil, rules.Ignore(name, info):
		case info.IsDir():
			err = m.folder(root, name, rules)
		case info.Mode().IsRegular():
			var data []byte
			data, err = bounded.ReadFile(filepath.Join(root, name), int(archive.MaxDecompressedFileSize))
			if err == nil {
				err = m.file(name, data)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) archiveFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.EnsureArchive(name, file); err != nil {
		return err
	}
	return m.archive(file)
}

func (m *meter) archive(in io.Reader) error {
	files, err := archive.LoadArchiveFiles(in)
	for _, file := range files {
		if err == nil {
			err = m.file(file.Name, file.Data)
		}
	}
	return err
}

func (m *meter) file(name string, data []byte) error {
	const tarHeader, maxParsed = 512, 16 * bounded.MiB
	isParsed := slices.Contains(parsedFiles, path.Base(name))
	m.size += tarHeader + int64(len(data))
	if isParsed {
		m.parsed += int64(len(data))
	}
	var err error
	switch {
	case m.size > archive.MaxDecompressedChartSize:
		return fmt.Errorf("with its subcharts unpacked, %w", &bounded.Error{Limit: int(archive.MaxDecompressedChartSize)})
	case m.parsed > maxParsed:
		return fmt.Errorf("with all its values and schemas together, %w", &bounded.Error{Limit: maxParsed})
	case isParsed:
		err = manifest.CheckLimits(data)
	case path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts":
		err = m.archive(bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
