package check

import (
	"cmp"
	"slices"
)

// SymptomChoices are what someone on call can ask about, and the symptoms that each covers.
var SymptomChoices = map[string][]Symptom{
	"dns": {DNS, WindowsServices, WindowsTraffic}, "pending": {Pending}, "not-ready": {NotReady}, "image": {Image},
}

// Explains reports whether any of the symptoms falls under a complaint.
func Explains(symptoms []Symptom, complaint string) bool {
	return slices.ContainsFunc(symptoms, func(s Symptom) bool { return slices.Contains(SymptomChoices[complaint], s) })
}

// Verdict is what became of a possible cause.
type Verdict string

// The verdicts.
const (
	Found      Verdict = "found"
	NotVisible Verdict = "not-visible"
	RuledOut   Verdict = "ruled-out"
)

// Cause is one possible cause of a complaint.
type Cause struct {
	Rule    string  `json:"rule"`
	Summary string  `json:"summary"`
	Verdict Verdict `json:"verdict"`
	// Reason is why no finding shows it.
	Reason string `json:"reason,omitempty"`
	Next   string `json:"next"`
}

// OnlySymptom keeps the findings that can explain a complaint, and lists every possible cause of it.
func (r *Result) OnlySymptom(complaint string) []Cause {
	// A file that could not be read may hold the cause.
	unread := func(f *Finding) bool { return f.Object.Type == FileKind && f.Severity == Error }
	r.drop(func(f *Finding) bool { return !Explains(f.Symptoms, complaint) && !unread(f) })
	var causes []Cause
	for _, rule := range r.applied {
		cause := Cause{Rule: rule.Name, Summary: rule.Summary, Verdict: RuledOut, Next: cmp.Or(rule.Next, "dormer check --explain "+rule.Name)}
		skipped := slices.IndexFunc(r.Skipped, func(s Skipped) bool { return s.Rule == rule.Name })
		switch found := slices.IndexFunc(r.Findings, func(f *Finding) bool { return f.Rule == rule.Name && f.Severity != Info && !unread(f) }); {
		case found >= 0:
			cause.Verdict, cause.Next = Found, r.Findings[found].Fix
		case slices.ContainsFunc(r.hidden, func(f *Finding) bool {
			return f.Rule == rule.Name && f.Severity != Info && !isFallback(f.Rule) && !unread(f)
		}):
			cause.Verdict, cause.Reason = Found, "it is ignored, or follows from another finding"
		case !Explains(rule.Symptoms, complaint):
			continue
		case rule.Find == nil:
			cause.Verdict, cause.Reason = NotVisible, "it shows in no Kubernetes object"
		case rule.OnHosts && r.hostless:
			cause.Verdict, cause.Reason = NotVisible, "only the node shows it"
		case skipped >= 0:
			cause.Verdict, cause.Reason = NotVisible, r.Skipped[skipped].Reason
		}
		causes = append(causes, cause)
	}
	r.Skipped = slices.DeleteFunc(r.Skipped, func(s Skipped) bool {
		return !slices.ContainsFunc(causes, func(c Cause) bool { return c.Rule == s.Rule })
	})
	order := []Verdict{Found, NotVisible, RuledOut}
	slices.SortStableFunc(causes, func(a, b Cause) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	return causes
}
