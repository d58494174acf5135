package journey

import (
	"crypto/sha1"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
)

// The script runs at the host's console here, so that each run costs no apply.
func TestPreparingAHostByScript(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	host := w.Hosts[0]
	runs := func(w *world, action string, succeeds bool) string {
		w.t.Helper()
		w.dormer(0, "export join-script --no-token")
		output, err := w.console(host, "dormer-win.ps1", "-Action "+action)
		if (err == nil) != succeeds {
			w.t.Fatalf("%s ended with %v: %s", action, err, output)
		}
		return output
	}
	downloads := regexp.MustCompile(`downloading [a-z-]+`)

	// The host trusts one of the two authorities already.
	trusted, _ := pem.Decode(w.Internet.PublicCA)
	stored := host.Path(fmt.Sprintf(`C:\Windows\Lab\Cert\LocalMachine\Root\%X`, sha1.Sum(trusted.Bytes)))
	w.must(os.MkdirAll(filepath.Dir(stored), 0o700))
	w.must(os.WriteFile(stored, trusted.Bytes, 0o600))
	w.write("authorities.pem", string(w.Internet.PublicCA)+string(w.Internet.CompanyCA))
	w.configure("hosts: []",
		"extraCAs: [authorities.pem]\nproxy: {url: '"+w.Internet.Proxy()+"'}\nmirror: {registry: "+sim.CompanyRegistry+"}")

	w.part("it installs the programs, the authorities, the proxy and the mirror", func(w *world) {
		runs(w, "Prepare", true)
		equal(w, "trusted authorities", len(host.Roots()), 2)
		equal(w, "containerd's proxy", host.Variable("containerd", "HTTPS_PROXY"), w.Internet.Proxy())
		equal(w, "containerd has a mirror", host.Egress().Mirror != nil, true)
	})
	w.part("it downloads again only what is damaged", func(w *world) {
		w.must(os.WriteFile(host.Path(`C:\k\kubelet.exe`), []byte("damaged"), 0o600))
		equal(w, "downloads", downloads.FindAllString(runs(w, "Prepare", true), -1), []string{"downloading kubelet"})
	})
	w.part("another checksum for the same version does not count as installed", func(w *world) {
		other := strings.Repeat("ab", 32)
		w.edit(regexp.MustCompile(`sha256: \w+`).FindString(w.read("dormer.yaml")), "sha256: "+other)
		if output := runs(w, "Prepare", false); !strings.Contains(output, other) {
			w.t.Fatalf("want a refusal that names the checksum, got: %s", output)
		}
	})
	w.part("leaving removes only what dormer added", func(w *world) {
		runs(w, "Leave", true)
		equal(w, "trusted authorities", host.Roots(), [][]byte{trusted.Bytes})
		equal(w, "files", host.Files(), []string{"Users/Administrator/dormer-win.ps1"})
	})
}
