package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/words"
)

// agnhost is Kubernetes' test image, which runs on both systems. Each request gets a container.
type agnhost struct {
	image string
	os    corev1.OSName
}

func (a agnhost) container(name string, args ...string) corev1.Container {
	return corev1.Container{Name: name, Image: a.image, Args: args, Resources: requesting("16Mi")}
}

func (a agnhost) limits() corev1.ResourceList {
	if a.os == corev1.Windows {
		return resourceList("250m", "200Mi")
	}
	return resourceList("100m", "64Mi")
}

// server answers every path with one large text. Overriding the paths is what
// keeps netexec's /shell and /upload out of reach.
func (a agnhost) server() corev1.Container {
	return a.container(serverName, "netexec", "--http-port="+strconv.Itoa(serverPort),
		"--udp-port=-1", "--http-override=/echo?msg="+strings.Repeat("x", largeReply))
}

func (a agnhost) udpListener(port int) corev1.Container {
	return a.container(serverName, "serve-hostname", "--udp", "--http=false", "--port="+strconv.Itoa(port))
}

func (a agnhost) clients(requests []request) []corev1.Container {
	var containers []corev1.Container
	for _, r := range requests {
		if r.Action == hairpin {
			containers = append(containers, a.server())
		}
		client := a.client(r)
		client.VolumeMounts = append(client.VolumeMounts, r.mounts()...)
		containers = append(containers, client)
	}
	return containers
}

func (a agnhost) client(r request) corev1.Container {
	address := r.address()
	switch r.Action {
	case sendUDP:
		return a.container(r.Name, "connect", address, "--protocol=udp", "--timeout=5s")
	case verifyTLS:
		// Any status will do: a refusal of the anonymous user comes from the right server too.
		curl := a.container(r.Name, "--silent", "--show-error", "--noproxy", "*", "--max-time", "10",
			"--output", "/dev/null", "--cacert", caFolder+"/ca.crt", "https://"+address+"/version")
		curl.Command = []string{"curl"}
		curl.VolumeMounts = []corev1.VolumeMount{{Name: caVolume, MountPath: caFolder}}
		return curl
	case fetch:
		return a.curl(r)
	case hairpin:
		// Only curl can try again.
		return a.curl(r, "--connect-timeout", "5", "--retry-connrefused",
			"--retry", strconv.Itoa(hairpinTries-1), "--retry-delay", strconv.Itoa(hairpinPause))
	case readFile:
		return a.container(r.Name, "mounttest", "--file_content="+r.Path)
	case writeFile:
		return a.container(r.Name, "mounttest", "--new_file_0644="+r.Path)
	default:
		return a.container(r.Name, "connect", address, "--timeout=5s")
	}
}

func (a agnhost) curl(r request, flags ...string) corev1.Container {
	discard := "/dev/null"
	if a.os == corev1.Windows {
		discard = "NUL"
	}
	args := append([]string{"--silent", "--show-error", "--fail", "--noproxy", "*", "--max-time", "10", "--output", discard}, flags...)
	curl := a.container(r.Name, append(args, "http://"+r.address()+"/")...)
	curl.Command = []string{"curl"}
	return curl
}

func (agnhost) verdict(pod *corev1.Pod, r request) (Outcome, string, bool) {
	end := endOf(pod, r.Name)
	if end == nil {
		return NotTried, "", false
	}
	switch message := words.OneLine(end.Message); {
	case end.ExitCode == 0, r.Action == resolve && resolved(message):
		return Pass, "", true
	case abortReason(end) != "":
		return NotTried, abortReason(end), true
	default:
		return Fail, cmp.Or(message, fmt.Sprintf("exit code %d", end.ExitCode)), true
	}
}

// resolved reports whether `agnhost connect` got past the name before it failed.
func resolved(message string) bool {
	prefix, _, _ := strings.Cut(message, ":")
	return slices.Contains([]string{"TIMEOUT", "REFUSED", "OTHER"}, prefix) && !strings.Contains(message, "lookup ")
}
