package pin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/snapshot"
)

const sopsReason = "SOPS has encrypted its file, which would no longer decrypt after an edit; " +
	"`sops -d FILE | dormer pin -` shows what to add with `sops edit FILE`"

var (
	// SOPS puts its key at the top of every document, and its checksum covers the plain values too.
	sopsInBlock = regexp.MustCompile(`(?m)^["']?sops["']?\s*:`)
	sopsInFlow  = regexp.MustCompile(`["']?sops["']?\s*:\s*\{`)

	// generatedMark applies to any comment that starts a line. generatedHeader applies only to the comments at the top of a file.
	generatedMark   = regexp.MustCompile(`DO NOT EDIT|Code generated|@generated|(?i:generated\b.*\bdo not (edit|modify))`)
	generatedHeader = regexp.MustCompile(`(?i)\b(do[-_ ]not|don['’]?t|never|not to)[-_ ](\w+ly |hand[- ])?` +
		`(edit|modify|(change|touch)( this file|\W*$))|` +
		`\b(maintained|created|written|updated) automatically|^[-#\s]*output of\b|` +
		`@generated|\b(auto|machine)[- ]?generated|` +
		`\b(automatically|code|is|was|been) generated|\bgenerated (automatically|by|code|file|from|using|via|with)\b|\bbe overwritten|` +
		`^[-#\s]*(generated\W*$|generated(:| on | at )|rendered (by|from) )|\b(changes|edits)\b.* be lost|` +
		`\bansible managed|\bmanaged by (ansible|puppet|chef|salt|terraform)`)
	generatedName   = regexp.MustCompile(`^gotk-components\.|^zz_generated|[._-]generated\.|\.gen\.`)
	generatedFolder = regexp.MustCompile(`(?i)^[._]*generated_*$`)
	// JSON has no comments, so generators write a member in place of one.
	jsonComment = regexp.MustCompile(`"(?:_\w*|//|#|\$comment)"\s*:\s*"([^"]*)"`)

	yttOverlay     = regexp.MustCompile(`(?m)^\s*#@\s*overlay/`)
	patchDirective = regexp.MustCompile(`[{,]\s*"\$(patch|retainKeys|setElementOrder/\w+|deleteFromPrimitiveList/\w+)"\s*:`)
)

// isSOPS searches the text too, since no item has the sops key if a list or a whole document is encrypted.
func isSOPS(text []byte, items []manifest.Item) bool {
	if !bytes.Contains(text, []byte("sops")) {
		return false
	}
	isInFlow := bytes.Contains(text, []byte(manifest.EncryptedValue)) && sopsInFlow.Match(text)
	return sopsInBlock.Match(text) || isInFlow || slices.ContainsFunc(items, hasSOPSKey)
}

func hasSOPSKey(item manifest.Item) bool { return manifest.At(item.JSON, "sops") != nil }

// generatorSign returns the evidence that a program writes the file, or nothing.
func generatorSign(path string, text []byte) string {
	inHeader := true
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		isComment := bytes.HasPrefix(content, []byte("#")) || bytes.HasPrefix(content, []byte("--- #"))
		inHeader = inHeader && (isComment || len(content) == 0 || string(content) == "---" || content[0] == '%')
		if isComment && (inHeader && generatedHeader.Match(content) || line[0] > ' ' && generatedMark.Match(content)) {
			return fmt.Sprintf("it says %.100q", bytes.Trim(content, "#- "))
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		for _, comment := range jsonComment.FindAllSubmatch(text, -1) {
			if generatedHeader.Match(comment[1]) {
				return fmt.Sprintf("it says %.100q", comment[1])
			}
		}
	}
	if generatedName.MatchString(filepath.Base(path)) {
		return "its name says so"
	}
	if generatedFolder.MatchString(filepath.Base(filepath.Dir(manifest.RealPath(path)))) {
		return "the name of its folder says so"
	}
	return ""
}

// ownerReason says why a file that another program owns must not be edited, or returns nothing.
func ownerReason(path string, text []byte, items []manifest.Item, attributes manifest.GitAttributes) string {
	if isSOPS(text, items) {
		return sopsReason
	}
	if yttOverlay.Match(text) {
		return "its file is an overlay for ytt, which is a patch; pipe the output of ytt through `dormer pin -`"
	}
	sign := generatorSign(path, text)
	if sign == "" && attributes.Generated != "" {
		sign = ".gitattributes marks it " + attributes.Generated
	}
	if sign != "" {
		return "its file is generated (" + sign + "), so an edit would be lost; " +
			"pin the generator's input, pipe its output through `dormer pin -`, or add a kustomize patch"
	}
	if attributes.Err != nil {
		return fmt.Sprintf("a .gitattributes file marks generated files, and Git could not tell whether its file is one (%v); "+
			"run `dormer pin` where Git works, or pipe the file through `dormer pin -`", attributes.Err)
	}
	return ""
}

// patchReason says why a file is treated as a patch, or returns nothing.
func patchReason(path string, uses manifest.Uses) string {
	switch {
	case uses.PatchIn != "":
		return "its file is listed as a patch in " + uses.PatchIn + "; run `dormer pin` on that folder and its base"
	case !uses.IsResource && filepath.Base(filepath.Dir(manifest.RealPath(path))) == "patches":
		return "its file is in a folder of patches; run `dormer pin` on the kustomization that uses it, and its base"
	}
	return ""
}

// partReason says why an object is only a part of a workload, or returns nothing. The rest of the workload may be for the other OS.
func partReason(w *Workload, item manifest.Item) string {
	lack := missingPart(w, item)
	if lack == "" {
		return ""
	}
	return "it " + lack + ", so it is a patch or only a part of a workload; run `dormer pin` on the whole workload or its kustomization"
}

func missingPart(w *Workload, item manifest.Item) string {
	kind := w.Ref.Type
	needsSelector := kind.Group() == "apps" || kind.Group() == "apps.kruise.io" || kind.Kind == "Rollout"
	lacksImage := func(c corev1.Container) bool { return strings.TrimSpace(c.Image) == "" }
	switch {
	case patchDirective.Match(item.JSON):
		return "has a directive such as $patch"
	case len(w.Path) == 1 && kind != cluster.Pods:
		// An operator's resource, such as a Prometheus, names no container and no image of its own.
		return ""
	case len(w.Pod.Containers) == 0:
		return "has no containers"
	case slices.ContainsFunc(slices.Concat(w.Pod.InitContainers, w.Pod.Containers), lacksImage):
		return "has a container without an image"
	case needsSelector && isEmpty(manifest.At(item.JSON, "spec", "selector")):
		return "has no selector"
	case (kind == cluster.Jobs || kind == cluster.CronJobs) && w.Pod.RestartPolicy == "":
		return "has no restartPolicy"
	}
	return ""
}

func isEmpty(value json.RawMessage) bool {
	return value == nil || string(value) == "null" || string(value) == "{}"
}

// extractEncrypted returns the workloads of which SOPS has encrypted too much. It clears their items, so that they are not analyzed.
func extractEncrypted(items []manifest.Item, problems []manifest.Problem) (hidden []*Workload) {
	add := func(kind cluster.Kind, name string, source manifest.Source) {
		view := snapshot.Workload{Ref: kind.Named("", name), Meta: &metav1.ObjectMeta{}, Pod: &corev1.PodSpec{}}
		hidden = append(hidden, &Workload{Workload: view, Source: source, SkipReason: sopsReason})
	}
	for _, problem := range problems {
		if problem.HidesWorkload {
			add(cluster.Kind{Kind: "Workload"}, "(encrypted)", problem.Source)
		}
	}
	for i, item := range items {
		if !item.IsEncrypted() {
			continue
		}
		w, path, err := snapshot.WorkloadOf(item)
		if err != nil || path != nil && strings.Contains(w.Pod.NodeSelector[corev1.LabelOSStable], manifest.EncryptedValue) {
			var name string
			if json.Unmarshal(manifest.At(item.JSON, "metadata", "name"), &name) != nil || strings.Contains(name, manifest.EncryptedValue) {
				name = "(encrypted)"
			}
			add(cluster.Kind{APIVersion: item.APIVersion, Kind: item.Kind}, name, item.Source)
			items[i] = manifest.Item{}
		}
	}
	return hidden
}

// skipPartial marks a workload that is known only in part. If it needs no fix, a note is enough.
func (r *Result) skipPartial(w *Workload, reason string) {
	switch {
	case reason == "" || w.SkipReason != "":
	case w.IsNeeded() || w.NeedsDecision:
		w.SkipReason = reason
	case w.OS != "":
		r.Notes = append(r.Notes, fmt.Sprintf("%s (%s): %s.", w.Ref, w.Source, reason))
	}
}

// skipProtected also marks a workload that needs a decision, since the usual advice for that is to edit the file by hand.
func (w *Workload) skipProtected(reason string) {
	if w.NeedsDecision && w.SkipReason == "" && reason != "" {
		w.SkipReason = "it needs a decision (" + manifest.ShortenEncrypted(w.Reason) + "), and " + reason
	}
	w.skip(reason)
}

// awaitsEdit reports whether the workload needs a fix, and nothing so far prevents the edit.
func (w *Workload) awaitsEdit() bool { return w.IsNeeded() && w.SkipReason == "" }

// skip marks a workload that would otherwise be edited.
func (w *Workload) skip(reason string) {
	if w.awaitsEdit() {
		w.SkipReason = reason
	}
}
