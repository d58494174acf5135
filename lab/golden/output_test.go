package golden

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestNoOutputOverwritesAnInput(t *testing.T) {
	const patches = "-- dormer.yaml --\nssh: {identityFile: key, knownHostsFile: known, configFile: ssh-config}\n"
	u := userOf(t, "recorded/flannel-applied", patches)
	// An empty file cannot be recognised by its content.
	files := map[string]string{
		"key": "", "known": "", "ssh-config": "IdentityFile ~/second-key\n", "second-key": "", "ca.crt": "", "app.yaml": "kind: Pod\n",
	}
	files["dormer.yaml"] = u.read("dormer.yaml")
	// Each command must fail before it connects to this cluster.
	files["kubeconfig"] = "current-context: gone\nclusters: [{name: other, cluster: {certificate-authority: ca.crt}}]\n"
	for name, text := range files {
		u.write(name, text)
	}
	for name, want := range map[string]string{
		"dormer.yaml": "is the configuration", "kubeconfig": "is a kubeconfig", "ca.crt": "is a credential for a cluster", "app.yaml": " exists",
		"key": "SSH needs", "known": "SSH needs", "ssh-config": "SSH needs", "second-key": "SSH needs",
	} {
		u.must(os.Link(name, name+".ps1"))
		for _, line := range []string{"plan --out ", "remove --all --out ", "bundle --out "} {
			u.isRefused(line+name, want)
			u.isRefused(line+"./"+name+".ps1", want)
		}
		u.isRefused("export join-script --out "+name+".ps1", want)
		u.isRefused("export manifests --out "+name, "new or empty folder")
		u.isRefused("export terraform --out "+name, "new or empty folder")
		if files[name] != "" {
			u.isRefused("export diagnose-script --out "+name+".ps1", "name another file")
		}
	}
	u.isRefused("init --force -f kubeconfig", "is a kubeconfig")
	u.isRefused("init --force -f key.ps1 --ssh-key key", "SSH needs")
	u.isRefused("init --force -f app.yaml.ps1 --from app.yaml", "is the ClusterConfig to convert")
	u.isRefused("export manifests --out missing/..", "is not empty")
	u.isRefused("export manifests --out=", "--out is empty")
	u.isRefused("plan --out missing/change.plan", "cannot write missing/change.plan")
	for name, text := range files {
		if u.read(name) != text {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestAnEarlierOutputIsReplacedAndKeepsItsMode(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	for file, line := range map[string]string{
		"change.plan": planLine + " --out ", "removal.plan": removeLine + " --all --out ", "other.yaml": "init --force -f ",
		"join.ps1": "export join-script --no-token --out ", "diagnose.ps1": "export diagnose-script --out ",
	} {
		u.runs(line + file)
		u.write(file, u.read(file)+"earlier")
		u.must(os.Chmod(file, 0o600))
		u.runs(line + file)
		info, err := os.Stat(file)
		u.must(err)
		if strings.HasSuffix(u.read(file), "earlier") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s was not replaced, or has the mode %v", file, info.Mode())
		}
	}
	u.isRefused("export diagnose-script --out join.ps1", "is not dormer's diagnose script")
}

func TestAnExportOfManifestsIsRefreshed(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	const policy = "dormer-manifests/validatingadmissionpolicy_dormer-follows-onto-windows.yaml"
	configuration := u.read("dormer.yaml")
	u.write("dormer.yaml", configuration+"admissionWarning: true\n")
	u.runs("export manifests")
	u.finds(u.read(policy), "kind: ValidatingAdmissionPolicy")
	u.write("dormer.yaml", configuration)
	u.finds(u.runs("export manifests").stdout, "Deleted validatingadmissionpolicy_")
	if _, err := os.Stat(policy); err == nil || strings.Contains(u.read("dormer-manifests/kustomization.yaml"), "admissionpolicy") {
		t.Error("the export still has the policy")
	}
	u.write("dormer.yaml", "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\nowner: team-b\npools: [{name: team-b, windows: 2022}]\n")
	u.isRefused("export manifests", "contains the export for the owner default in the cluster ", "is for the owner team-b")
}
