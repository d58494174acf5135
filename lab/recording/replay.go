package recording

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Replay answers reads from a State, on loopback and from within this process.
type Replay struct {
	// Env has the environment variables that point dormer to the replay, and to nothing else.
	Env []string

	servers []*httptest.Server
	// names has pairs of a server's URL and its name.
	names []string

	mutex      sync.Mutex
	unanswered []error
}

// Replay starts serving the state, and writes dormer.yaml and a kubeconfig into the folder home.
func (s State) Replay(home string) (*Replay, error) {
	r := &Replay{}
	if err := r.start(s, home); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Replay) start(s State, home string) error {
	workload, err := newCluster(s[clusterPart], r.note)
	if err != nil {
		return err
	}
	// TLS is used only where it is needed, because handshakes would take most of the tests' time.
	// A client sends a kubeconfig's token only over TLS.
	server := r.serve("cluster", workload, workload.NoAnonymous)
	secrets := corev1.SchemeGroupVersion.WithResource("secrets")
	workload.objects[secrets] = withKubeconfig(workload.objects[secrets], server)
	account := r.serve("aws", &account{objects: withEndpoint(s[awsPart], server), unanswered: r.note}, false)
	if s[managementPart] != nil {
		management, err := newCluster(withKubeconfig(s[managementPart], server), r.note)
		if err != nil {
			return err
		}
		server = r.serve("management", management, false)
	}
	config, err := s[configPart].yaml()
	if err != nil {
		return err
	}
	const closedPort = "http://127.0.0.1:1"
	kubeconfigFile := filepath.Join(home, "kubeconfig")
	r.Env = []string{
		"HOME=" + home, "KUBECONFIG=" + kubeconfigFile, "HTTPS_PROXY=" + closedPort, "HTTP_PROXY=" + closedPort,
		"AWS_ACCESS_KEY_ID=REPLAY", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_REGION=" + region, "AWS_ENDPOINT_URL=" + account,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	return errors.Join(os.WriteFile(kubeconfigFile, kubeconfig(server), 0o600), os.WriteFile(filepath.Join(home, configPart), config, 0o600))
}

// serve returns the handler's URL.
func (r *Replay) serve(name string, handler http.Handler, withTLS bool) string {
	server := httptest.NewUnstartedServer(handler)
	// A client may close a connection that it did not need after all, which the server would log.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if withTLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	r.servers = append(r.servers, server)
	r.names = append(r.names, server.URL, "https://"+name+".test")
	return server.URL
}

func kubeconfig(server string) []byte {
	return fmt.Appendf(nil, `current-context: replay
contexts: [{name: replay, context: {cluster: replay, user: replay}}]
clusters: [{name: replay, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: replay, user: {token: dummy}}]
`, server)
}

// withKubeconfig points Cluster API's kubeconfig Secret to the replay, unless a fixture gives the Secret its own data.
func withKubeconfig(all objects, server string) objects {
	var result objects
	for _, o := range all {
		if o.GetKind() == "Secret" && strings.HasSuffix(o.GetName(), "-kubeconfig") && o.Object["data"] == nil {
			o = o.without()
			_ = unstructured.SetNestedField(o.Object, base64.StdEncoding.EncodeToString(kubeconfig(server)), "data", "value")
		}
		result = append(result, o)
	}
	return result
}

// withEndpoint points the EKS cluster's endpoint to the replay.
func withEndpoint(all objects, server string) objects {
	var result objects
	for _, o := range all {
		if o.GetKind() == eksCluster && o.text("endpoint") != "" {
			o = o.without()
			o.Object["endpoint"] = server
		}
		result = append(result, o)
	}
	return result
}

func (r *Replay) note(unanswered error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.unanswered = append(r.unanswered, unanswered)
}

// Named replaces the replay's addresses in text, which differ from run to run, with names.
func (r *Replay) Named(text string) string {
	return strings.NewReplacer(r.names...).Replace(text)
}

// Close returns an error if dormer tried to write, or asked for something that the recording does not have.
func (r *Replay) Close() error {
	for _, server := range r.servers {
		server.Close()
	}
	return errors.Join(r.unanswered...)
}
