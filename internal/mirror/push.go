package mirror

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"dormer.dev/dormer/internal/config"
)

// Pushed is an image in the mirror's registry.
type Pushed struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Note   string `json:"note,omitempty"`
}

// Push copies every image of the folder to the mirror's registry. It pushes nothing unless all are complete.
func (c *Client) Push(ctx context.Context, f Folder, to config.Mirror, say func(string)) ([]Pushed, error) {
	index, err := f.index()
	if err != nil {
		return nil, err
	} else if len(index.Manifests) == 0 {
		return nil, fmt.Errorf("%s contains no image; run `dormer mirror --save` first", f.path)
	}
	var problems []error
	taken := map[string]v1.Descriptor{}
	for _, image := range index.Manifests {
		target := to.Image(nameOf(image))
		if other, clash := taken[target]; clash && other.Digest != image.Digest {
			problems = append(problems, fmt.Errorf("%s and %s would both be %s; save only one of them", nameOf(other), nameOf(image), target))
		}
		taken[target] = image
		problems = append(problems, f.checkImage(image), context.Cause(ctx))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("nothing was pushed, because:\n%w", err)
	}
	registryPusher, err := remote.NewPusher(c.options()...)
	if err != nil {
		return nil, err
	}
	var done []Pushed
	for _, image := range index.Manifests {
		target := to.Image(nameOf(image))
		say(target)
		pushed, err := (&pusher{Folder: f, remote: registryPusher}).push(ctx, image, target)
		if err != nil {
			return done, fmt.Errorf("pushing %s: %w", target, err)
		}
		done = append(done, pushed)
	}
	return done, nil
}

// pusher pushes one image.
type pusher struct {
	Folder
	remote *remote.Pusher
	// pinned is set for an image that is named by its digest, which must not change.
	pinned bool
	// foreign is set once a layer has been found that has its own URLs or is not distributable.
	foreign bool
}

func (p *pusher) push(ctx context.Context, image v1.Descriptor, target string) (Pushed, error) {
	pushed := Pushed{Source: nameOf(image), Name: target}
	reference, err := name.ParseReference(target)
	if err != nil {
		return pushed, err
	}
	p.pinned = strings.Contains(target, "@")
	top, err := p.tree(ctx, reference.Context(), image)
	if err != nil {
		return pushed, err
	}
	pushed.Digest = top.Digest.String()
	if p.foreign && p.pinned {
		pushed.Note = "The digest covers the URLs of the image's base layers, so containerd will download them from there. " +
			"Name it by a tag for nodes without internet access."
	} else if p.foreign {
		pushed.Note = "The image has another digest in the mirror, because dormer removed the URLs of its foreign base layers."
	}
	return pushed, p.remote.Put(ctx, reference, top)
}

// tree pushes everything that a manifest refers to, and returns the manifest to push. containerd gives up on a layer
// whose URL does not answer, even if the registry has it, so those URLs are removed.
func (p *pusher) tree(ctx context.Context, repository name.Repository, of v1.Descriptor) (document, error) {
	m, err := p.manifest(of)
	if err != nil {
		return document{}, err
	}
	changed := false
	for i, child := range m.children {
		put, err := p.tree(ctx, repository, child)
		if err == nil {
			err = p.remote.Put(ctx, repository.Digest(put.Digest.String()), put)
		}
		if err != nil {
			return document{}, err
		}
		m.children[i] = put.Descriptor
		changed = changed || put.Digest != child.Digest
	}
	var uploads errgroup.Group
	uploads.SetLimit(transfers)
	for i, blob := range m.blobs {
		uploads.Go(func() error {
			layer, err := partial.CompressedToLayer(storedBlob{p.Folder, blob})
			if err != nil {
				return err
			}
			return p.remote.Upload(ctx, repository, layer)
		})
		if len(blob.URLs) > 0 || !blob.MediaType.IsDistributable() {
			m.blobs[i].URLs, m.blobs[i].MediaType = nil, types.MediaType(toDistributable.Replace(string(blob.MediaType)))
			p.foreign, changed = true, true
		}
	}
	if err := uploads.Wait(); err != nil || !changed || p.pinned {
		return document{of, m.raw}, err
	}
	return m.rewritten(of)
}

var toDistributable = strings.NewReplacer(".rootfs.foreign.", ".rootfs.", ".layer.nondistributable.", ".layer.")

// rewritten is the manifest with its lists as they are now, and every other field as it was.
func (m manifest) rewritten(of v1.Descriptor) (_ document, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(m.raw, &fields); err != nil {
		return document{}, err
	}
	if of.MediaType.IsIndex() {
		fields["manifests"], err = json.Marshal(m.children)
	} else {
		fields["layers"], err = json.Marshal(m.blobs[:len(m.blobs)-1])
	}
	raw, failed := json.Marshal(fields)
	if err := errors.Join(err, failed); err != nil {
		return document{}, err
	}
	of.Data = nil
	of.Digest, of.Size, err = v1.SHA256(bytes.NewReader(raw))
	return document{of, raw}, err
}

// document is a manifest in the form that the registry library pushes.
type document struct {
	v1.Descriptor
	raw []byte
}

func (d document) RawManifest() ([]byte, error)        { return d.raw, nil }
func (d document) MediaType() (types.MediaType, error) { return d.Descriptor.MediaType, nil }

// storedBlob presents any blob as an ordinary layer, since the library skips foreign ones.
type storedBlob struct {
	folder     Folder
	descriptor v1.Descriptor
}

func (b storedBlob) Digest() (v1.Hash, error)            { return b.descriptor.Digest, nil }
func (b storedBlob) Size() (int64, error)                { return b.descriptor.Size, nil }
func (b storedBlob) MediaType() (types.MediaType, error) { return types.DockerLayer, nil }
func (b storedBlob) Compressed() (io.ReadCloser, error) {
	return b.folder.open(blobName(b.descriptor.Digest))
}
