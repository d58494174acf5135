//go:build full

package journey

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

func TestJoinByScript(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1, NoAnonymous: true})
	host := w.Hosts[0]
	host.Change(func(s *winhost.State) { s.Containers = "Available" })
	w.configure("hosts: []", "")
	console := func(line string) (string, error) {
		script := w.read("dormer-win.ps1")
		equal(w, "the script holds a token", bootstrapToken.MatchString(script), false)
		w.must(os.WriteFile(filepath.Join(host.Path(`C:\Users\Administrator`), "dormer-win.ps1"), []byte(script), 0o600))
		var output sim.Log
		err := host.Run(t.Context(), line, &output)
		return output.String(), err
	}
	succeeds := func(line, phrase string) {
		t.Helper()
		if output, err := console(line); err != nil || !strings.Contains(output, phrase) {
			t.Fatalf("want %q, got %v: %s", phrase, err, output)
		}
	}
	w.writesNothing(func() { w.dormer(2, "export join-script").failsWith("not ready for Windows", "flannel/vni") })
	w.dormer(0, applyAll).says("Pool win has no hosts", "dormer export join-script --pool win")
	line := strings.TrimSpace(w.dormer(0, "export join-script").stdout.String())

	// The exit status 3010 is 194 in the eight bits that Linux keeps.
	if output, err := console(line); fmt.Sprint(err) != "exit status 194" ||
		!strings.Contains(output, "must restart") || host.State().Reboots > 0 {
		t.Fatalf("want a request to restart, got %v: %s", err, output)
	}
	host.Reboot()
	w.kubectl("", "-n kube-system delete secrets -l app.kubernetes.io/managed-by=dormer")
	if output, err := console(line); err == nil || !strings.Contains(output,
		"The join token has expired") || bootstrapToken.MatchString(output) {
		t.Fatalf("want a message that the token has expired, without the token, got %v: %s", err, output)
	}
	line = strings.TrimSpace(w.dormer(0, "export join-script").stdout.String())
	succeeds(line, "joining as win-1")
	succeeds(line, "has joined already")
	w.awaitWindowsNodes(1)
	w.dormer(0, "verify").says("All 21 checks pass")
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })

	for _, listed := range []string{"win-1", "{address: win-1, nodeName: another}"} {
		w.configure("hosts: ["+listed+"]", "")
		w.dormer(2, "plan").failsWith("has joined already", "Set nodeName to win-1")
	}
	w.configure("hosts: []", "")

	w.kubectl("", "delete node win-1")
	w.kubectl("", "delete pods -A --force --field-selector spec.nodeName=win-1")
	succeeds(line+" -Reregister", "removing the network flannel.4096")
	w.awaitWindowsNodes(1)
	w.dormer(0, "verify").says("All 21 checks pass")

	// Without an ssh block, nothing says how to log in.
	w.write("dormer.yaml", strings.Replace(w.read("dormer.yaml"), w.SSHSettings(), "", 1))
	w.dormer(2, "remove --all --yes").failsWith("host win-1 could not be reset", "-Action Leave -NodeName win-1")
	w.writesNothing(func() { line = w.dormer(0, "export join-script --no-token").stdout.String() })
	succeeds(strings.Replace(line, "Check", "Leave -NodeName win-1", 1), "Leave is done")
	equal(w, "files", host.Files(), []string{"Users/Administrator/dormer-win.ps1"})
	w.dormer(0, "remove --host win-1 --forget --yes")
	w.dormer(0, "remove --all --yes")
	equal(w, "dormer's tokens", w.kubectl("", "get secrets -n kube-system -o name -l app.kubernetes.io/managed-by=dormer"), "")
}

func TestWaysToLogIn(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	jump, target := w.Hosts[0], w.Hosts[1]
	configure := func(host, settings string) {
		w.write("dormer.yaml", fmt.Sprintf("apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"+
			"pools: [{name: win, windows: 2022, hosts: [{address: '%s', %s}]}]\nssh: {user: %s, %s}\n",
			target.Address, host, winhost.User(), settings))
	}
	known, key := "knownHostsFile: "+w.Path("known_hosts"), "identityFile: "+w.Path("id_ed25519")

	w.part("no key", func(w *world) {
		configure("", known)
		w.dormer(2, "plan").failsWith("accepts no key", "administrators_authorized_keys")
	})
	w.part("a key file and a pinned host key", func(w *world) {
		text, err := os.ReadFile(target.HostKeyFile() + ".pub")
		w.must(err)
		public, _, _, _, err := ssh.ParseAuthorizedKey(text)
		w.must(err)
		configure("hostKey: '"+ssh.FingerprintSHA256(public)+"'", key)
		w.dormer(0, "plan")
		configure("hostKey: 'SHA256:"+strings.Repeat("A", 43)+"'", key)
		w.dormer(2, "plan").failsWith("has changed")
	})
	w.part("an agent", func(w *world) {
		socket := w.Path("agent")
		agent := tools.Command(w.t.Context(), w.home, tools.Path(tools.Common, "bin/ssh-agent"), "-D", "-a", socket)
		w.must(agent.Start())
		w.t.Cleanup(func() { _ = agent.Wait() })
		w.env = []string{"SSH_AUTH_SOCK=" + socket}
		w.eventually(func() string {
			add := tools.Command(w.t.Context(), w.home, tools.Path(tools.Common, "bin/ssh-add"), w.Path("id_ed25519"))
			add.Env = append(add.Env, w.env...)
			if _, err := tools.Output(add); err != nil {
				return err.Error()
			}
			return ""
		})
		configure("", known)
		w.dormer(0, "plan")
	})
	w.part("a jump host", func(w *world) {
		configure("", fmt.Sprintf("%s, %s, jumpHost: '%s@%s'", known, key, winhost.User(), jump.Address))
		w.dormer(0, "plan")
		jump.Change(func(s *winhost.State) { s.Offline = true })
		w.dormer(2, "plan").failsWith("jump host: cannot reach " + jump.Address)
	})
}

func TestAHostWaitsForAnUnavailableAPIServer(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	// No other test uses this address, so the port stays free.
	listener, err := net.Listen("tcp", "127.0.3.77:0")
	w.must(err)
	endpoint := listener.Addr().String()
	w.must(listener.Close())
	w.configure("hosts: []", "kubeadm: {apiEndpoint: '"+endpoint+"'}")
	w.dormer(0, "export join-script --no-token")
	w.Hosts[0].Change(func(s *winhost.State) { s.ClockStopped = true })
	script := w.beginAtConsole(w.Hosts[0], "dormer-win.ps1", "-Action Prepare", "waiting for the API server")
	listener, err = net.Listen("tcp", endpoint)
	w.must(err)
	defer listener.Close()
	if output, err := script.wait(); err != nil || !strings.Contains(output, "Prepare is done") {
		t.Fatalf("got %v: %s", err, output)
	}
}

const budgetedApplication = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      runtimeClassName: windows-2022
      nodeSelector: {kubernetes.io/hostname: win-1}
      containers: [{name: shop, image: "registry.example.com/windows/shop:ltsc2022"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  runtimeClassName: windows-2022
  nodeSelector: {kubernetes.io/hostname: win-2}
  containers: [{name: bare, image: "registry.example.com/windows/shop:ltsc2022"}]
`

func TestRemoveHosts(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	w.dormer(0, applyUnprobed)
	w.kubectl(budgetedApplication, "create -f -")
	w.settle()

	w.part("a disruption budget blocks", func(w *world) {
		// The shop selects this node, so it has no other.
		const remove = "remove --host win-1 --yes --force --allow-outage"
		w.writesNothing(func() { w.dormer(2, remove).failsWith("could never evict the pods of Deployment default/shop") })
		w.kubectl("", "delete pdb shop")
		w.once("/nodes/win-1", func() { w.forbidEvictions("shop") }).
			timesOutAt("a disruption budget blocks the eviction", 2, remove).failsWith("disruption budget blocks the eviction of the pod shop-")
		equal(w, "the kubelet runs", w.Hosts[0].State().Service("kubelet").Running, true)
		w.dormer(0, "plan").says("win-1 is cordoned")
		w.kubectl("", "delete pdb shop")
		w.dormer(0, remove).says("Remove win-1 from the file")
		equal(w, "files", w.Hosts[0].Files(), nil)
	})
	w.part("a host that cannot be reset can be forgotten", func(w *world) {
		w.Hosts[1].Change(func(s *winhost.State) { s.Offline = true })
		w.writesNothing(func() { w.dormer(2, "remove --pool win --yes").failsWith("Pod default/bare", "--force") })
		w.dormer(2, "remove --pool win --yes --force").failsWith("host win-2 could not be reset")
		w.dormer(0, "remove --host win-2 --forget --yes --force")
		w.dormer(0, "status").omits("has not been reset")
		w.awaitOutput("get nodes -o name -l kubernetes.io/os=windows", "")
		w.Hosts[1].Change(func(s *winhost.State) { s.Offline = false })
		w.dormer(0, "remove --host win-2 --yes").omits("could not be reset")
		equal(w, "files", w.Hosts[1].Files(), nil)
	})
}

func TestJoinStraightAfterRemove(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.dormer(0, applyUnprobed)
	const podsOfTheNode = "get pods -o name --field-selector spec.nodeName=win-1 "
	proxy := "-n kube-system " + w.kubectl("", podsOfTheNode+"-n kube-system")
	w.kubectl("", "patch "+proxy+` --type=merge -p {"metadata":{"finalizers":["example.com/held"]}}`)
	w.dormer(0, "remove --all --yes")

	again := w.begin(applyUnprobed)
	w.awaitOutputPhrase(again, "the finalizers of Pod kube-system/dormer-kube-proxy-windows-")
	equal(w, "the pods left", strings.Count(w.kubectl("", podsOfTheNode+"-A"), "pod/"), 1)
	equal(w, "the Windows nodes", w.kubectl("", "get nodes -o name -l kubernetes.io/os=windows"), "")
	w.kubectl("", "patch "+proxy+` --type=merge -p {"metadata":{"finalizers":null}}`)
	again.ends(0)
}

func TestFirstNodeIsVerifiedBeforeTheRest(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	w.Network.SetFaults(sim.Faults{LowMTU: true})
	for _, step := range []string{"verify/first", "verify/joined"} {
		w.dormer(1, applyAll).says("MTU").failsWith(step + ": 2 checks failed")
		w.awaitOutput("get nodes -o name -l kubernetes.io/os=windows", "node/win-1")
	}
	w.dormer(0, "status").says("Not finished yet")
	w.Network.SetFaults(sim.Faults{})
	w.dormer(0, "apply --yes").says("All 39 checks pass")
}

func TestTimeOutGivesADiagnosis(t *testing.T) {
	w := start(t, lab.Options{Hosts: 1})
	w.configure("hosts: [win-1]", "images: {hostProcess: registry.example.com/windows/missing:1}")
	w.dormer(0, applyAll+" --until kube-proxy/windows")
	r := w.beginOnClock("apply --yes")
	w.awaitOutputPhrase(r.run, "waiting for win-1 to get its pod network")
	// The diagnosis reads the state of the node's pods, which are Flannel's and kube-proxy's.
	w.awaitOutput("get pods -A --field-selector spec.nodeName=win-1 -o jsonpath={..waiting.reason}", "ErrImagePull ErrImagePull")
	r.step(pastTimeout)
	r.ends(2).says("[image-missing]", "ErrImagePull").failsWith("join/win-1: gave up", "win-1 to get its pod network")
	w.configure("hosts: [win-1]", "")
	w.dormer(0, "apply --yes").says("Finish joining", "All 21 checks pass")
}
