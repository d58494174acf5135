package windows

import (
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// parse reads the name and tag of an image. The library drops the tag if there is also a digest, so the digest is removed first.
func parse(image string) (name.Tag, error) {
	named, _, _ := strings.Cut(image, "@")
	return name.NewTag(named, name.WithDefaultTag(""))
}

// Tag is an image's tag. It is empty if there is none, or if the reference is not valid.
func Tag(image string) string {
	reference, _ := parse(image)
	return reference.TagStr()
}

// BaseImagePattern matches the images that Microsoft publishes only for Windows.
// It is a string so that an admission policy can use it too.
const BaseImagePattern = `^mcr\.microsoft\.com(:443)?/(windows([/:@]|$)|dotnet/framework/|` +
	`oss/kubernetes/windows-host-process-containers-base-image([:@]|$)|[^:@]+:[^@]*(nanoserver|servercore))`

var baseImage = regexp.MustCompile(BaseImagePattern)

// IsBaseImage reports whether an image is one of Microsoft's Windows base images. No other name shows for certain which OS an image is for.
func IsBaseImage(image string) bool {
	reference, err := parse(image)
	return err == nil && baseImage.MatchString(strings.ToLower(reference.Context().Name())+":"+reference.TagStr())
}

var (
	baseName   = regexp.MustCompile(`(?i)servercore|nanoserver|ltsc20\d\d|windows-host-process|[:-]hostprocess|dotnet/framework/`)
	windowsTag = regexp.MustCompile(`(?i)(^|[-_.])windows([-_.]|$)`)
	// frameworkImage matches copies of the images of .NET Framework, by the versions 3.5 and 4.x, which cross-platform .NET never had.
	frameworkImage = regexp.MustCompile(`dotnet-?framework|(^|/)(aspnet|wcf):(3\.5|4\.[5-8])`)
	// releaseTag matches short names of Windows' editions, and the releases and builds that tagBuilds lacks.
	releaseTag = tagPattern("nano", `(nano|core|srv)(1809|2016|2019|2022|2025)`, `2[0-9]h[12]`, "1607", "1709",
		"16299", "17134", "1836[23]", "1904[1-5]", "22621", "22631", "25398", `kb\d{7}`)
	linuxTag = regexp.MustCompile(`(?i)(^|[-_.])(linux|alpine|ubuntu|debian|bookworm|bullseye|trixie|jammy|noble|distroless)([-_.\d]|$)`)
)

// LooksLikeWindowsImage reports whether an image is named as Windows images usually are. Unless it is a base image, that is only a hint.
func LooksLikeWindowsImage(image string) bool {
	reference, err := parse(image)
	if err != nil {
		// A placeholder for the version leaves the rest of the name readable.
		return baseImage.MatchString(image) || baseName.MatchString(image) || windowsTag.MatchString(image[strings.LastIndex(image, ":")+1:])
	}
	return IsBaseImage(image) || baseName.MatchString(reference.RepositoryStr()+":"+reference.TagStr()) ||
		windowsTag.MatchString(reference.TagStr())
}

// ImageHintsAtWindows reports whether any word of an image's repository or tag suggests Windows. The registry's name does not count.
func ImageHintsAtWindows(image string) bool {
	reference, _ := parse(image)
	return LooksLikeWindowsImage(image) || InName(reference.RepositoryStr()) || InName(reference.TagStr()) ||
		frameworkImage.MatchString(reference.RepositoryStr()+":"+reference.TagStr()) ||
		(len(buildsInTag(reference.TagStr())) > 0 || releaseTag.MatchString(reference.TagStr())) && !ImageHintsAtLinux(image)
}

// ImageHintsAtLinux reports whether an image's tag names Linux or one of its distributions.
func ImageHintsAtLinux(image string) bool { return NamesLinux(Tag(image)) }

// NamesLinux reports whether a word of a tag or a label's value is Linux or one of its distributions.
func NamesLinux(text string) bool { return linuxTag.MatchString(text) }

// variable matches the placeholders of shells, Kubernetes, Helm, sed scripts and CI systems.
var variable = regexp.MustCompile(`\$\{[^}]*\}?|\$\([^)]*\)?|\$\w+|\{\{.*\}\}|#\{[^}]*\}#?|%\w+%|<[^>]+>|__[A-Za-z]\w*__|` +
	`\b([A-Z]+_)*(IMAGE|TAG|VERSION|PLACEHOLDER|REPLACE_?ME|CHANGE_?ME)(_[A-Z]+)*\b|\b_[A-Z][A-Z_]*_\b`)

// placeholder matches a repository or a tag that a pipeline is meant to replace.
var placeholder = regexp.MustCompile(`(?i)(^|[/:])(placeholder|(change|replace)[-_]?me|to[-_]be[-_]replaced)(:|$)`)

// VariableIn returns the first variable in a text, or "".
func VariableIn(text string) string { return variable.FindString(text) }

// Unresolved says why a text is not an image name yet, as the end of a sentence. It returns "" for a valid name.
func Unresolved(image string) string {
	if found := VariableIn(image); found != "" {
		return "contains the unresolved variable " + found
	}
	if placeholder.MatchString(image) {
		return "is only a placeholder"
	}
	// ko replaces such a reference with a Linux image that it builds.
	if _, err := parse(strings.TrimSpace(image)); err != nil && !strings.HasPrefix(image, "ko://") {
		return "is not a valid image reference"
	}
	return ""
}

// tagBuilds maps words in a tag to the Windows build that they indicate.
var tagBuilds = []struct {
	pattern *regexp.Regexp
	build   int
}{
	{tagPattern("ltsc2025", "26100"), 26100}, {tagPattern("ltsc2022", "20348"), 20348},
	{tagPattern("ltsc2019", "1809", "17763"), 17763}, {tagPattern("ltsc2016", "14393"), 14393},
	{tagPattern("1803"), 17134}, {tagPattern("1903"), 18362},
	{tagPattern("1909"), 18363}, {tagPattern("2004"), 19041}, {tagPattern("20h2"), 19042},
}

// tagPattern matches a tag that contains one of the words.
// It does not match four digits that are part of the application's own version, as in 1.0.2004.
func tagPattern(words ...string) *regexp.Regexp {
	for i, word := range words {
		words[i] = `(^|[-_.])` + word
		if len(word) == 4 {
			words[i] = `(^|[-_]|\D\.)` + word
		}
	}
	return regexp.MustCompile(`(?i)(` + strings.Join(words, "|") + `)([-_.]|$)`)
}

func buildsInTag(tag string) []int {
	var builds []int
	for _, candidate := range tagBuilds {
		if candidate.pattern.MatchString(tag) {
			builds = append(builds, candidate.build)
		}
	}
	return builds
}

// BuildInTag is the build number that a Windows image's tag suggests. It is 0 if the tag names none, or several.
func BuildInTag(image string) int {
	if builds := buildsInTag(Tag(image)); len(builds) == 1 {
		return builds[0]
	}
	return 0
}
