// Package windows describes Windows Server as a Kubernetes node:
// its releases, their builds, and the files and images that a node needs.
package windows

import (
	"fmt"
	"strconv"
	"strings"
)

// Release is a Windows Server release, named by its year.
type Release int

// The releases that can be Kubernetes nodes.
const (
	Server2019 Release = 2019
	Server2022 Release = 2022
	Server2025 Release = 2025
)

// Releases lists every release, oldest first.
var Releases = []Release{Server2019, Server2022, Server2025}

var buildNumbers = map[Release]int{Server2019: 17763, Server2022: 20348, Server2025: 26100}

// BuildNumber is the number that Windows itself reports, such as 20348.
func (r Release) BuildNumber() int { return buildNumbers[r] }

// Build is the value of the node label node.kubernetes.io/windows-build.
func (r Release) Build() string { return fmt.Sprintf("10.0.%d", r.BuildNumber()) }

// RuntimeClass is the name of the RuntimeClass that schedules pods on nodes of this release.
func (r Release) RuntimeClass() string { return fmt.Sprintf("windows-%d", r) }

// ParseBuild reads a version such as 10.0.20348 or 10.0.20348.2762. A missing part is 0.
func ParseBuild(version string) (build, revision int) {
	parts := append(strings.Split(version, "."), "", "", "")
	build, _ = strconv.Atoi(parts[2])
	revision, _ = strconv.Atoi(parts[3])
	return build, revision
}

// ReleaseOf returns the release of a version such as 10.0.20348.
func ReleaseOf(version string) (Release, bool) {
	build, _ := ParseBuild(version)
	for _, release := range Releases {
		if build == release.BuildNumber() {
			return release, true
		}
	}
	return 0, false
}

// BuildName returns the common name of a build, such as "Server 2022".
func BuildName(build int) string {
	if release, known := ReleaseOf(fmt.Sprint("10.0.", build)); known {
		return fmt.Sprintf("Server %d", release)
	}
	return fmt.Sprintf("build %d", build)
}

// IsListedBy reports whether a minor release of Kubernetes lists the release as supported.
func (r Release) IsListedBy(minor uint) bool { return r != Server2019 || minor < 35 }
