package report

import (
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/lists"
)

// Rule describes a rule.
type Rule struct {
	Name     string         `json:"name"`
	Severity check.Severity `json:"severity"`
	Summary  string         `json:"summary"`
	Why      string         `json:"why"`
	// Symptoms are the values of --symptom that list it.
	Symptoms []string `json:"symptoms"`
	Next     string   `json:"next,omitempty"`
	// Visible is false for a cause that no Kubernetes object shows. Such a rule produces no finding.
	Visible bool `json:"visible"`
	// OnHosts is set for a rule that needs a machine's own report.
	OnHosts bool `json:"onHosts,omitempty"`
}

// NewRule describes a rule.
func NewRule(rule check.Rule) Rule {
	symptoms := slices.DeleteFunc(slices.Sorted(maps.Keys(check.SymptomChoices)),
		func(choice string) bool { return !check.Explains(rule.Symptoms, choice) })
	return Rule{rule.Name, rule.Severity, rule.Summary, rule.Why, symptoms, rule.Next, rule.Find != nil, rule.OnHosts}
}

// NewRules describes the rules, sorted by name.
func NewRules(rules []check.Rule) []Rule {
	all := lists.Map(rules, NewRule)
	slices.SortFunc(all, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// RuleList shows a line for each rule.
func (p *Printer) RuleList(rules []Rule) {
	rows := [][]cell{cells(bold, "RULE", "SEVERITY", "FINDS")}
	for _, rule := range rules {
		rows = append(rows, []cell{{plain, rule.Name}, {severityStyles[rule.Severity], string(rule.Severity)}, {plain, rule.Summary}})
	}
	p.table(rows)
}

// Rule explains a rule.
func (p *Printer) Rule(rule Rule) {
	p.write(p.paint(bold, rule.Name) + " (" + p.paint(severityStyles[rule.Severity], string(rule.Severity)) + ")\n\n")
	p.paragraph(plain, "", rule.Summary+".\n\n"+rule.Why+"\n")
	if len(rule.Symptoms) > 0 {
		p.Line("Symptoms:   " + strings.Join(rule.Symptoms, ", "))
	}
	if rule.Next != "" {
		p.Line("To look:    " + rule.Next)
	}
	if rule.Visible {
		p.Line("To ignore:  --ignore " + rule.Name + ", or the annotation " + check.IgnoreAnnotation + ": " + rule.Name)
	} else {
		p.Line("No Kubernetes object shows this cause, so only --symptom lists it.")
	}
}
