package lifecycle

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform/eks/inventory"
)

func TestOnlyAKubeconfigTakesTheClustersEntry(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "# none yet\n": true, "{}": true, "apiVersion: v1\nkind: Config\n": true, `{"clusters": []}`: true,
		"replicas: 3\n": false, "# values\nimage: {tag: v1}\n": false, "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n": false,
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := (Finder{Config: config.Empty(), Kubeconfig: path}).kubeconfig().check(); (err == nil) != want {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheOtherEntriesOfSeveralKubeconfigsStay(t *testing.T) {
	first := filepath.Join(t.TempDir(), "first")
	second := filepath.Join(t.TempDir(), "second")
	const own = "clusters: [{name: other, cluster: {server: 'https://other.test', certificate-authority: ca.crt}}]"
	const stale = "users: [{name: 'arn:shop', user: {token: old}}, {name: me, user: {token: mine}}]"
	t.Setenv("KUBECONFIG", first+string(filepath.ListSeparator)+second)
	k := (Finder{Config: config.Empty()}).kubeconfig()
	shop := inventory.Cluster{ARN: "arn:shop"}
	err := errors.Join(os.WriteFile(first, []byte(own), 0o600), os.Chmod(first, 0o640), os.WriteFile(second, []byte(stale), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if err := k.add(shop); err != nil || !k.contains(shop) {
		t.Fatalf("it was not added: %v", err)
	}
	if err := k.remove(shop); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{first: "certificate-authority: ca.crt", second: "token: mine"} {
		if data, _ := os.ReadFile(path); !strings.Contains(string(data), want) || strings.Contains(string(data), shop.ARN) {
			t.Errorf("%s:\n%s", path, data)
		}
	}
	if info, err := os.Stat(first); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o640 {
		t.Errorf("%v, %v", info, err)
	}
}
