// Package inputs finds the test inputs that belong to other projects, and are therefore not in this repository.
package inputs

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Input is a folder that some tests read if it is there.
type Input struct {
	name, variable string
	// shared is its folder in ../shared, if it has one there.
	shared string
	// without says what is not tested when it is absent.
	without string
}

// The inputs. docs/testing.md gives the layout of each.
var (
	Corpus = Input{
		name: "Real add-ons", variable: "DORMER_CORPUS", shared: "corpus",
		without: "Placement, pin and the main job are tested on the project's own stand-ins only.",
	}
	CRDs = Input{
		name: "Upstream CRDs", variable: "DORMER_CRDS", shared: "crds",
		without: "Calico's and Cluster API's objects are not validated against a schema.",
	}
	Charts = Input{
		name: "Public Helm charts", variable: "DORMER_CHARTS",
		without: "pin --chart is tested on the project's own charts only.",
	}
	Eksctl = Input{
		name: "eksctl's examples", variable: "DORMER_EKSCTL",
		without: "ClusterConfigs are tested on the project's own files only.",
	}

	All = []Input{Corpus, CRDs, Charts, Eksctl}
)

// Folder returns the input's absolute path, or "" if it is absent. A variable that names no folder is an error.
func (i Input) Folder() (string, error) {
	// This cannot use tools.Checkout, because that package builds only on Linux, and unit tests import this one.
	_, source, _, _ := runtime.Caller(0)
	return i.find(filepath.Join(filepath.Dir(source), "..", ".."))
}

func (i Input) find(checkout string) (string, error) {
	folder := os.Getenv(i.variable)
	if folder == "" {
		beside := filepath.Join(checkout, "..", "shared", i.shared)
		if i.shared == "" || !isFolder(beside) {
			return "", nil
		}
		return beside, nil
	}
	// Each package's tests run in another folder, and all must find the same input.
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(checkout, folder)
	}
	if !isFolder(folder) {
		return "", fmt.Errorf("%s names %s, which is not a folder; correct it or unset it", i.variable, folder)
	}
	return folder, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// FolderOrSkip is Folder for a test that has nothing to do without the input.
func (i Input) FolderOrSkip(t *testing.T) string {
	t.Helper()
	folder, err := i.Folder()
	if err != nil {
		t.Fatal(err)
	}
	if folder == "" {
		t.Skip(i.describe(folder))
	}
	return folder
}

// Describe returns a line for each input: where it is, or what is not tested without it.
func Describe(inputs ...Input) (string, error) {
	var text strings.Builder
	for _, input := range inputs {
		folder, err := input.Folder()
		if err != nil {
			return "", err
		}
		text.WriteString(input.describe(folder) + "\n")
	}
	return text.String(), nil
}

func (i Input) describe(folder string) string {
	switch {
	case folder != "":
		return fmt.Sprintf("%s: using %s", i.name, folder)
	case i.shared != "":
		return fmt.Sprintf("%s: NOT USED (no %s, no ../shared/%s). %s", i.name, i.variable, i.shared, i.without)
	}
	return fmt.Sprintf("%s: NOT USED (no %s). %s", i.name, i.variable, i.without)
}
