package report

import (
	"cmp"
	"fmt"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/words"
)

// Mirror is what `dormer mirror` listed and did.
type Mirror struct {
	Files  []MirrorFile  `json:"files"`
	Images []MirrorImage `json:"images"`
	// Saved is the folder, if they were saved.
	Saved   string            `json:"saved,omitempty"`
	Checked *mirror.Inventory `json:"checked,omitempty"`
	Pushed  []mirror.Pushed   `json:"pushed,omitempty"`
	Notes   []string          `json:"notes"`
}

// MirrorFile is a download. If SHA256 is empty, the checksum is published next to the source.
type MirrorFile struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Source  string `json:"source"`
	SHA256  string `json:"sha256,omitempty"`
	Path    string `json:"path"`
}

// MirrorImage is an image, and the name that it has in the mirror's registry if there is one.
type MirrorImage struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	For    string `json:"for"`
}

// NewMirror lists the files and images that a mirror needs.
func NewMirror(needs artifact.Set) Mirror {
	m := Mirror{Files: []MirrorFile{}, Images: []MirrorImage{}, Notes: orEmpty(needs.Notes)}
	for _, file := range needs.Files {
		m.Files = append(m.Files, MirrorFile{file.Name, file.Version, file.Source, file.SHA256, file.Path})
	}
	for _, image := range needs.Images {
		m.Images = append(m.Images, MirrorImage{image.Source, image.Name, image.For})
	}
	return m
}

// Mirror writes the lists and the results as text.
func (p *Printer) Mirror(m Mirror) {
	section := func(rows [][]cell) {
		if len(rows) > 1 {
			p.table(rows)
			p.Line("")
		}
	}
	files := [][]cell{cells(bold, "FILE", "VERSION", "SHA-256", "SOURCE")}
	images := [][]cell{cells(bold, "IMAGE", "FOR")}
	pushed := [][]cell{cells(bold, "PUSHED", "DIGEST")}
	for _, file := range m.Files {
		files = append(files, cells(plain, file.Name, file.Version, fmt.Sprintf("%.12s", cmp.Or(file.SHA256, "at source")), file.Source))
	}
	for _, image := range m.Images {
		images = append(images, cells(plain, image.Source, image.For))
	}
	for _, image := range m.Pushed {
		pushed = append(pushed, cells(plain, image.Name, fmt.Sprintf("%.19s", image.Digest)))
		if image.Note != "" {
			m.Notes = append(m.Notes, image.Source+": "+image.Note)
		}
	}
	section(files)
	section(images)
	section(pushed)
	count := func(files, images int) string {
		return words.Count(files, "file") + " and " + words.Count(images, "image")
	}
	if m.Saved != "" {
		p.Line("Saved in " + m.Saved + ".")
	} else if len(m.Images) > 0 {
		p.Line(count(len(m.Files), len(m.Images)) + ". --save puts them into a folder.")
	}
	if found := m.Checked; found != nil {
		for _, problem := range found.Problems {
			p.styled(red, problem)
		}
		p.Line(fmt.Sprintf("Checked %s: %s.", count(found.Files, found.Images), words.Count(len(found.Problems), "problem")))
	}
	if len(m.Pushed) > 0 {
		p.Line("Pushed " + words.Count(len(m.Pushed), "image") + ", each with all its platforms and layers.")
	}
	p.Notes(m.Notes)
}
