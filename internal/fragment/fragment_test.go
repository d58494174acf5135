package fragment

import (
	"slices"
	"strings"
	"testing"
)

func isKnown(name string) bool {
	return slices.Contains([]string{"shop/web:1", "data", "win", "os", "windows", "/var/run/docker.sock"}, name)
}

func TestMessageKeepsTheStageTheObjectAndTheCode(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"hunter2", "<withheld>"},
		{
			`Failed to pull image "shop/web:1": https://me:hunter2@proxy: i/o timeout`, `Failed to pull image "shop/web:1": <withheld>: i/o timeout`,
		},
		{`Failed to pull image "hunter2": not found`, `Failed to pull image "<withheld>": not found`},
		{`MountVolume.SetUp failed for volume "data" : -o pass=hunter2`, `MountVolume.SetUp failed for volume "data" <withheld>`},
		{`pod rejected: RuntimeClass "win" not found`, `pod rejected: RuntimeClass "win" not found`},
		{`RuntimeClass "hunter2" not found`, `RuntimeClass "<withheld>" not found`},
		{`had untolerated taint {os: windows}, {os: hunter2}`, `had untolerated taint {os: windows}, {os: <withheld>}`},
		{`stat /var/run/docker.sock, /run/hunter2`, `<withheld> /var/run/docker.sock, <withheld>`},
		{`failed calling webhook "hunter2.gmsa.hunter2"`, `failed calling webhook "<withheld>gmsa<withheld>"`},
		{`driver name smb.csi.k8s.io not found in the list`, `driver name smb.csi.k8s.io not found in the list`},
		{`hnsCall failed in Win32: Oh dear. (0x490)`, `hnsCall failed in Win32: <withheld>. (0x490)`},
		{`a 0x80070005 b 0xC0000135 c -1073741515 d`, `<withheld> 0x80070005 <withheld> 0xC0000135 <withheld> -1073741515 <withheld>`},
		{`exit status 3221225781, System error 1326`, `exit status 3221225781, System error 1326`},
		{`key=0x1a2b3c4d pin=1326 0xc0000135aa`, `<withheld>`},
		{`exit code 4111111111111111`, `<withheld>`},
		{`dial tcp 10.96.0.1:443: dial tcp hunter2:443`, `dial tcp 10.96.0.1:443: <withheld>`},
	} {
		if got := Message(c[0], isKnown); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestEachPhraseIsKeptWithoutTheTextAroundIt(t *testing.T) {
	const secret = "Zq7"
	for _, f := range messages {
		for _, phrase := range f.phrases {
			if got, want := Message(secret+phrase+secret, isKnown), Withheld+phrase+Withheld; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if got := Message(phrase[:2]+secret+phrase[2:], isKnown); strings.Contains(got, secret) {
				t.Errorf("%s keeps what is inside it", got)
			}
		}
	}
}

func TestNamingMatchesOnlyThatName(t *testing.T) {
	const text = `RuntimeClass "a" not found; RuntimeClass "b" not found`
	for name, want := range map[string]bool{"a": true, "b": true, "c": false, "": false} {
		if got := MissingRuntimeClass.Naming(name).In(text); got != want {
			t.Errorf("%q: got %t", name, got)
		}
	}
}

func TestSettingKeepsKnownWordsAndAddresses(t *testing.T) {
	for value, want := range map[string]string{
		"True": "True", "10.0.0.0/16": "10.0.0.0/16", "fd00::a": "fd00::a", "fe80::a%hunter2": Withheld, "hunter2": Withheld, "truest": Withheld,
		"IPv6DualStack=true,Other=hunter2": "IPv6DualStack=true,<withheld>=<withheld>",
	} {
		if got := Setting(value); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}
