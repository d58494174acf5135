package config

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dormer.dev/dormer/internal/windows"
)

// platforms is what the list of providers gives Parse. A test of that list compares it with the schema.
var platforms = []string{"kubeadm", "eks", "azure"}

const (
	head     = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"
	smallest = head + "pools:\n  - name: win\n    windows: 2022\n"
)

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("dormer.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestErrorsNameFileLineFieldAndAllowedValues(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "1: the file is empty",
		"- a\n":                        "1: must be a mapping of",
		head:                           "1: pools: is missing",
		head + "pools: [\n":            "3: not valid YAML",
		smallest + "ssh:\n\tuser: a\n": "indent with spaces, not tabs",
		strings.Replace(smallest, "kind: ", "kind:\u00a0", 1): "no-break space",
		"```yaml\n" + smallest + "```\n":                      "Markdown fence",
		smallest + "---\n" + smallest:                         "7: a second YAML document",
		"apiVersion: v1\nkind: Pod\nspec: {}":                 `2: kind: "Pod" is not allowed; use WindowsNodes`,
		"apiVersion: dormer.dev/v9":                           `1: apiVersion: "dormer.dev/v9" is not allowed; this dormer reads ` + APIVersion,
		strings.Replace(smallest, "2022", "2016", 1):          `5: pools[0].windows: "2016" is not allowed; use 2019, 2022 or 2025`,
		strings.Replace(smallest, "2022", "ltsc2022", 1):      `5: pools[0].windows: "ltsc2022" is not allowed; use 2019, 2022 or 2025`,
		strings.Replace(smallest, "win\n", "Win_1\n", 1):      `4: pools[0].name: "Win_1" is not allowed; use up to 63 lower-case`,
		smallest + "platform: gke\n":                          `6: platform: "gke" is not allowed; use kubeadm, eks or azure`,
		smallest + "    host: a\n": "6: pools[0].host: " +
			"unknown field; allowed here: name, windows, taints, labels, allowReboot, hosts",
		smallest + "    windows: 2019\n":                          "6: pools[0].windows: is already set on line 5",
		smallest + "    allowReboot: maybe\n":                     `6: pools[0].allowReboot: "maybe" is not allowed; use true or false`,
		smallest + "    hosts: a\n":                               "6: pools[0].hosts: must be a list",
		smallest + "    hosts:\n      - a\n      - A:22\n":        "8: pools[0].hosts[1].address: repeats line 7",
		smallest + "    hosts: [admin@a]\n":                       "the user goes in ssh.user",
		smallest + "    hosts: ['-oProxyCommand=x']\n":            "6: pools[0].hosts[0].address",
		smallest + "    hosts: [{address: a, nodeIP: '::1'}]\n":   "use one IPv4 address",
		smallest + "    hosts: [{address: a, nodeName: a b}]\n":   "6: pools[0].hosts[0].nodeName",
		smallest + "    taints: [os=windows]\n":                   "6: pools[0].taints[0]: \"os=windows\" is not allowed; use key=value:Effect",
		smallest + "    taints: [{key: os}]\n":                    "must be a string such as os=windows:NoSchedule",
		smallest + "    labels: {a: 'b --evil'}\n":                "6: pools[0].labels.a",
		smallest + "    labels: {node-role.kubernetes.io/w: }":    "the kubelet may not set this label",
		smallest + "  - {name: win, windows: 2019}\n":             "6: pools[1].name: repeats line 4",
		smallest + "ssh: {port: 70000}\n":                         "use 1 to 65535",
		smallest + "ssh: {user: “admin”}\n":                       "curly quote",
		smallest + "images: {pause: \"a'b\"}\n":                   "6: images.pause",
		smallest + "downloads: {docker: {}}\n":                    "use one of containerd, kubelet",
		smallest + "downloads: {kubelet: {sha256: abc}}\n":        "use 64 hexadecimal digits",
		smallest + "downloads: {kubelet: {url: 'ftp://a/b'}}\n":   "use an http:// or https:// URL",
		smallest + "kubeadm: {cloudProvider: aws}\n":              "use external or none",
		smallest + "verify: {skip: [placement]}\n":                "use windows-to-api-server, windows-to-api-service,",
		smallest + "    skipHostChecks: [disk]\n":                 "use patch-level, memory, clock",
		smallest + "    hosts: [{address: a, providerID: i-1}]\n": "use the same format as the Linux",
		smallest + "kubeadm: {apiEndpoint: 'https://a'}\n":        "use host:port",
	} {
		_, err := Parse("dormer.yaml", []byte(text), platforms...)
		if err == nil || !strings.HasPrefix(err.Error(), "dormer.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestACredentialInAURLIsNotEchoed(t *testing.T) {
	_, err := Parse("f", []byte(smallest+"downloads: {kubelet: {url: 'https://me:hunter2@a/b'}}\n"))
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
}

func TestEquivalentYAMLGivesTheSameConfiguration(t *testing.T) {
	want := parse(t, smallest)
	for _, text := range []string{
		"---\n" + smallest + "---\n",
		strings.Replace(smallest, "2022", `"2022"`, 1), head + "pools: [{<<: {name: win}, windows: 2022}]", smallest + "    hosts:\nssh:\n",
	} {
		if diff := cmp.Diff(want, parse(t, text)); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestTaintsDefaultUnlessListed(t *testing.T) {
	for text, want := range map[string][]string{"": {DefaultTaint}, "    taints: []\n": {}, "    taints: ['a:NoExecute']\n": {"a:NoExecute"}} {
		c := parse(t, smallest+text)
		// A saved plan contains the configuration as JSON.
		saved, err := json.Marshal(c)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, c.Pools[0].Taints) + cmp.Diff(c, parse(t, string(saved))); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestAMirrorKeepsThePinnedChecksum(t *testing.T) {
	pinned := windows.FlannelDownloads()
	got := parse(t, smallest+"downloads: {flanneld: {url: 'https://mirror.example.com/f.exe'}}\n").Override(pinned)
	if got[0].URL != "https://mirror.example.com/f.exe" || got[0].SHA256 != pinned[0].SHA256 || got[1].URL != pinned[1].URL {
		t.Fatalf("%+v", got)
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	dir := t.TempDir()
	c, err := ParseFile(filepath.Join(dir, "f"), []byte(smallest+"    hosts: [a]\nssh: {identityFile: keys/a, configFile: none}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(SSH{IdentityFile: filepath.Join(dir, "keys", "a"), ConfigFile: "none"}, c.Pools[0].Hosts[0].SSH); diff != "" {
		t.Fatal(diff)
	}
}
