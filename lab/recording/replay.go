package recording

import (
	"encoding/base64"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// Replay answers reads from a State, on loopback and from within this process.
type Replay struct {
	// Env is the environment in which dormer finds the replay and nothing else.
	Env []string

	cluster, management, aws *httptest.Server

	mutex      sync.Mutex
	unanswered []error
}

// Replay writes dormer.yaml and a kubeconfig into a user's folder.
func (s State) Replay(home string) (*Replay, error) {
	r := &Replay{
		cluster: httptest.NewUnstartedServer(nil), management: httptest.NewUnstartedServer(nil), aws: httptest.NewUnstartedServer(nil),
	}
	r.cluster.StartTLS()
	r.management.StartTLS()
	r.aws.Start()
	if err := r.serve(s, home); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Replay) serve(s State, home string) error {
	authority, err := cert.EncodeCertificates(r.cluster.Certificate())
	if err != nil {
		return err
	}
	own, err := kubeconfig(r.cluster.URL, authority)
	if err != nil {
		return err
	}
	users := own
	if s[managementPart] != nil {
		users, err = kubeconfig(r.management.URL, authority)
		if err != nil {
			return err
		}
	}
	var badCluster, badManagement error
	r.cluster.Config.Handler, badCluster = newCluster(withKubeconfig(s[clusterPart], own), r.note)
	r.management.Config.Handler, badManagement = newCluster(withKubeconfig(s[managementPart], own), r.note)
	r.aws.Config.Handler = &account{objects: withEndpoint(s[awsPart], r.cluster.URL, authority), unanswered: r.note}
	config, badConfig := s[configPart].yaml()

	const closedPort = "http://127.0.0.1:1"
	kubeconfigFile := filepath.Join(home, "kubeconfig")
	r.Env = []string{
		"HOME=" + home, "KUBECONFIG=" + kubeconfigFile, "HTTPS_PROXY=" + closedPort, "HTTP_PROXY=" + closedPort,
		"AWS_ACCESS_KEY_ID=REPLAY", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_REGION=" + region, "AWS_ENDPOINT_URL=" + r.aws.URL,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	return errors.Join(badCluster, badManagement, badConfig,
		os.WriteFile(kubeconfigFile, users, 0o600), os.WriteFile(filepath.Join(home, configPart), config, 0o600))
}

func kubeconfig(server string, authority []byte) ([]byte, error) {
	const name = "replay"
	return clientcmd.Write(api.Config{
		CurrentContext: name, Contexts: map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:  map[string]*api.Cluster{name: {Server: server, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*api.AuthInfo{name: {Token: "dummy"}},
	})
}

// withKubeconfig has Cluster API's Secret lead to the replay, unless a fixture gives it data.
func withKubeconfig(all objects, kubeconfig []byte) objects {
	var result objects
	for _, o := range all {
		if o.GetKind() == "Secret" && strings.HasSuffix(o.GetName(), "-kubeconfig") && o.Object["data"] == nil {
			o = o.without()
			_ = unstructured.SetNestedField(o.Object, base64.StdEncoding.EncodeToString(kubeconfig), "data", "value")
		}
		result = append(result, o)
	}
	return result
}

// withEndpoint has the EKS cluster's endpoint lead to the replay.
func withEndpoint(all objects, server string, authority []byte) objects {
	var result objects
	for _, o := range all {
		if o.GetKind() == eksCluster && o.text("endpoint") != "" {
			o = o.without()
			o.Object["endpoint"] = server
			_ = unstructured.SetNestedField(o.Object, base64.StdEncoding.EncodeToString(authority), "certificateAuthority", "data")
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
	return strings.NewReplacer(r.cluster.URL, "https://cluster.test", r.management.URL, "https://management.test").Replace(text)
}

// Close fails if dormer tried to write, or asked for what a recording does not hold.
func (r *Replay) Close() error {
	r.cluster.Close()
	r.management.Close()
	r.aws.Close()
	return errors.Join(r.unanswered...)
}
