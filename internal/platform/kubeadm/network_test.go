package kubeadm

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/plan"
)

func TestMaxPodsFitsThePodCIDRUnderFlannel(t *testing.T) {
	for _, tc := range []struct {
		linux, windows string
		maxPods        int
		flag           string
	}{
		{linux: "10.244.0.0/24"},
		{linux: "10.244.0.0/24", maxPods: 252, flag: "252"},
		{linux: "10.244.0.0/24", maxPods: 253, flag: "253"},
		{linux: "10.244.0.0/26", flag: "60"},
		{linux: "10.244.0.0/24", windows: "10.244.1.0/26", maxPods: 61, flag: "61"},
		{maxPods: 500, flag: "500"},
	} {
		c, in := testCluster(t, "", corev1.Node{Spec: corev1.NodeSpec{PodCIDR: tc.linux}})
		in.Snapshot.Node("up").Spec.PodCIDR, in.Config.Pools[0].MaxPods = tc.windows, tc.maxPods
		_, flag, _ := strings.Cut(strings.Join(c.kubeletFlags(in.Config.Pools[0]), " "), "--max-pods=")
		if flag != tc.flag {
			t.Errorf("%+v: --max-pods is %q", tc, flag)
		}
	}
}

func TestCalicosFoldersArePrivate(t *testing.T) {
	with, without := host.Settings{Leftovers: new(calico.Provider).Info().Host.Leftovers}, host.Settings{}
	for _, path := range []string{`C:\var\run\calico`, `C:\var\lib\calico`, `C:\var\log\calico`} {
		private := host.Folder{Path: path, Access: host.Private}
		if !slices.Contains(with.State().Folders, private) || slices.Contains(without.State().Folders, private) {
			t.Errorf("%s should be private under Calico alone", path)
		}
	}
}

func TestHostStepsDeclareWhatTheHostFetches(t *testing.T) {
	c, in := testCluster(t, "a")
	in.Config.Mirror.Folder = "mirror"
	hosts := c.hosts(in)
	// The images are the pause image and the base image of the DaemonSets.
	for _, tc := range []struct {
		step          *plan.Step
		files, images int
	}{
		{c.prepareStep(hosts[2]), 8, 2},
		{c.stageStep(in, plan.New(), hosts[0]), 8, 0},
		{settingsStep(hosts[0]), 0, 2},
	} {
		got := tc.step.Artifacts.Distinct()
		isDownloaded := func(file artifact.File) bool { return file.MirrorFolder == "" }
		if len(got.Files) != tc.files || len(got.Images) != tc.images || slices.ContainsFunc(got.Files, isDownloaded) {
			t.Errorf("%s needs %+v, want %d files from the mirror folder and %d images", tc.step.ID, got, tc.files, tc.images)
		}
	}
}
