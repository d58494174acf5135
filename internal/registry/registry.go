// Package registry asks image registries what images are built for.
package registry

import (
	"bytes"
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

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
)

const (
	parallel = 8
	// timeout is how long reading one image may take.
	timeout = 20 * time.Second
)

// Read looks up each image once, with the user's Docker credentials. The error for an unreadable image is in its Variants.
func Read(ctx context.Context, images []string, options ...remote.Option) (map[string]windows.Variants, error) {
	puller, err := remote.NewPuller(append([]remote.Option{remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("dormer")},
		options...)...)
	if err != nil {
		return nil, err
	}
	spellings, references := map[string][]string{}, map[string]name.Reference{}
	found := map[string]windows.Variants{}
	for _, image := range images {
		if reference, err := name.ParseReference(image); err != nil {
			found[image] = windows.Variants{Err: err}
		} else {
			spellings[reference.Name()] = append(spellings[reference.Name()], image)
			references[reference.Name()] = reference
		}
	}
	var mutex sync.Mutex
	// timedOut has the registries at which an image timed out, so that their other images do not wait too.
	timedOut := map[string]error{}
	var group errgroup.Group
	group.SetLimit(parallel)
	for full, reference := range references {
		group.Go(func() error {
			host := reference.Context().RegistryStr()
			mutex.Lock()
			variants := windows.Variants{Err: timedOut[host]}
			mutex.Unlock()
			if variants.Err == nil {
				variants = read(ctx, puller, reference)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if errors.Is(variants.Err, context.DeadlineExceeded) {
				timedOut[host] = variants.Err
			}
			for _, image := range spellings[full] {
				found[image] = variants
			}
			return context.Cause(ctx)
		})
	}
	return found, group.Wait()
}

// IsUnknown reports whether a registry responded that the image or repository does not exist.
func IsUnknown(err error) bool { return statusOf(err) == http.StatusNotFound }

// IsDenied reports whether a registry requires a login, or rejected the one that was sent.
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
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	platforms, err := platformsOf(ctx, puller, reference)
	// Some registries report a private repository as unknown, so only an unknown tag shows that an image is missing.
	unknownTag := func(d transport.Diagnostic) bool { return d.Code == transport.ManifestUnknownErrorCode }
	if refusal, ok := errors.AsType[*transport.Error](err); ok && IsUnknown(err) && slices.ContainsFunc(refusal.Errors, unknownTag) {
		return windows.Variants{Missing: true}
	}
	variants := windows.Variants{Err: err}
	for _, platform := range platforms {
		build, _ := windows.ParseBuild(platform.OSVersion)
		variants.Linux = variants.Linux || platform.OS == "linux"
		if platform.OS == "windows" {
			variants.Builds = lists.AppendNew(variants.Builds, build)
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
	manifest, err := v1.ParseIndexManifest(bytes.NewReader(descriptor.Manifest))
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
