package windows

import "strings"

// Default images. The configuration can override each.
const (
	// PauseImage is the first pause image with a Server 2025 variant.
	PauseImage = "registry.k8s.io/pause:3.10.2"
	// HostProcessImage is nearly empty and runs on every build.
	HostProcessImage = "mcr.microsoft.com/oss/kubernetes/windows-host-process-containers-base-image:v1.0.0"
	// ProbeImage has one tag for Linux and for every Windows release.
	ProbeImage = "registry.k8s.io/e2e-test-images/agnhost:2.66.1"
)

// ProcessIsolationHandler is containerd's built-in handler for Windows containers.
const ProcessIsolationHandler = "runhcs-wcow-process"

// SplitImage gives an image's registry and the rest, with all filled in that containerd would.
func SplitImage(image string) (registry, rest string) {
	registry, rest, found := strings.Cut(image, "/")
	if !found || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry, rest = "docker.io", image
	}
	if registry == "docker.io" && !strings.Contains(rest, "/") {
		rest = "library/" + rest
	}
	switch name, digest, pinned := strings.Cut(rest, "@"); {
	case pinned:
		rest = strings.TrimSuffix(name, ":"+Tag(image)) + "@" + digest
	case !strings.Contains(rest, ":"):
		rest += ":latest"
	}
	return registry, rest
}

// FullImage is the name under which containerd keeps an image.
func FullImage(image string) string {
	registry, rest := SplitImage(image)
	return registry + "/" + rest
}

// Runs is containerd's rule for process isolation: before Server 2022 the builds
// must be equal, and from it on a host also runs older images back to 2022.
func Runs(hostBuild, imageBuild int) bool {
	return hostBuild == imageBuild || Server2022.BuildNumber() <= imageBuild && imageBuild <= hostBuild
}

// Variants is what an image's manifest says that it is built for.
type Variants struct {
	Linux bool
	// Builds are the Windows build numbers. 0 stands for a variant that names none, and runs on any.
	Builds []int
	// Missing is set where the registry has no such image.
	Missing bool
	// Err is why the registry could not tell.
	Err error
}
