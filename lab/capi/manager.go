package capi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/crds"
	"dormer.dev/dormer/lab/tools"
)

// upstream is the built manager, and the folder of the Cluster API module that it was built from.
type upstream struct{ program, source string }

// buildManager builds to the same path as the Makefile, so that Go finds the program up to date and does not link it again.
var buildManager = sync.OnceValues(func() (upstream, error) {
	module := filepath.Join(tools.Checkout(), "lab", "capi", "manager")
	program := filepath.Join(tools.Checkout(), "bin", "manager")
	_, err := tools.Output(exec.Command("go", "build", "-C", module, "-buildvcs=false", "-ldflags=-s -w", "-o", program, "."))
	if err != nil {
		return upstream{}, fmt.Errorf("building Cluster API: %w", err)
	}
	source, err := tools.Output(exec.Command("go", "list", "-C", module, "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"))
	return upstream{program, strings.TrimSpace(source)}, err
})

// The folders of Cluster API's module that hold each provider's CRDs and webhook configurations.
const (
	coreConfig      = "core/config"
	bootstrapConfig = "bootstrap/kubeadm/config"
	planeConfig     = "controlplane/kubeadm/config"
)

// webhookServer is where the manager listens.
type webhookServer struct {
	port   string
	caCert []byte
}

func (s webhookServer) at(path string) registrationv1.WebhookClientConfig {
	return registrationv1.WebhookClientConfig{URL: new("https://127.0.0.1:" + s.port + path), CABundle: s.caCert}
}

// startManager installs and starts the real Cluster API. It returns once the API server calls its webhooks.
func (c *Cloud) startManager(ctx context.Context) error {
	built, err := buildManager()
	if err != nil {
		return err
	}
	port, noPort := controlplane.ReservePort(c.life)
	chain, key, noKey := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	server := webhookServer{port, chain}
	err = errors.Join(noPort, noKey, cert.WriteCert(filepath.Join(c.dir, "tls.crt"), chain),
		keyutil.WriteKey(filepath.Join(c.dir, "tls.key"), key))
	if err != nil {
		return err
	}
	err = errors.Join(c.registerWebhooks(ctx, built.source, server), c.installUpstream(ctx, built.source, server))
	if err != nil {
		return err
	}
	log, err := os.Create(c.managerLog())
	if err != nil {
		return err
	}
	cmd := tools.Command(c.life, c.dir, built.program, "--kubeconfig="+c.Management.Kubeconfig(controlplane.Lab),
		"--workload-kubeconfig="+c.site.ControlPlane.Kubeconfig(controlplane.Lab), "--webhook-port="+port, "--webhook-cert-dir="+c.dir)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = append(cmd.Env, "GOGC=400", "GOMAXPROCS=1")
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.running.Go(func() {
		ended := errors.Join(cmd.Run(), log.Close())
		cancel(fmt.Errorf("the manager of Cluster API ended: %w: %s", ended, c.managerErrors()))
	})
	return c.awaitRefusal(ctx, bootstraps, `{"template": {"spec": {"files": [{"path": "a"}, {"path": "a"}]}}}`)
}

func (c *Cloud) managerLog() string { return filepath.Join(c.dir, "manager.log") }

// progressLine is an entry in the manager's log that reports no error, with the lines that continue it.
var progressLine = regexp.MustCompile(`(?m)^I\d{4} .*\n(\s.*\n)*`)

// managerErrors returns the last errors in the manager's log.
func (c *Cloud) managerErrors() []byte {
	output, _ := os.ReadFile(c.managerLog())
	output = progressLine.ReplaceAll(output, nil)
	return output[max(0, len(output)-6000):]
}

// installUpstream installs the CRDs of Cluster API's module, and those of the providers that the lab simulates.
func (c *Cloud) installUpstream(ctx context.Context, source string, server webhookServer) error {
	convert := server.at("/convert")
	var all []crds.CRD
	for _, folder := range []string{coreConfig, bootstrapConfig, planeConfig} {
		paths, _ := filepath.Glob(filepath.Join(source, folder, "crd", "bases", "*.yaml"))
		for _, path := range paths {
			group, plural, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".yaml"), "_")
			crd := crds.CRD{File: path, Group: group, Version: c.api.version, Kind: plural, Plural: plural, Labels: contract(c.api.version)}
			// The lab simulates the control plane provider, and has no conversion webhook for it.
			if folder != planeConfig {
				crd.Converter = &convert
			}
			// The manager neither watches nor converts the IPAM kinds.
			if group != "ipam."+coreGroup {
				all = append(all, crd)
			}
		}
	}
	for _, k := range []kind{charts, azureClusters, azureClusterTemplates, identities, vmTemplates, azureMachines} {
		all = append(all, c.api.definition(k))
	}
	return crds.Install(ctx, c.api.client, all...)
}

// registerWebhooks creates upstream's configurations, with a URL on loopback in place of each Service.
func (c *Cloud) registerWebhooks(ctx context.Context, source string, server webhookServer) error {
	meta := metav1.ObjectMeta{Name: "cluster-api-manager"}
	mutating := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: meta}
	validating := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta}
	for _, folder := range []string{coreConfig, bootstrapConfig} {
		text, err := os.ReadFile(filepath.Join(source, folder, "webhook", "manifests.yaml"))
		if err != nil {
			return err
		}
		for document := range strings.SplitSeq(string(text), "---\n") {
			var asMutating registrationv1.MutatingWebhookConfiguration
			var asValidating registrationv1.ValidatingWebhookConfiguration
			err := errors.Join(yaml.Unmarshal([]byte(document), &asMutating), yaml.Unmarshal([]byte(document), &asValidating))
			switch {
			case err != nil:
				return err
			case asMutating.Kind == "MutatingWebhookConfiguration":
				mutating.Webhooks = append(mutating.Webhooks, asMutating.Webhooks...)
			default:
				validating.Webhooks = append(validating.Webhooks, asValidating.Webhooks...)
			}
		}
	}
	for i := range mutating.Webhooks {
		hook := &mutating.Webhooks[i]
		hook.ClientConfig = server.at(*hook.ClientConfig.Service.Path)
		hook.TimeoutSeconds = new(int32(webhookTimeout))
	}
	for i := range validating.Webhooks {
		hook := &validating.Webhooks[i]
		hook.ClientConfig = server.at(*hook.ClientConfig.Service.Path)
		hook.TimeoutSeconds = new(int32(webhookTimeout))
	}
	registry := c.api.client.AdmissionregistrationV1()
	_, first := registry.MutatingWebhookConfigurations().Create(ctx, mutating, metav1.CreateOptions{})
	_, second := registry.ValidatingWebhookConfigurations().Create(ctx, validating, metav1.CreateOptions{})
	return errors.Join(first, second)
}

// PostMortem returns the Machines, the last error of the lab's controllers, and the end of the real manager's log.
func (c *Cloud) PostMortem(ctx context.Context) string {
	const columns = "custom-columns=NAME:.metadata.name,PHASE:.status.phase," +
		"NODE:.status.nodeRef.name,READY:.status.conditions[?(@.type=='Ready')].message"
	listed, _ := c.Management.Kubectl(ctx, "", "get", "machines", "-n", Namespace, "-o", columns, "--request-timeout=20s")
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return fmt.Sprintf("%s\nthe lab's controllers: %v\n%s", listed, c.lastErr, c.managerErrors())
}
