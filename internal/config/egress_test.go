package config

import (
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/client-go/util/cert"

	"dormer.dev/dormer/internal/windows"
)

func TestInvalidMirrorAndProxySettings(t *testing.T) {
	for text, want := range map[string]string{
		"mirror: {registry: 'https://a.example'}":                 "without https://",
		"mirror: {registry: dormer}":                              "a registry's host",
		"mirror: {registry: 'me:hunter2@a.example'}":              "a user or a password",
		"mirror: {downloads: 'https://me:hunter2@a.example'}":     "a user, a password",
		"mirror: {downloads: 'me:hunter2@a.example'}":             "a user, a password",
		"proxy: {url: 'http://me:hunter2@a.example:80'}":          "a user, a password",
		"proxy: {url: 'a.example:3128'}":                          "use a URL with a port",
		"proxy: {url: 'http://a.example:80/proxy.pac'}":           "use a URL with a port",
		"proxy: {except: [a]}":                                    "proxy.url: is missing",
		"proxy: {url: 'http://a:1', except: ['a.example,b.org']}": "one name, domain, address or CIDR in each item",
		"extraCAs: [nowhere.pem]":                                 "6: extraCAs[0]: open nowhere.pem",
		"extraCAs: [egress.go]":                                   "egress.go contains no certificate",
		"    prePull: ['-k']":                                     "6: pools[0].prePull[0]",
		"    prePull: [a, 'docker.io/library/a:latest']":          "prePull[1]: repeats line 6",
		"'-': a": "unknown field",
	} {
		if _, err := Parse("dormer.yaml", []byte(smallest+text)); err == nil ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestNamesInTheMirror(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for source, want := range map[string]string{
		"registry.k8s.io/pause:3.10.2": "corp.example:5000/w/pause:3.10.2",
		"iis":                          "corp.example:5000/w/library/iis:latest",
		"team/app:1" + digest:          "corp.example:5000/w/team/app" + digest,
		"other:5000/app":               "corp.example:5000/w/app:latest",
		"corp.example:5000/own/app":    "corp.example:5000/own/app",
	} {
		if got := (Mirror{Registry: "corp.example:5000/w"}).Image(source); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
	c := parse(t, smallest+"mirror: {registry: corp.example/w/, downloads: 'https://files.example/w/'}\n"+
		"downloads: {flannel-cni: {url: 'https://own.example/{version}/f'}}")
	saved, _ := json.Marshal(c)
	again, err := Parse("a plan", saved)
	if err != nil || again.Images != c.Images || c.Images.Pause != "corp.example/w/pause:3.10.2" ||
		c.SourceOf(c.Images.Pause) != windows.PauseImage {
		t.Errorf("%v: %+v", err, c.Images)
	}
	downloads := c.Override(windows.FlannelDownloads())
	if downloads[0].URL != "https://files.example/w/github.com/flannel-io/flannel/releases/download/"+windows.FlannelVersion+"/flanneld.exe" ||
		downloads[1].URL != "https://own.example/"+windows.FlannelCNIVersion+"/f" {
		t.Errorf("%+v", downloads)
	}
}

func TestTheEgressDigestDependsOnlyOnTheFile(t *testing.T) {
	egress := func(text string, own ...string) Egress {
		c := parse(t, smallest+text)
		return c.EgressOf(c.Pools[0], own...)
	}
	if got := egress("mirror: {folder: here, downloads: 'http://a'}", "10.0.0.0/8"); got.Digest != "" || got.NoProxy != "" {
		t.Errorf("settings that reach no node give %+v", got)
	}
	first := egress("    prePull: [a, b]\nproxy: {url: 'http://p:1', except: ['*.corp', x]}", "10.96.0.0/12", "", "x")
	if first.NoProxy != "localhost,127.0.0.1,.svc,.cluster.local,169.254.0.0/16,10.96.0.0/12,x,.corp" {
		t.Error(first.NoProxy)
	}
	// Another digest would replace the nodes of everyone who has these settings.
	reordered := egress("    prePull: [b, a]\nproxy: {url: 'http://p:1', except: [x, '*.corp']}")
	if first.Digest != "5139db3113da5c4b" || reordered.Digest != first.Digest {
		t.Error(first.Digest, reordered.Digest)
	}
}

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	both, key, err := cert.GenerateSelfSignedCertKey("corp.example", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	text := string(both)
	first, _ := pem.Decode(both)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	dir := t.TempDir()
	load := func(content string) ([]CACertificate, error) {
		if err := os.WriteFile(filepath.Join(dir, "ca"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := ParseFile(filepath.Join(dir, "dormer.yaml"), []byte(smallest+"extraCAs: [ca, ca]"))
		if err != nil {
			return nil, err
		}
		saved, _ := json.Marshal(c)
		c, err = Parse("a plan", saved)
		if err != nil {
			return nil, err
		}
		return c.EgressOf(Pool{}).Authorities, nil
	}
	for content, count := range map[string]int{
		text: 2, wide: 2, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"): 2,
		"subject=corp\n" + strings.ReplaceAll(text, "\n", " \n    "): 2, string(first.Bytes): 1,
	} {
		if got, err := load(content); err != nil || len(got) != count || !slices.Equal(got[0].DER, first.Bytes) {
			t.Errorf("%.40q: %d, %v", content, len(got), err)
		}
	}
	for content, want := range map[string]string{text + string(key): "private key", text[:len(text)-60]: "truncated", "": "no certificate"} {
		if _, err := load(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
