package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Probe names the program that verification runs on Windows nodes.
type Probe string

// The probes. With AutoProbe or an empty Probe, dormer chooses one for each node.
const (
	AutoProbe       Probe = "auto"
	AgnhostProbe    Probe = "agnhost"
	PowerShellProbe Probe = "powershell"
)

// Probes lists the values of the field verify.probe.
var Probes = []Probe{AutoProbe, AgnhostProbe, PowerShellProbe}

// SkippableChecks lists the values of verify.skip: the checks that go beyond traffic from one pod to another.
var SkippableChecks = []string{
	"windows-to-api-server", "windows-to-api-service", "linux-to-windows-node-port",
	"windows-to-own-service", "secret-volume", "empty-dir-volume",
}

// Verify configures the probes on Windows nodes.
type Verify struct {
	Probe Probe `json:"probe,omitempty"`
	// ServerCoreImages maps the year of a Windows release to the image of the PowerShell probe.
	ServerCoreImages map[string]string `json:"serverCoreImages,omitempty"`
	// Skip names the SkippableChecks that are not run.
	Skip []string `json:"skip,omitempty"`
}

// Year formats a release as a key of ServerCoreImages.
func Year(release windows.Release) string { return strconv.Itoa(int(release)) }

// ServerCore is Microsoft's image for a release, which EKS's nodes have cached.
func ServerCore(release windows.Release) string {
	return "mcr.microsoft.com/windows/servercore:ltsc" + Year(release)
}

// ProbeFor chooses the probe and its image for a release. If the user set an image for one of the probes, it prefers that probe.
func (v Verify) ProbeFor(release windows.Release, onEKS bool, agnhostImage string) (Probe, string) {
	named := v.ServerCoreImages[Year(release)]
	preferPowerShell := named != "" || onEKS && agnhostImage == windows.ProbeImage
	if v.Probe == AgnhostProbe || v.Probe != PowerShellProbe && !preferPowerShell {
		return AgnhostProbe, agnhostImage
	}
	return PowerShellProbe, cmp.Or(named, ServerCore(release))
}

// IsYear reports whether text is a valid key of ServerCoreImages.
func IsYear(text string) bool { return slices.Contains(lists.Map(windows.Releases, Year), text) }

// IsImage reports whether text can name a container image.
func IsImage(text string) bool { return isImageName(text) && !strings.Contains(text, "//") }

func (r *reader) validateVerify(v Verify) {
	r.require(v.Probe == "" || slices.Contains(Probes, v.Probe), "verify.probe", string(v.Probe), "use auto, agnhost or powershell")
	for i, name := range v.Skip {
		r.check(isOneOf(SkippableChecks), Item("verify.skip", i), name, "use "+words.Or(SkippableChecks))
	}
	for _, year := range slices.Sorted(maps.Keys(v.ServerCoreImages)) {
		field, image := "verify.serverCoreImages."+year, v.ServerCoreImages[year]
		r.check(IsYear, field, year, AllowedReleases)
		r.check(IsImage, field, image, AllowedImages)
	}
}
