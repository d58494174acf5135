// Package registry asks image registries what images are built for.
package registry

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"

	"dormer.dev/dormer/internal/windows"
)

const (
	parallel = 8
	// patience is how long one image may take.
	patience = 20 * time.Second
)

// Read asks once for each image, with the user's Docker credentials. What cannot be read is in its Variants.
func Read(ctx context.Context, images []string, options ...remote.Option) (map[string]windows.Variants, error) {
	puller, err := remote.NewPuller(append([]remote.Option{remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("dormer")}, options...)...)
	if err != nil {
		return nil, err
	}
	spellings, references := map[string][]string{}, map[string]name.Reference{}
	found := map[string]windows.Variants{}
	for _, image := range images {
		if reference, err := name.ParseReference(image); err != nil {
			found[image] = windows.Variants{Err: err}
		} else {
			spellings[reference.Name()], references[reference.Name()] = append(spellings[reference.Name()], image), reference
		}
	}
	var mutex sync.Mutex
	// silent holds the registries that let an image time out, so that their other images do not wait too.
	silent := map[string]error{}
	var group errgroup.Group
	group.SetLimit(parallel)
	for full, reference := range references {
		group.Go(func() error {
			host := reference.Context().RegistryStr()
			mutex.Lock()
			variants := windows.Variants{Err: silent[host]}
			mutex.Unlock()
			if variants.Err == nil {
				variants = read(ctx, puller, reference)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if errors.Is(variants.Err, context.DeadlineExceeded) {
				silent[host] = variants.Err
			}
			for _, image := range spellings[full] {
				found[image] = variants
			}
			return context.Cause(ctx)
		})
	}
	return found, group.Wait()
}

// IsUnknown reports whether a registry said that it knows no such image or repository.
func IsUnknown(err error) bool { return statusOf(err) == http.StatusNotFound }

// IsDenied reports whether a registry wanted a login, or another one.
func IsDenied(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}

func read(ctx context.Context, puller *remote.Puller, reference name.Reference) windows.Variants {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	platforms, err := platformsOf(ctx, puller, reference)
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound && slices.ContainsFunc(refusal.Errors, func(d transport.Diagnostic) bool {
		// Some registries hide a private repository as an unknown name, so only an unknown tag is certain.
		return d.Code == transport.ManifestUnknownErrorCode
	}) {
		return windows.Variants{Missing: true}
	}
	variants := windows.Variants{Err: err}
	for _, platform := range platforms {
		build, _ := windows.ParseBuild(platform.OSVersion)
		variants.Linux = variants.Linux || platform.OS == "linux"
		if platform.OS == "windows" && !slices.Contains(variants.Builds, build) {
			variants.Builds = append(variants.Builds, build)
		}
	}
	return variants
}

// platformsOf reads a whole index, since the library would pick linux/amd64 from it.
func platformsOf(ctx context.Context, puller *remote.Puller, reference name.Reference) ([]v1.Platform, error) {
	descriptor, err := puller.Get(ctx, reference)
	if err != nil {
		return nil, err
	}
	if !descriptor.MediaType.IsIndex() {
		image, err := descriptor.Image()
		if err != nil {
			return nil, err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		return []v1.Platform{{OS: config.OS, OSVersion: config.OSVersion}}, nil
	}
	index, err := descriptor.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var platforms []v1.Platform
	for _, entry := range manifest.Manifests {
		if entry.Platform != nil {
			platforms = append(platforms, *entry.Platform)
		}
	}
	if len(platforms) == 0 {
		return nil, errors.New("its index names no platform")
	}
	return platforms, nil
}
