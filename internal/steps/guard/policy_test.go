package guard

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

func TestTheWarningIsRefusedWhereItIsNotServed(t *testing.T) {
	p := plan.New()
	planAdmissionPolicy(steps.Input{
		Snapshot: &snapshot.Snapshot{Version: version.MajorMinor(1, 29)}, Config: &config.Config{AdmissionWarning: true},
	}, p)
	if err := p.Refusal(); err == nil || !strings.Contains(err.Error(), "needs Kubernetes 1.30") || len(p.Steps) > 0 {
		t.Errorf("got %v and the steps %v", err, p.IDs())
	}
}
