package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// LoadBalancerOptions asks for the check of a load balancer, which costs money and may be public.
type LoadBalancerOptions struct {
	// Annotations go on its Service.
	Annotations map[string]string
}

var noLoadBalancer = Cause{
	Message: "No controller created a load balancer for the Service.",
	Fix: "The cluster needs a cloud controller, or one such as MetalLB; read its log. " +
		"Pass the annotations that it needs with --load-balancer-annotation, or wait longer with --timeout.",
}

// checkLoadBalancer serves one node's page through a load balancer, and fetches it from the machine where dormer runs.
func (s *session) checkLoadBalancer(ctx context.Context, cell *Cell, from *server) error {
	service := serviceFor(from.pod)
	service.ObjectMeta = s.meta("balancer")
	service.Annotations = s.LoadBalancer.Annotations
	service.Spec.Type = corev1.ServiceTypeLoadBalancer
	if err := s.create(ctx, "a LoadBalancer Service", creation(s.Client.CoreV1().Services(s.namespace).Create, service)); err != nil {
		return err
	}
	var url string
	var failure error
	// An address appears minutes before it responds, so each of the two waits gets the whole timeout.
	err := s.wait.Until(ctx, func(ctx context.Context) (state wait.State, err error) {
		url, err = s.balancerURL(ctx, service.Name)
		if url == "" {
			state = wait.For("the load balancer's address")
		}
		return state, err
	})
	if err == nil {
		err = s.wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
			failure = fetchPage(ctx, url)
			if failure == nil {
				return wait.Done, nil
			}
			return wait.For("the page at " + url), nil
		})
	}
	timeout, timedOut := errors.AsType[*wait.TimeoutError](err)
	switch {
	case err == nil:
		cell.Outcome, cell.Evidence = Pass, "fetched "+url
	case !timedOut:
		return err
	case url == "":
		cell.Outcome, cell.Cause = Fail, &noLoadBalancer
		cell.Evidence = fmt.Sprintf("the Service had no address after %s%s", timeout.After, s.warningOf(ctx, service.Name))
	default:
		cell.Outcome, cell.Evidence = Fail, words.OneLine(failure.Error())
	}
	return nil
}

// balancerURL is empty until the Service has an address.
func (s *session) balancerURL(ctx context.Context, name string) (string, error) {
	list, err := s.Client.CoreV1().Services(s.namespace).List(ctx, metav1.ListOptions{LabelSelector: probeLabel + "=" + name})
	if err != nil || len(list.Items) == 0 {
		return "", err
	}
	for _, ingress := range list.Items[0].Status.LoadBalancer.Ingress {
		if host := cmp.Or(ingress.IP, ingress.Hostname); host != "" {
			return "http://" + net.JoinHostPort(host, strconv.Itoa(serverPort)) + "/", nil
		}
	}
	return "", nil
}

// warningOf returns the last warning event of a Service, if it can be read.
func (s *session) warningOf(ctx context.Context, name string) string {
	list, err := s.Client.CoreV1().Events(s.namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.name=" + name})
	if err != nil || len(list.Items) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.400s", words.OneLine(list.Items[len(list.Items)-1].Message))
}

// fetchPage accepts only the probe server's own page, and not one from a proxy or a default backend.
func fetchPage(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// RoundTrip is used so that no redirect to another server is followed.
	response, err := (&http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 2*largeReply))
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answers with status %d", url, response.StatusCode)
	case err != nil:
		return fmt.Errorf("%s: the response ended after %d bytes: %w", url, len(body), err)
	case string(body) != strings.Repeat("x", largeReply):
		return fmt.Errorf("%s serves a page that is not the probe's", url)
	}
	return nil
}
