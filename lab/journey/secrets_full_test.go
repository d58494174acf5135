//go:build full

package journey

import (
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
)

// leaky would also be scheduled on Windows, so that it appears in every finding, plan and patch.
const leaky = `apiVersion: v1
kind: Secret
metadata: {name: leaky, namespace: kube-system}
stringData: {password: ` + canary + `}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: leaky, namespace: kube-system}
data: {password: ` + canary + `}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: leaky, namespace: kube-system, annotations: {note: ` + canary + `}}
spec:
  selector: {matchLabels: {app: leaky}}
  template:
    metadata: {labels: {app: leaky}, annotations: {note: ` + canary + `}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - name: agent
          image: registry.example.com/leaky:1.0
          args: [--password=` + canary + `]
          env: [{name: PASSWORD, value: ` + canary + `}]
          envFrom: [{secretRef: {name: leaky}}, {configMapRef: {name: leaky}}]
`

func TestNoSecretReachesOutputOrFile(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.kubectl(leaky, "apply -f -")
	w.settle()
	for _, user := range []controlplane.User{controlplane.Reader, controlplane.Verifier, controlplane.Operator} {
		_, err := w.Kubectl(t.Context(), "", "-n", "kube-system", "get", "secret", "leaky", "--kubeconfig="+w.Kubeconfig(user))
		equal(w, string(user)+" is refused the Secret", err != nil && strings.Contains(err.Error(), "Forbidden"), true)
	}

	// Each run checks its own output.
	w.dormer(1, "check -o json").says("leaky")
	w.dormer(0, "plan --full --out change.plan").says("leaky")
	w.dormer(0, "export manifests")
	w.dormer(0, applyAll+" -o json")
	w.dormer(0, "export join-script --no-token")
	w.dormer(0, "bundle --out bundle.json.gz")
	w.dormer(0, "check --hosts --fail-on never -o json")
	w.dormer(2, "plan --token "+canary).failsWith("")
	w.dormer(2, "plan --proxy http://user:"+canary+"@127.0.0.1:1").failsWith("")
	w.dormer(0, "remove --all --restore --allow-outage --dry-run").says("leaky")
	w.write("ledger.json", w.kubectl("", "-n kube-system get configmap dormer-ledger -o json"))

	files := 0
	w.must(filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		content := string(try(os.ReadFile(path)).ok(w))
		if strings.HasSuffix(path, ".gz") {
			content = string(try(io.ReadAll(try(gzip.NewReader(strings.NewReader(content))).ok(w))).ok(w))
		}
		for _, secret := range w.secrets() {
			if strings.Contains(content, secret) || bootstrapToken.MatchString(content) {
				t.Errorf("%s holds %s, or a join token", path, secret)
			}
		}
		return nil
	}))
	equal(w, "many files were searched", files > 10, true)
}
