package capi

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/tools"
)

// webhookTimeout is in seconds. It is the maximum that the API server allows, because the machine may be busy.
const webhookTimeout = 30

// jsonPatch is a list of JSON Patch operations.
type jsonPatch []string

func (d *jsonPatch) add(path, value string) {
	*d = append(*d, fmt.Sprintf(`{"op": "add", "path": %q, "value": %s}`, path, value))
}

// admitFunc returns the defaults that a webhook would set, or why it would deny the request. old is nil for a new object.
type admitFunc[Spec any] func(now object[Spec], old *object[Spec]) (jsonPatch, error)

func (j admitFunc[Spec]) on(request *admissionv1.AdmissionRequest) (jsonPatch, error) {
	var now object[Spec]
	var old *object[Spec]
	if len(request.OldObject.Raw) > 0 {
		_ = json.Unmarshal(request.OldObject.Raw, &old)
	}
	if err := json.Unmarshal(request.Object.Raw, &now); err != nil {
		return nil, err
	}
	return j(now, old)
}

func (c *Cloud) admit(request *admissionv1.AdmissionRequest) (jsonPatch, error) {
	switch request.Kind.Kind {
	case deployments.name:
		return admitFunc[deploymentSpec](c.api.admitDeployment).on(request)
	case bootstraps.name:
		return admitFunc[templated[bootstrapSpec]](admitBootstrap).on(request)
	case controlPlanes.name:
		return admitFunc[controlPlaneSpec](admitControlPlane).on(request)
	case clusters.name:
		return admitFunc[clusterSpec](c.admitCluster).on(request)
	case resourceSets.name:
		return admitFunc[resourceSetSpec](admitResourceSet).on(request)
	case vmTemplates.name:
		if isTopologyDryRun(request) {
			request.OldObject.Raw = nil
		}
		return admitFunc[templated[json.RawMessage]](admitVM).on(request)
	case azureClusters.name:
		return admitFunc[azureClusterSpec](admitAzureCluster).on(request)
	}
	return nil, nil
}

// isTopologyDryRun reports whether Cluster API is testing a change to a template. A provider must then skip its immutability check.
func isTopologyDryRun(request *admissionv1.AdmissionRequest) bool {
	var now object[struct{}]
	_ = json.Unmarshal(request.Object.Raw, &now)
	_, marked := now.Annotations["topology."+coreGroup+"/dry-run"]
	return marked && request.DryRun != nil && *request.DryRun
}

func (c *Cloud) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	patch, err := c.admit(review.Request)
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: err == nil}
	review.Request = nil
	if err != nil {
		review.Response.Result = &metav1.Status{Code: http.StatusUnprocessableEntity, Message: err.Error()}
	} else if len(patch) > 0 {
		review.Response.Patch = []byte("[" + strings.Join(patch, ",") + "]")
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	_ = json.NewEncoder(w).Encode(review)
}

// serveWebhooks serves the simulated webhooks on loopback, and returns once the API server calls them.
func (c *Cloud) serveWebhooks(ctx context.Context) error {
	server := httptest.NewUnstartedServer(http.HandlerFunc(c.review))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	c.running.Go(func() {
		<-c.life.Done()
		server.Close()
	})
	groups := []string{azureGroup, controlPlanes.group}
	if !c.options.Real {
		groups = append(groups, coreGroup, bootstraps.group, resourceSets.group)
	}
	_, err := c.api.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-api"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "default." + coreGroup, AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(webhookTimeout)),
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: groups, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return c.awaitRefusal(ctx, azureClusters, "{}")
}

// awaitRefusal returns once a webhook refuses an object with that spec.
func (c *Cloud) awaitRefusal(ctx context.Context, k kind, spec string) error {
	probe := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": "probe"}, "spec": %s}`, c.api.apiVersion(k), k.name, spec)
	var answer error
	err := tools.Until(ctx, func() bool {
		answer = c.api.request("POST", k).Param("dryRun", "All").SetHeader("Content-Type", "application/json").Body([]byte(probe)).Do(ctx).Error()
		return answer != nil && strings.Contains(answer.Error(), "denied the request")
	})
	if err != nil {
		return fmt.Errorf("waiting for the webhook of %s: %w", k.name, errors.Join(err, answer))
	}
	return nil
}
