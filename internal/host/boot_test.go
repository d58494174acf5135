package host

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"dormer.dev/dormer/internal/config"
)

func TestTheBootScriptFitsUserData(t *testing.T) {
	if BootScript(config.Empty().EgressOf(config.Pool{})) != "" {
		t.Error("a file without the settings gives a script, which would replace its nodes")
	}
	script := BootScript(config.Empty().EgressOf(config.Pool{PrePull: []string{"a", "b"}}))
	if mark := regexp.MustCompile(`(?i)\{[{%#]|</?(powershell|script|persist)`).FindString(script); mark != "" || len(script) > 6<<10 {
		t.Errorf("%d bytes, with %q", len(script), mark)
	}
	if found := powerShell(t, compatibility, tempScript(t, script)); found != "" {
		t.Error(found)
	}
}

func TestOnlyECRGetsTheNodesLogin(t *testing.T) {
	const stubs = `
function Get-ECRLoginCommand([Parameter(Mandatory)]$Region) { @{ Password = "for-$Region" } }
function Invoke-Ctr([string[]]$Arguments) { if ($Arguments[0] -eq 'pull') { Write-Host "$Arguments" } }
foreach ($image in $args) { Save-Image @{ from = $image; as = $image } @{ proxy = '' } }
`
	shared, err := scriptParts.ReadFile("script/2-egress.ps1")
	if err != nil {
		t.Fatal(err)
	}
	logins := map[string]string{
		"111122223333.dkr.ecr.eu-west-1.amazonaws.com/shop:1":             "--user AWS:for-eu-west-1 ",
		"111122223333.dkr.ecr.cn-north-1.amazonaws.com.cn/shop:1":         "--user AWS:for-cn-north-1 ",
		"111122223333.dkr.ecr.eu-west-1.amazonaws.com.example.com/shop:1": "",
		"example.com/111122223333.dkr.ecr.eu-west-1.amazonaws.com/shop:1": "",
	}
	output := powerShell(t, tempScript(t, string(shared)+stubs), slices.Collect(maps.Keys(logins))...)
	for image, login := range logins {
		if want := "\npull " + login + image + "\n"; !strings.Contains(output, want) {
			t.Errorf("%q is missing from:\n%s", want, output)
		}
	}
}

func TestTheMirrorIsAddedToTheImagesContainerdConfig(t *testing.T) {
	const own, older, newer = "C:/Program Files/containerd/certs.d", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images"
	cases := [][3]string{
		{"version = 3\r\n[plugins]\r\n  [plugins.'" + newer + "'.registry.headers]\r\n    a = ['b']\r\n", newer, own},
		{"version = 2\n[plugins.\"" + older + "\"]\nsandbox_image = 'a'", older, own},
		{
			"version = 2\n  [plugins.\"" + older + "\".registry]\r\n    config_path = \"\"\r\n  [plugins.\"" +
				older + "\".registry.mirrors]\r\n", older, own,
		},
		{"version = 3\n[plugins.'" + newer + "'.registry]\n[plugins.transfer]\nconfig_path = 'other'", newer, own},
		{"version = 2\n[plugins.\"" + older + "\".registry]\nconfig_path = \"D:\\\\certs\"", older, `D:\certs`},
	}
	function, _, _ := strings.Cut(boot, "\nSet-Authorities")
	var homes []string
	for _, c := range cases {
		homes = append(homes, t.TempDir())
		if err := os.WriteFile(filepath.Join(homes[len(homes)-1], "config.toml"), []byte(c[0]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	code := function + "function Stop-Service {}\nforeach ($ContainerdHome in $args) { $null = Get-MirrorFolder; Get-MirrorFolder }"
	folders := strings.Split(powerShell(t, tempScript(t, code), homes...), "\n")
	for i, c := range cases {
		var settings struct {
			Plugins map[string]struct {
				Registry struct {
					Path string `toml:"config_path"`
				}
			}
		}
		if _, err := toml.DecodeFile(filepath.Join(homes[i], "config.toml"), &settings); err != nil ||
			folders[i] != c[2] || settings.Plugins[c[1]].Registry.Path != c[2] {
			t.Errorf("%q gives %s, %+v, %v", c[0], folders[i], settings, err)
		}
	}
}
