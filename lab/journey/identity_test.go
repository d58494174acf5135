package journey

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/winhost"
)

// pointAliases makes SSH aliases lead to other hosts until the test ends.
func (w *world) pointAliases(aliases map[string]*winhost.Host) {
	w.t.Helper()
	file := w.Path("ssh_config")
	original, err := os.ReadFile(file)
	w.must(err)
	text := string(original)
	for alias, host := range aliases {
		ip, port, _ := net.SplitHostPort(host.Address)
		text = fmt.Sprintf("Host %s\n  HostName %s\n  Port %s\n", alias, ip, port) + text
	}
	w.must(os.WriteFile(file, []byte(text), 0o600))
	w.t.Cleanup(func() { w.must(os.WriteFile(file, original, 0o600)) })
}

func TestOnlyTheRightMachineIsReset(t *testing.T) {
	w := start(t, lab.Options{Hosts: 2})
	first, second := w.Hosts[0], w.Hosts[1]
	const both = "hosts: [win-1, win-2]"
	refused := func(w *world, line string, phrases ...string) {
		w.t.Helper()
		w.writesNothing(func() { w.dormer(2, line).failsWith(phrases...) })
	}
	w.addAgent("agent")
	pin := func() string {
		return w.kubectl("", "-n kube-system get daemonset agent -o jsonpath={.spec.template.spec.nodeSelector}")
	}

	w.part("one machine is not two hosts, and two clones are", func(w *world) {
		w.pointAliases(map[string]*winhost.Host{"again": first})
		w.configure("hosts: [win-1, {address: again, nodeName: other}]", "")
		refused(w, applyUnprobed, "Host again: it is the same machine as host win-1")

		second.Change(func(s *winhost.State) { s.UUID = first.State().UUID })
		w.configure(both, "")
		w.dormer(0, applyUnprobed)
	})
	w.part("swapped aliases are refused before the drain", func(w *world) {
		w.pointAliases(map[string]*winhost.Host{"win-1": second, "win-2": first})
		refused(w, "remove --host win-2 --yes", "Host win-2: The machine is node win-1, not win-2")
		w.configure(both, "proxy: {url: '"+w.Internet.Proxy()+"'}")
		refused(w, applyUnprobed+" --offline", "Host win-1: The machine is node win-2, not win-1")
		w.configure(both, "")
	})
	w.part("the script refuses another node and a clone", func(w *world) {
		w.dormer(0, "export join-script --no-token")
		for arguments, phrase := range map[string]string{
			"Leave -NodeName win-2": "is node win-1, not win-2", "Upgrade -NodeName win-2": "is node win-1, not win-2",
			"Rollback -NodeName win-2": "is node win-1, not win-2", "Configure -NodeName win-2": "is node win-1, not win-2",
			"Join -Reregister -NodeName win-2": "is node win-1, not win-2", "Leave -NodeName win-1 -SystemUUID 0-1": "or a clone",
			"Leave -HostID win-2": "did not join as the host win-2",
		} {
			if output, err := w.console(first, "dormer-win.ps1", "-Action "+arguments); err == nil || !strings.Contains(output, phrase) {
				w.t.Fatalf("want %q from %s, got %v: %s", phrase, arguments, err, output)
			}
		}
		w.must(os.Remove(first.Path(`C:\Users\Administrator\dormer-win.ps1`)))
		equal(w, "the kubelet runs", first.State().Service("kubelet").Running, true)

		own := first.State().UUID
		first.Change(func(s *winhost.State) { s.UUID = "0-1" })
		refused(w, "remove --host win-1 --yes", "has the system UUID 0-1", "--host win-1 --forget")
		first.Change(func(s *winhost.State) { s.UUID = own })
	})
	w.part("a host that cannot be reset keeps the pins, and no other host", func(w *world) {
		defer second.Disconnect()()
		w.dormer(2, removeUnprobed).says("reset/win-1").failsWith("host win-2 could not be reset", "--host win-2 --forget")
		w.dormer(2, removeUnprobed).omits("reset/win-1").failsWith("host win-2 could not be reset", "--host win-2 --forget")
		equal(w, "the first host's files", first.Files(), nil)
		equal(w, "the nodes", w.kubectl("", "get nodes -l kubernetes.io/os=windows -o jsonpath={..metadata.name},{..unschedulable}"),
			"win-2,true")
		equal(w, "the pin", pin(), `{"kubernetes.io/os":"linux"}`)
		w.dormer(0, "status").says("Host win-2 has not been reset")
	})
	w.part("it is reset later, although its Node and its entry in the file are gone", func(w *world) {
		w.kubectl("", "delete node win-2")
		w.configure("hosts: []", "")
		w.dormer(0, removeUnprobed).says("resetting the node win-2")
		equal(w, "files", second.Files(), nil)
		equal(w, "the pin", pin(), "")
		w.dormer(0, "status").omits("has not been reset")
	})
}
