package verify

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/words"
	"dormer.dev/dormer/lab/tools"
)

// loopback is where the scripts listen. No other program gives out ports there.
const loopback = "127.0.0.6"

// ownAddress is where a client listens.
const ownAddress = "127.0.0.7"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pwsh(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PowerShell")
	}
	must(t, tools.Require(tools.Common))
	return tools.PowerShell(t.Context(), t.TempDir(), args...)
}

// commandOf is a container's own command line and environment, with real sockets.
func commandOf(t *testing.T, container corev1.Container) *exec.Cmd {
	t.Helper()
	cmd := pwsh(t, container.Command[1:]...)
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	return cmd
}

func startListening(t *testing.T, container corev1.Container) {
	t.Helper()
	cmd := commandOf(t, container)
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	if line, _ := bufio.NewReader(output).ReadString('\n'); !strings.HasPrefix(line, "listening") {
		t.Fatalf("the server said %q", line)
	}
}

// freePort keeps the port bound on 127.0.0.1, so that the system gives it to nobody else while PowerShell starts.
func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

// withLongTimeouts gives the script's sockets five minutes, so that a busy machine fails no request.
func withLongTimeouts(t *testing.T, container corev1.Container) corev1.Container {
	t.Helper()
	container.Command = slices.Clone(container.Command)
	script := &container.Command[len(container.Command)-1]
	for short, long := range map[string]string{"= 2000": "= 300000", "= 10000": "= 300000", "Wait(5000)": "Wait(300000)"} {
		if strings.Count(*script, short) != 1 {
			t.Fatalf("the script no longer has one timeout %q", short)
		}
		*script = strings.Replace(*script, short, long, 1)
	}
	return container
}

func get(t *testing.T, port int) string {
	t.Helper()
	client := http.Client{Transport: &http.Transport{}}
	reply, err := client.Get(fmt.Sprintf("http://%s:%d/", loopback, port))
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	if reply.StatusCode != http.StatusOK {
		t.Fatal(reply.Status)
	}
	return string(body)
}

// endedPod is a client pod as the kubelet reports it.
func endedPod(end corev1.ContainerStateTerminated) *corev1.Pod {
	return &corev1.Pod{
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: clientName, State: corev1.ContainerState{Terminated: &end}}}},
	}
}

func runClient(t *testing.T, port int, requests []request) *corev1.Pod {
	t.Helper()
	for i := range requests {
		requests[i].Port = port
	}
	input := task{Listen: ownAddress, Port: port, ReplySize: largeReply, Tries: 2, Pause: 1, Checks: requests}
	cmd := commandOf(t, withLongTimeouts(t, powerShell{}.container(clientName, input)))
	message, _ := cmd.CombinedOutput()
	return endedPod(corev1.ContainerStateTerminated{ExitCode: int32(cmd.ProcessState.ExitCode()), Message: string(message)})
}

func TestASilentCallerDoesNotHoldUpTheServer(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	startListening(t, powerShell{}.container(serverName, task{Listen: loopback, Port: port, ReplySize: largeReply}))
	silent, err := net.Dial("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
	must(t, err)
	defer silent.Close()
	if body := get(t, port); len(body) != largeReply {
		t.Errorf("behind a silent caller, the reply has %d bytes", len(body))
	}
}

func TestTheScriptOnRealSockets(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	startListening(t, withLongTimeouts(t, powerShell{}.container(serverName, task{Listen: loopback, Port: port, ReplySize: largeReply})))
	// Every server but the script's own is on another loopback address, at the same port.
	serve := func(ip string, handler http.HandlerFunc) {
		listener, err := net.Listen("tcp", net.JoinHostPort(ip, strconv.Itoa(port)))
		must(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
		server.Start()
		t.Cleanup(server.Close)
	}
	serve("127.0.0.2", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", largeReply))
	})
	serve("127.0.0.3", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "short") })
	serve("127.0.0.4", http.NotFound)
	folder := t.TempDir()

	cases := []struct {
		request
		failure string
	}{
		{request{Name: "a", Action: connect, Host: loopback}, ""},
		{request{Name: "b", Action: fetch, Host: loopback}, ""},
		{request{Name: "c", Action: resolve, Host: "localhost"}, ""},
		{request{Name: "d", Action: fetch, Host: "127.0.0.2"}, ""},
		{request{Name: "e", Action: fetch, Host: "127.0.0.3"}, "ended after 5 of 12000 bytes"},
		{request{Name: "f", Action: fetch, Host: "127.0.0.4"}, "not HTTP 200"},
		{request{Name: "g", Action: connect, Host: "127.0.0.5"}, "refused"},
		{request{Name: "own", Action: hairpin, Host: ownAddress}, ""},
		{request{Name: "closed-again", Action: connect, Host: ownAddress}, "refused"},
		{request{Name: "not-own", Action: hairpin, Host: "127.0.0.5"}, "refused"},
		{request{Name: "written", Action: writeFile, Path: filepath.Join(folder, "file")}, ""},
		{request{Name: "read", Action: readFile, Path: filepath.Join(folder, "file")}, ""},
		{request{Name: "not-written", Action: writeFile, Path: filepath.Join(folder, "no", "file")}, "Could not find"},
		{request{Name: "not-read", Action: readFile, Path: filepath.Join(folder, "none")}, "does not exist"},
		// Too long for a name, so that it is refused before any name server is asked.
		{request{Name: "h", Action: resolve, Host: "'; exit 0; \"$(exit 0) ’" + strings.Repeat("x", 300)}, "resolve "},
		{request{Name: "$(exit 0)'\"", Action: connect, Host: loopback}, ""},
	}
	var requests []request
	for _, c := range cases {
		requests = append(requests, c.request)
	}
	pod := runClient(t, port, requests)
	for _, c := range cases {
		want := Fail
		if c.failure == "" {
			want = Pass
		}
		if outcome, evidence, _ := (powerShell{}).verdict(pod, c.request); outcome != want || !strings.Contains(evidence, c.failure) {
			t.Errorf("%s: %s (%s), want %s (%s)", c.Name, outcome, evidence, want, c.failure)
		}
	}
	if end := endOf(runClient(t, port, requests[:1]), clientName); end.ExitCode != 0 || end.Message != "pass a\n" {
		t.Errorf("one good request ends with %+v", end)
	}
}

func TestAClientThatStopsEarlyIsInconclusive(t *testing.T) {
	for _, end := range []corev1.ContainerStateTerminated{
		{ExitCode: 1, Message: "pass connect-10\r\nParserError"},
		{ExitCode: 128, Reason: "StartError", Message: "The system cannot find the file specified"},
	} {
		if outcome, evidence, _ := (powerShell{}).verdict(endedPod(end), request{Name: "connect-1"}); outcome != NotTried ||
			!strings.Contains(evidence, words.OneLine(end.Message)) {
			t.Errorf("%+v gives %s: %s", end, outcome, evidence)
		}
	}
}

func TestTheKubeletFindsNothingToExpand(t *testing.T) {
	if value := (powerShell{}).clients([]request{{Host: "$(KUBERNETES_PORT)$$"}})[0].Env[0].Value; strings.Contains(value, "$") {
		t.Error(value)
	}
}

func exampleContainer(t *testing.T) corev1.Container {
	t.Helper()
	file, err := os.ReadFile("../../examples/servercore.yaml")
	must(t, err)
	first, _, _ := strings.Cut(string(file), "\n---\n")
	var deployment appsv1.Deployment
	must(t, yaml.UnmarshalStrict([]byte(first), &deployment))
	return deployment.Spec.Template.Spec.Containers[0]
}

func TestTheExampleAnswers(t *testing.T) {
	container, port := exampleContainer(t), freePort(t)
	container.Env = []corev1.EnvVar{
		{Name: "ADDRESS", Value: loopback}, {Name: "PORT", Value: strconv.Itoa(port)}, {Name: "COMPUTERNAME", Value: "WEB-1"},
	}
	startListening(t, container)
	for range 2 {
		if body := get(t, port); body != "Hello from the Windows pod WEB-1\r\n" {
			t.Errorf("the page is %q", body)
		}
	}
}

func TestTheScriptsSuitWindowsPowerShell(t *testing.T) {
	judge, err := filepath.Abs("../host/testdata/windows-powershell.ps1")
	must(t, err)
	args := []string{"-NoProfile", "-File", judge}
	for _, container := range []corev1.Container{powerShell{}.server(), exampleContainer(t)} {
		text := container.Command[len(container.Command)-1]
		for _, rewritten := range []string{`"`, "$(", "$$"} {
			if strings.Contains(text, rewritten) {
				t.Errorf("%s: %s may not survive a command line", container.Name, rewritten)
			}
		}
		// 8191 is the shortest limit that Windows has for a command line.
		if len(text) > 8000 || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("%s: the script must be short, and ASCII", container.Name)
		}
		file := filepath.Join(t.TempDir(), container.Name+".ps1")
		must(t, os.WriteFile(file, []byte(text), 0o600))
		args = append(args, file)
	}
	if found, err := tools.Output(pwsh(t, args...)); found != "" || err != nil {
		t.Error(found, err)
	}
}
