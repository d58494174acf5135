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

// SplitImage splits an image name into its registry and the rest. It adds the same defaults as containerd.
func SplitImage(image string) (registry, rest string) {
	registry, rest, found := strings.Cut(image, "/")
	if !found || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry, rest = "docker.io", image
	}
	if registry == "docker.io" && !strings.Contains(rest, "/") {
		rest = "library/" + rest
	}
	name, digest, pinned := strings.Cut(rest, "@")
	switch {
	case pinned:
		rest = strings.TrimSuffix(name, ":"+Tag(image)) + "@" + digest
	case !strings.Contains(rest, ":"):
		rest += ":latest"
	}
	return registry, rest
}

// FullImage returns the fully qualified name under which containerd stores an image.
func FullImage(image string) string {
	registry, rest := SplitImage(image)
	return registry + "/" + rest
}

// CanRun reports whether a host can run an image with process isolation, by containerd's rule.
// Before Server 2022, the builds must be equal. A later host also runs older images, back to Server 2022.
func CanRun(hostBuild, imageBuild int) bool {
	return hostBuild == imageBuild || Server2022.BuildNumber() <= imageBuild && imageBuild <= hostBuild
}

// Variants lists the platforms in an image's manifest.
type Variants struct {
	Linux bool
	// Builds are the Windows build numbers. A variant without a build number is 0, and runs on any build.
	Builds []int
	// Missing is set if the registry has no such image.
	Missing bool
	// Err is set if the manifest could not be read.
	Err error
}
