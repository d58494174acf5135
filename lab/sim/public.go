package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// publicRegistry generates an image for each name, and derives its platforms from the name as Registry does.
// As in Microsoft's older images, a Windows base layer is a foreign layer, which is available only at its own URL.
type publicRegistry struct{ content sync.Map }

type stored struct {
	kind types.MediaType
	data []byte
}

var registryPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)

func (p *publicRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, match := r.URL.Path, registryPath.FindStringSubmatch(r.URL.Path)
	switch {
	case key == "/v2/":
		return
	case match == nil:
	case strings.HasPrefix(match[3], "sha256:"):
		key = match[3]
	case !strings.Contains(key, "missing"):
		key = p.generateImage(match[1] + ":" + match[3]).Digest.String()
	}
	found, ok := p.content.Load(key)
	if !ok {
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", string(found.(stored).kind))
	_, _ = w.Write(found.(stored).data)
}

// storeBlob stores content under a prefix and its digest.
func storeBlob[T any](p *publicRegistry, prefix string, kind types.MediaType, content T) v1.Descriptor {
	// Neither fails on plain values in memory.
	data, _ := json.Marshal(content)
	digest, size, _ := v1.SHA256(bytes.NewReader(data))
	p.content.Store(prefix+digest.String(), stored{kind, data})
	return v1.Descriptor{MediaType: kind, Digest: digest, Size: size}
}

func (p *publicRegistry) generateImage(image string) v1.Descriptor {
	var variants []v1.Descriptor
	for _, platform := range platformsOf(image) {
		layers := []v1.Descriptor{storeBlob(p, "", types.DockerLayer, image+" on "+platform.String())}
		if platform.OSVersion != "" {
			base := storeBlob(p, "/base/", types.DockerForeignLayer, "Windows "+platform.OSVersion)
			base.URLs = []string{fmt.Sprint("https://mcr.microsoft.com/base/", base.Digest)}
			layers = append([]v1.Descriptor{base}, layers...)
		}
		config := storeBlob(p, "", types.DockerConfigJSON,
			v1.ConfigFile{OS: platform.OS, OSVersion: platform.OSVersion, Architecture: platform.Architecture})
		variant := storeBlob(p, "", types.DockerManifestSchema2,
			v1.Manifest{SchemaVersion: 2, MediaType: types.DockerManifestSchema2, Config: config, Layers: layers})
		if strings.Contains(image, "host-process") {
			return variant
		}
		variant.Platform = &platform
		variants = append(variants, variant)
	}
	return storeBlob(p, "", types.DockerManifestList,
		v1.IndexManifest{SchemaVersion: 2, MediaType: types.DockerManifestList, Manifests: variants})
}

func platformsOf(image string) (platforms []v1.Platform) {
	if strings.Contains(image, "host-process") {
		return []v1.Platform{{OS: "windows", Architecture: "amd64"}}
	}
	if !strings.Contains(image, "windows") && !strings.Contains(image, "servercore") {
		platforms = []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}}
	}
	for _, tag := range slices.Sorted(maps.Keys(windowsBuilds)) {
		if (!isLinuxOnly(image) || strings.Contains(image, "pause")) && (strings.Contains(image, tag) || !strings.Contains(image, "ltsc")) {
			platforms = append(platforms, v1.Platform{OS: "windows", Architecture: "amd64", OSVersion: windowsBuilds[tag] + ".1"})
		}
	}
	return platforms
}
