package azure

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
)

func TestWhichClassesWouldLoseTheirTaints(t *testing.T) {
	patch := func(class, path string) string {
		return "patches: [{definitions: [{selector: {matchResources: {machineDeploymentClass: {names: ['" + class + "']}}}, " +
			"jsonPatches: [{path: " + path + "}]}]}]"
	}
	const restart = `join: {postKubeadmCommands: ['powershell C:\k\RestartKubelet.ps1']}`
	for _, test := range []struct {
		class              string
		untainted, refused bool
	}{
		{class: "join: {postKubeadmCommands: [nssm set kubelet start SERVICE_AUTO_START]}", refused: true},
		{class: "vm: {image: {computeGallery: {gallery: " + referenceGallery + "}}}", refused: true},
		{class: "vm: {image: {computeGallery: {gallery: own}}}"},
		{class: "vm: {image: {marketplace: {offer: capi-windows}}}"},
		{class: "join: {preKubeadmCommands: ['sc.exe config kubelet binPath= x']}"},
		{class: "join: {preKubeadmCommands: ['powershell C:/Set.ps1'], files: [{path: 'c:\\set.ps1', content: Get-CimInstance Win32_Service}]}"},
		{class: "join: {preKubeadmCommands: ['powershell C:/set.ps1'], files: [{path: 'C:/set.ps1', contentFrom: {}}]}"},
		{class: "join: {files: [{path: 'C:/unused.ps1', content: Get-CimInstance Win32_Service}]}", refused: true},
		{class: restart, refused: true},
		{class: restart, untainted: true},
		{class: patch("win*", "/spec/template/spec/image")},
		{class: patch("windows", "/spec/template/spec/preKubeadmCommands/-")},
		{class: patch("windows", "/spec/template/spec/image/computeGallery/version"), refused: true},
		{class: patch("linux", "/spec/template/spec/image"), refused: true},
		{class: "patches: [{external: {}}]"},
	} {
		class := decode[struct {
			VM      vmSpec
			Join    liveBootstrap
			Patches []classPatch
		}](t, fromYAML(t, cluster.Kind{}, test.class)).Is
		d := topologyDeployment{Cluster: testCluster(), pool: config.Pool{Name: "win", Taints: []string{"os=windows:NoSchedule"}}}
		d.class = workerClass{name: "windows", service: serviceOf(class.VM, class.Join, patchedPaths(class.Patches, "windows"))}
		if test.untainted {
			d.pool.Taints = nil
		}
		p := plan.New()
		d.requireKubeletFlags(p)
		if refused := len(p.Blockers) > 0; refused != test.refused {
			t.Errorf("%+v: got %v", test, p.Blockers)
		}
	}
}

func TestWhichNodesOfAClassAreCordoned(t *testing.T) {
	const windows = "os=windows:NoSchedule"
	for name, test := range map[string]struct {
		pool, node []string
		// found is set if the Machine has a nodeRef, and known if it already had one when the plan was made.
		found, known, cordoned, providerID bool
		want                               string
	}{
		"it has no taint":                     {pool: []string{windows}, want: windows},
		"it has no taint, and is found":       {pool: []string{windows}, found: true, providerID: true, want: windows},
		"an earlier run has cordoned it":      {pool: []string{windows}, found: true, known: true, cordoned: true, want: windows},
		"neither it nor the pool has a taint": {want: check.UninitializedTaint},
		"it waits for the cloud provider":     {pool: []string{windows}, node: []string{windows, check.UninitializedTaint + "=true:NoSchedule"}},
		"it is found":                         {pool: []string{windows}, node: []string{windows}, found: true, providerID: true},
		"a user removed the taint":            {pool: []string{windows}, found: true, known: true, providerID: true},
		"another machine has the same name":   {pool: []string{windows}, providerID: true},
	} {
		d := topologyDeployment{Cluster: testCluster(), pool: config.Pool{Taints: test.pool}}
		m := poolMachine{Object: &cluster.Object{Ref: cluster.Ref{Name: "a"}}}
		node := &corev1.Node{Spec: corev1.NodeSpec{Taints: config.Pool{Taints: test.node}.NodeTaints(), Unschedulable: test.cordoned}}
		node.Labels = map[string]string{corev1.LabelOSStable: string(corev1.Windows)}
		if test.found {
			m.Is.Status.NodeRef.Name = "a"
		}
		if test.known {
			d.allMachines = []poolMachine{m}
		}
		if test.providerID {
			node.Spec.ProviderID = "azure:///a"
		}
		if got := strings.Join(d.missingTaints(m, node), ","); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
