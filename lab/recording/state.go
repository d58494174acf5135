// Package recording saves the contents of a lab's clusters and AWS account, and later answers
// dormer's reads from them, so that a plan can be made without a lab.
package recording

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/tools/txtar"
)

// The parts of a State, by the name of their file in an archive.
const (
	configPart     = "dormer.yaml"
	clusterPart    = "cluster.yaml"
	managementPart = "management.yaml"
	awsPart        = "aws.yaml"
)

var parts = []string{configPart, clusterPart, managementPart, awsPart}

// State is all that dormer reads before it plans: its configuration, the cluster,
// and the management cluster or the AWS account if there is one.
type State map[string]objects

// Patched returns the state after the patches in the files. Each file is a stream of JSON merge patches
// written as YAML, which name their objects by kind, namespace and name.
func (s State) Patched(files []txtar.File) (State, error) {
	result := State{}
	maps.Copy(result, s)
	for _, file := range files {
		if err := result.patch(file); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return result, nil
}

func (s State) patch(file txtar.File) error {
	if !slices.Contains(parts, file.Name) {
		return fmt.Errorf("a file's name must be one of %v", parts)
	}
	patches, err := parseYAML(file.Data)
	if err != nil {
		return err
	}
	for _, patch := range patches {
		if file.Name == configPart {
			// The file has only one object, so a patch need not name it.
			patch = patch.without()
			patch.SetKind("WindowsNodes")
		}
		s[file.Name], err = s[file.Name].patched(patch)
		if err != nil {
			return err
		}
	}
	return nil
}

// PatchesFrom returns the files that turn an earlier state, which may be nil, into this one.
func (s State) PatchesFrom(earlier State) ([]txtar.File, error) {
	var files []txtar.File
	for _, part := range parts {
		patches, err := s[part].patchesFrom(earlier[part])
		if err != nil {
			return nil, err
		}
		text, err := patches.yaml()
		if err != nil {
			return nil, err
		}
		if len(patches) > 0 {
			files = append(files, txtar.File{Name: part, Data: text})
		}
	}
	return files, nil
}

// SetConfig stores the text of dormer.yaml, without the blocks that contain the lab's folder and its cluster's ID.
func (s State) SetConfig(text string) error {
	documents, err := parseYAML([]byte(text))
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return errors.New(configPart + " must have one document")
	}
	s[configPart] = objects{documents[0].without("ssh", "cluster")}
	return nil
}
