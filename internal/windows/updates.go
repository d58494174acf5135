package windows

// BadUpdates is a range of one build's patch levels on which a node is known not to work.
type BadUpdates struct {
	Build int `json:"build"`
	// From is the first revision with the fault, and Fixed the first without it.
	From  int `json:"from"`
	Fixed int `json:"fixed"`
	// Fault completes "This patch level ...", and Update names the update that has the revision Fixed.
	Fault  string `json:"fault"`
	Update string `json:"update"`
	// Certain is set if every host has the fault. Otherwise only some users have reported it.
	Certain bool `json:"certain"`
	// OverlayOnly is set if other kinds of pod network are not affected.
	OverlayOnly bool `json:"-"`
}

// The revisions and KB numbers are those of Microsoft's page "Windows Server release information".
var badUpdates = []BadUpdates{
	{
		Build: 17763, From: 1, Fixed: 3165, Update: "KB5015811 (July 2022)", Certain: true,
		Fault: "lacks the file binding that a pod network's HostProcess pods need",
	},
	{Build: 20348, From: 2582, Fixed: 2762, Update: "KB5044281 (October 2024)", Fault: "is known to break pod networking"},
	// The only source for this fix is a report from a SIG Windows meeting.
	{
		Build: 26100, From: 1, Fixed: 6899, Update: "KB5066835 (October 2025)", OverlayOnly: true, Fault: "is reported to break overlay networks",
	},
}

// BadUpdatesOf lists the faulty patch levels of a build.
func BadUpdatesOf(build int) []BadUpdates {
	found := []BadUpdates{}
	for _, updates := range badUpdates {
		if updates.Build == build {
			found = append(found, updates)
		}
	}
	return found
}

// Contains reports whether the range contains the revision. An unknown revision is 0, and is in no range.
func (b BadUpdates) Contains(revision int) bool { return b.From <= revision && revision < b.Fixed }

// FeatureOverrideHint suggests the registry value that Kubernetes' image-builder sets to avoid network faults.
// It returns "" for a build that has none.
// dormer does not set the value, because other images set the opposite.
func FeatureOverrideHint(build int) string {
	value := map[int]string{20348: "1114842764 to 0", 26100: "520997518 to 1"}[build]
	if value == "" {
		return ""
	}
	return "If that does not help, install the current cumulative update. Then try what image-builder does on " +
		BuildName(build) + ": set the DWORD " + value +
		` under HKLM\SYSTEM\CurrentControlSet\Policies\Microsoft\FeatureManagement\Overrides, and restart Windows.`
}
