package windows

// BadUpdates is a span of one build's patch levels on which a node is known not to work.
type BadUpdates struct {
	Build int `json:"build"`
	// From is the first revision with the fault, and Fixed the first without it.
	From  int `json:"from"`
	Fixed int `json:"fixed"`
	// Fault completes "This patch level ...", and Update names the update that has the revision Fixed.
	Fault  string `json:"fault"`
	Update string `json:"update"`
	// Certain is set where every host has the fault. The others are known from reports.
	Certain bool `json:"certain"`
	// OverlayOnly is set where other kinds of pod network are not affected.
	OverlayOnly bool `json:"-"`
}

// The revisions and KB numbers are those of Microsoft's page "Windows Server release information".
var badUpdates = []BadUpdates{
	{
		Build: 17763, From: 1, Fixed: 3165, Update: "KB5015811 (July 2022)", Certain: true,
		Fault: "lacks the file binding that a pod network's HostProcess pods need",
	},
	{Build: 20348, From: 2582, Fixed: 2762, Update: "KB5044281 (October 2024)", Fault: "is known to break pod networking"},
	// That this update has the fix is known only from a report of a SIG Windows meeting.
	{Build: 26100, From: 1, Fixed: 6899, Update: "KB5066835 (October 2025)", OverlayOnly: true, Fault: "is reported to break overlay networks"},
}

// BadUpdatesOf lists the spans of a build.
func BadUpdatesOf(build int) []BadUpdates {
	spans := []BadUpdates{}
	for _, span := range badUpdates {
		if span.Build == build {
			spans = append(spans, span)
		}
	}
	return spans
}

// Contains reports whether the span has the revision. The revision 0 is an unknown one.
func (b BadUpdates) Contains(revision int) bool { return b.From <= revision && revision < b.Fixed }

// FeatureOverrideHint names the registry value that Kubernetes' image-builder sets against network faults of a build. It may be empty.
// dormer does not set it, because other images set the opposite.
func FeatureOverrideHint(build int) string {
	value := map[int]string{20348: "1114842764 to 0", 26100: "520997518 to 1"}[build]
	if value == "" {
		return ""
	}
	return "If that does not help, install the current cumulative update. Then try what image-builder does on " + Name(build) + ": set the DWORD " + value +
		` under HKLM\SYSTEM\CurrentControlSet\Policies\Microsoft\FeatureManagement\Overrides, and restart Windows.`
}
