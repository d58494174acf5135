package verify

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/words"
)

//go:embed powershell.ps1
var script string

const clientName = "client"

// powerShell is a script on Server Core, for nodes that have that image and
// cannot pull another. Its containers are heavy, so all requests share one.
type powerShell struct{ image string }

// task is the script's input.
type task struct {
	Listen    string    `json:"listen,omitempty"`
	Port      int       `json:"port"`
	ReplySize int       `json:"replySize"`
	Tries     int       `json:"tries,omitempty"`
	Pause     int       `json:"pause,omitempty"`
	Checks    []request `json:"checks,omitempty"`
}

// container passes the task as data, so that nothing in it is ever parsed as PowerShell.
func (p powerShell) container(name string, t task) corev1.Container {
	return corev1.Container{
		Name: name, Image: p.image, Resources: requesting("128Mi"),
		Command: []string{"powershell.exe", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", script},
		// The kubelet would expand $(NAME).
		Env: []corev1.EnvVar{{Name: "DORMER_PROBE", Value: strings.ReplaceAll(string(cluster.JSON(t)), "$", `\u0024`)}},
	}
}

func (powerShell) limits() corev1.ResourceList { return resourceList("1", "800Mi") }

func (p powerShell) server() corev1.Container {
	return p.container(serverName, task{Listen: "0.0.0.0", Port: serverPort, ReplySize: largeReply})
}

func (p powerShell) clients(requests []request) []corev1.Container {
	input := task{Listen: "0.0.0.0", Port: serverPort, ReplySize: largeReply, Tries: hairpinTries, Pause: hairpinPause, Checks: requests}
	client := p.container(clientName, input)
	for _, r := range requests {
		client.VolumeMounts = append(client.VolumeMounts, r.mounts()...)
	}
	return []corev1.Container{client}
}

func (powerShell) verdict(pod *corev1.Pod, r request) (Outcome, string, bool) {
	end := endOf(pod, clientName)
	switch {
	case end == nil:
		return NotTried, "", false
	case end.ExitCode == 0:
		return Pass, "", true
	case abortReason(end) != "":
		return NotTried, abortReason(end), true
	}
	for line := range strings.Lines(end.Message) {
		if strings.TrimSpace(line) == "pass "+r.Name {
			return Pass, "", true
		}
		if why, failed := strings.CutPrefix(line, "fail "+r.Name+" "); failed {
			return Fail, fmt.Sprintf("%s %s: %s", r.Action, cmp.Or(r.Path, r.Host), words.OneLine(why)), true
		}
	}
	return NotTried, words.OneLine(fmt.Sprintf("the client stopped early, with exit code %d: %s", end.ExitCode, end.Message)), true
}
