package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/windows"
)

// transfers is how many layers are transferred at once.
const transfers = 4

// Save fetches what is missing or damaged in the folder. After a failure it continues with the rest.
func (c *Client) Save(ctx context.Context, f Folder, needs artifact.Set, say func(string)) error {
	// This also deletes the temporary files of a run that was killed.
	defer func() { _ = os.RemoveAll(f.pathOf(draftsFolder)) }()
	puller, err := remote.NewPuller(c.options()...)
	if err != nil {
		return err
	}
	var failures []error
	for _, file := range needs.Files {
		if ctx.Err() == nil && f.checkFile(file.Path, file.SHA256) != nil {
			say(file.Source)
			failures = append(failures, c.saveFile(ctx, f, file))
		}
	}
	for _, image := range needs.Images {
		if ctx.Err() != nil {
			break
		}
		say(image.Source)
		if err := (saver{f, puller, say}).save(ctx, windows.FullImage(image.Source)); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", image.Source, err))
		}
	}
	if err := errors.Join(append(failures, context.Cause(ctx))...); err != nil {
		return fmt.Errorf("%s is not complete. What was saved stays, and the same command fetches the rest:\n%w", f.path, err)
	}
	return nil
}

func (c *Client) saveFile(ctx context.Context, f Folder, file artifact.File) error {
	want, err := c.checksum(ctx, file, file.Source)
	if err != nil {
		return fmt.Errorf("%s%s: %w", file.Source, checksumSuffix, err)
	}
	name := filesFolder + "/" + file.Path
	body, err := c.get(ctx, file.Source, false)
	if err == nil {
		defer body.Close()
		err = f.write(name, body, want)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Source, err)
	}
	return f.write(name+checksumSuffix, strings.NewReader(want+"  "+path.Base(name)+"\n"), "")
}

type saver struct {
	Folder
	puller *remote.Puller
	say    func(string)
}

func (s saver) save(ctx context.Context, image string) error {
	reference, err := name.ParseReference(image)
	if err != nil {
		return err
	}
	top, err := s.tree(ctx, reference)
	if err != nil {
		return err
	}
	return s.record(image, top)
}

// tree saves a manifest byte for byte, after everything that it refers to.
func (s saver) tree(ctx context.Context, reference name.Reference) (v1.Descriptor, error) {
	found, err := s.puller.Get(ctx, reference)
	if err != nil {
		return v1.Descriptor{}, err
	}
	m, err := parseManifest(found.MediaType, found.Manifest)
	for _, child := range m.children {
		if err == nil {
			_, err = s.tree(ctx, reference.Context().Digest(child.Digest.String()))
		}
	}
	if err == nil && len(m.blobs) > 0 {
		err = s.blobs(found, m.blobs)
	}
	if err == nil {
		err = s.write(blobName(found.Digest), bytes.NewReader(m.raw), found.Digest.Hex)
	}
	return v1.Descriptor{MediaType: found.MediaType, Digest: found.Digest, Size: found.Size}, err
}

// blobs saves an image's blobs. It gets them through the image, which knows the URLs of its foreign layers.
func (s saver) blobs(of *remote.Descriptor, blobs []v1.Descriptor) error {
	image, err := of.Image()
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(transfers)
	for _, blob := range blobs {
		group.Go(func() error {
			if s.verify(blobName(blob.Digest), blob.Digest.Hex) == nil {
				return nil
			}
			if blob.Size >= 50<<20 {
				s.say(fmt.Sprintf("a layer of %d MB", blob.Size>>20))
			}
			layer, err := image.LayerByDigest(blob.Digest)
			if err != nil {
				return err
			}
			content, err := layer.Compressed()
			if err != nil {
				return err
			}
			defer content.Close()
			return s.write(blobName(blob.Digest), content, blob.Digest.Hex)
		})
	}
	return group.Wait()
}
