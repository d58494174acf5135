package verify

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyADeniedCheckLeavesTheResultPassed(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "win"}}
	forbidden := apierrors.NewForbidden(discoveryv1.Resource("endpointslices"), "", errors.New("no role allows it"))
	own := &server{probe: probe{node: node}, nodePortRefusal: "exceeded quota"}
	linux := linuxSide{server: &server{probe: probe{node: &corev1.Node{}}}, client: &corev1.Node{}}
	for name, test := range map[string]struct {
		fill   func(*Cell)
		passed bool
	}{
		"a role for one namespace": {func(c *Cell) { (&extendedChecks{apiUnknown: forbidden}).addAPIServer(c, node) }, true},
		"a quota of no NodePorts":  {func(c *Cell) { (&extendedChecks{linux: linux}).addNodePort(c, own) }, true},
		"a read that fails":        {func(c *Cell) { (&extendedChecks{apiUnknown: errors.New("timeout")}).addAPIServer(c, node) }, false},
		"a refused pod":            {func(c *Cell) { attempt{cell: c}.correctOutcome(&refusedError{forbidden}) }, false},
	} {
		cell := &Cell{Node: node.Name, Outcome: NotTried}
		test.fill(cell)
		result := (&Prober{}).conclude(t.Context(), &Result{Cells: []*Cell{{Outcome: Pass}, cell}})
		if result.Passed != test.passed || cell.Outcome != NotTried || !result.IsPartial() {
			t.Errorf("%s: passed is %t with %+v", name, result.Passed, cell)
		}
	}
}

func TestOutcomesThatNoClientReports(t *testing.T) {
	const unmounted = `the client did not run on win: FailedMount: MountVolume.SetUp failed for volume "read-3"`
	refusal, secret := &refusedError{errors.New("no volumes here")}, request{Action: readFile, Path: secretFile}
	for name, test := range map[string]struct {
		attempt attempt
		refusal *refusedError
		want    Outcome
		blocked bool
	}{
		"a refused pod":                  {attempt{cell: &Cell{Outcome: NotTried}}, refusal, NotTried, true},
		"a refusal of the second try":    {attempt{cell: &Cell{Outcome: Fail}}, refusal, Fail, false},
		"a volume that is not mounted":   {attempt{cell: &Cell{Outcome: NotTried, Evidence: unmounted}, request: secret}, nil, Fail, false},
		"another check of that pod":      {attempt{cell: &Cell{Outcome: NotTried, Evidence: unmounted}}, nil, NotTried, false},
		"a hairpin that fails on EKS":    {attempt{cell: &Cell{Outcome: Fail}, mayBeUnsupported: true}, nil, Unsupported, false},
		"a hairpin that succeeds on EKS": {attempt{cell: &Cell{Outcome: Pass}, mayBeUnsupported: true}, nil, Pass, false},
	} {
		test.attempt.correctOutcome(test.refusal)
		if cell := test.attempt.cell; cell.Outcome != test.want || cell.Blocked != test.blocked {
			t.Errorf("%s: %+v", name, cell)
		}
	}
}

func TestOneContainersFailureDoesNotCutAnotherShort(t *testing.T) {
	ended := func(name string, code int32) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}}
	}
	running := func(statuses ...corev1.ContainerStatus) corev1.PodStatus {
		return corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: statuses}
	}
	synctest.Test(t, func(t *testing.T) {
		server := &podServer{stages: []podStage{
			{status: running(ended("connect-1", 1))},
			{from: 80 * time.Second, status: running(ended("connect-1", 1), ended("hairpin-2", 0))},
		}}
		s, p := server.open(t, 10*time.Minute)
		server.pod.Spec.Containers = []corev1.Container{{Name: "connect-1"}, {Name: serverName}, {Name: "hairpin-2"}}
		must(t, s.runPods(t.Context(), []*probe{p}, hasRun, "probe clients"))
		server.expectEnd(t, 80*time.Second)
		if p.failure != "" {
			t.Error(p.failure)
		}
	})
}
