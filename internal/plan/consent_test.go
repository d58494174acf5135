package plan

import (
	"strings"
	"testing"

	"dormer.dev/dormer/internal/impact"
)

func TestOutageAdviceKeepsTheStepsThatHaveConsent(t *testing.T) {
	p := New()
	for _, name := range []string{"db", "web"} {
		step := &Step{ID: "drain/" + name}
		step.setImpact([]impact.Workload{
			{Object: impact.Object{Kind: "Deployment", Namespace: "shop", Name: name}, Outage: "it would have no ready pod"},
		})
		p.Then(step)
	}
	blockers := p.missingConsent(Consent{OutageIn: []string{"drain/db"}})
	if len(blockers) != 1 || strings.Contains(blockers[0].Problem, "shop/db") || !strings.HasSuffix(blockers[0].Fix, "=drain/db,drain/web") {
		t.Errorf("with consent to one step: %+v", blockers)
	}
	if blockers := p.missingConsent(Consent{OutageIn: []string{"drain/db", "drain/web"}}); len(blockers) > 0 {
		t.Errorf("with the advised flag: %+v", blockers)
	}
	blockers = p.missingConsent(Consent{OutageIn: []string{"drain/db", "web"}})
	if len(blockers) != 1 || !strings.HasPrefix(blockers[0].Fix, "The plan has no step called web;") {
		t.Errorf("with part of a name: %+v", blockers)
	}
}
