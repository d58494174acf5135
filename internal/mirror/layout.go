package mirror

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"dormer.dev/dormer/internal/bounded"
)

const (
	indexFile      = "images/index.json"
	nameAnnotation = "org.opencontainers.image.ref.name"
)

func blobName(digest v1.Hash) string { return "images/blobs/" + digest.Algorithm + "/" + digest.Hex }

func nameOf(image v1.Descriptor) string { return image.Annotations[nameAnnotation] }

// index lists the images that were saved completely.
func (f Folder) index() (v1.IndexManifest, error) {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	data, err := bounded.ReadFile(f.pathOf(indexFile), maxJSONBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	} else if err != nil {
		return index, err
	}
	if err := json.Unmarshal(asText(data), &index); err != nil {
		return v1.IndexManifest{}, fmt.Errorf("%s is damaged; delete it and save again: %w", f.pathOf(indexFile), err)
	}
	return index, nil
}

// record records an image whose blobs are all saved. It replaces an entry of the same name.
func (f Folder) record(name string, image v1.Descriptor) error {
	index, err := f.index()
	if err != nil {
		return err
	}
	image.Annotations = map[string]string{nameAnnotation: name}
	index.Manifests = append(slices.DeleteFunc(index.Manifests, func(old v1.Descriptor) bool { return nameOf(old) == name }), image)
	if err := writeJSON(f, "images/oci-layout", map[string]string{"imageLayoutVersion": "1.0.0"}); err != nil {
		return err
	}
	return writeJSON(f, indexFile, index)
}

// manifest is an index, with its platforms' manifests, or an image, with its blobs.
type manifest struct {
	raw      []byte
	children []v1.Descriptor
	blobs    []v1.Descriptor
}

func parseManifest(kind types.MediaType, raw []byte) (manifest, error) {
	var parts struct {
		Manifests, Layers []v1.Descriptor
		Config            v1.Descriptor
	}
	switch err := json.Unmarshal(raw, &parts); {
	case err != nil:
		return manifest{}, err
	case kind.IsIndex():
		return manifest{raw: raw, children: parts.Manifests}, nil
	case kind.IsImage():
		return manifest{raw: raw, blobs: append(parts.Layers, parts.Config)}, nil
	}
	return manifest{}, fmt.Errorf("a manifest of the type %s is not an image that containerd can run", kind)
}

func (f Folder) manifest(of v1.Descriptor) (manifest, error) {
	if err := f.verify(blobName(of.Digest), of.Digest.Hex); err != nil {
		return manifest{}, err
	}
	raw, err := bounded.ReadFile(f.pathOf(blobName(of.Digest)), maxJSONBytes)
	if err != nil {
		return manifest{}, err
	}
	return parseManifest(of.MediaType, raw)
}

func (f Folder) checkImage(image v1.Descriptor) error {
	seen := map[v1.Hash]bool{}
	var check func(of v1.Descriptor) error
	check = func(of v1.Descriptor) error {
		m, err := f.manifest(of)
		for _, child := range m.children {
			if err == nil {
				err = check(child)
			}
		}
		for _, blob := range m.blobs {
			if err == nil && !seen[blob.Digest] {
				seen[blob.Digest] = true
				err = f.verify(blobName(blob.Digest), blob.Digest.Hex)
			}
		}
		return err
	}
	if err := check(image); err != nil {
		return fmt.Errorf("image %s: %w", nameOf(image), err)
	}
	return nil
}
