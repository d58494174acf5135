package verify

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
)

func nodeWith(name, kubelet, build string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "windows", corev1.LabelWindowsBuild: build}},
		Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubelet}},
	}
}

func TestEachNodeGetsItsProbe(t *testing.T) {
	const eks, plain, cached, stock = "v1.34.1-eks-113cf36", "v1.34.3", "mcr.microsoft.com/windows/servercore:ltsc", windows.ProbeImage
	named := config.Verify{ServerCoreImages: map[string]string{"2019": "own/core:1809"}}
	for _, c := range []struct {
		kubelet, build string
		choice         config.Verify
		agnhost, want  string
	}{
		{eks, "10.0.17763", config.Verify{}, stock, "powershell " + cached + "2019"},
		{eks, "10.0.26100", config.Verify{Probe: config.AutoProbe}, stock, "powershell " + cached + "2025"},
		{eks, "10.0.17763", named, stock, "powershell own/core:1809"},
		{eks, "10.0.20348", named, stock, "powershell " + cached + "2022"},
		{eks, "10.0.20348", config.Verify{Probe: config.AgnhostProbe}, stock, "agnhost " + stock},
		{eks, "10.0.20348", config.Verify{}, "own/agnhost:1", "agnhost own/agnhost:1"},
		{eks, "10.0.99999", config.Verify{}, stock, "agnhost " + stock},
		{plain, "10.0.20348", config.Verify{}, stock, "agnhost " + stock},
		{plain, "10.0.17763", named, stock, "powershell own/core:1809"},
		{plain, "10.0.20348", config.Verify{Probe: config.PowerShellProbe}, "own/agnhost:1", "powershell " + cached + "2022"},
	} {
		setup, err := setUp(nodeWith("win", c.kubelet, c.build), c.choice, c.agnhost)
		if got := fmt.Sprint(setup.Probe, " ", setup.Image); got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
	if _, err := setUp(nodeWith("win", eks, "10.0.99999"), config.Verify{Probe: config.PowerShellProbe}, stock); err == nil {
		t.Error("an image was made up for an unknown build")
	}
}

func TestARoundHasOnePodForEachNode(t *testing.T) {
	busy, quiet := nodeWith("busy", "", ""), nodeWith("quiet", "", "")
	attempts := []attempt{{from: quiet}}
	for range requestsPerPod + 3 {
		attempts = append(attempts, attempt{from: busy})
	}
	round, later := nextRound(attempts)
	if len(round) != 2 || len(round[0]) != 1 || len(round[1]) != requestsPerPod || len(later) != 3 {
		t.Errorf("%d pods, and %d attempts left", len(round), len(later))
	}
}

func TestOnlyGapsMakeAResultPartial(t *testing.T) {
	pass, gap := &Cell{Outcome: Pass}, &Cell{Outcome: NotTried, NeedsLinuxImage: true}
	for i, c := range []struct {
		cells []*Cell
		want  bool
	}{
		{[]*Cell{pass, gap}, true},
		{[]*Cell{{Outcome: Unsupported}, {Outcome: NotTried, Blocked: true}}, true},
		{[]*Cell{pass}, false},
		{[]*Cell{gap, {Outcome: Fail}}, false},
		{[]*Cell{gap, {Outcome: NotTried}}, false},
	} {
		if got := (&Result{Cells: c.cells}).IsPartial(); got != c.want {
			t.Errorf("case %d: %t", i, got)
		}
	}
}

func TestWithoutLinuxDNSDependsOnTheWindowsService(t *testing.T) {
	result := &Result{Setups: []Setup{{Node: "win", onEKS: true}}}
	result.add("win", WindowsChecks)
	for _, check := range []Check{DNSShortName, DNSFullName, WindowsToWindowsService} {
		result.Cell("win", check).Outcome = Fail
	}
	result.explain(nil)
	if !strings.Contains(result.Cell("win", DNSShortName).Cause.Fix, "EC2_WINDOWS") {
		t.Error(result.Cell("win", DNSShortName).Cause)
	}
}
