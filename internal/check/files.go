package check

import (
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/words"
)

var fileRules = []Rule{{
	Name: "invalid-manifest", Severity: Error,
	Summary: "A file is not a valid Kubernetes manifest",
	Why: "dormer cannot check a document that it cannot parse, but it still checks the other documents and files. " +
		"A field of the wrong type is a warning, and the rest of its object is checked.",
	Find: func(in *Input) { reportProblems(in, false) },
}, {
	Name: "duplicate-key", Severity: Warning,
	Summary: "A key appears twice in one mapping",
	Why: "kubectl and Helm use only the last value, so a node selector under the first key is silently lost. " +
		"The rule also checks Helm values in a ConfigMap's values.yaml.",
	Find: func(in *Input) { reportProblems(in, true) },
}}

// FileKind is the kind of the object in findings about a file itself.
var FileKind = cluster.Kind{Kind: "File"}

func fixFor(problem manifest.Problem) string {
	switch {
	case problem.Appended:
		return "Put a line with --- between the two objects."
	case problem.Duplicate:
		return "Merge the two keys into one."
	case problem.Unbuilt != "":
		return "Fix the file. Until then, the kustomization's files are checked without building it. " +
			"If kubectl can build it, check the output: kubectl kustomize " +
			words.Shell(problem.Unbuilt) + " | dormer check -"
	case problem.IsEncrypted():
		return "Check the decrypted file: sops -d " + words.Shell(problem.Source.File) + " | dormer check -"
	}
	return "Fix the file."
}

// rewordForSOPS rewords a finding about an object that SOPS has partly encrypted.
func (f *Finding) rewordForSOPS() {
	f.Message = manifest.ShortenEncrypted(f.Message)
	if f.Fix != "" {
		f.Fix = "Open the file with `sops edit`, since it would no longer decrypt after any other edit.\n" + manifest.ShortenEncrypted(f.Fix)
	}
}

func reportProblems(in *Input, duplicates bool) {
	for _, problem := range in.Problems {
		if problem.Duplicate != duplicates {
			continue
		}
		f := in.Report(FileKind.Named("", problem.Source.File), nil, words.Sentence(problem.Message), fixFor(problem))
		f.Source = problem.Source
		if problem.Harmless {
			f.As(Warning)
		}
	}
}
