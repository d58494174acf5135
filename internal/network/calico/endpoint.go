package calico

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
)

var dataPath = []string{"data"}

func endpointData(endpoint string) map[string]string {
	host, port, _ := net.SplitHostPort(endpoint)
	return map[string]string{hostKey: host, portKey: port}
}

func endpointMap(data map[string]string) *cluster.Object {
	meta := metav1.ObjectMeta{Namespace: endpointRef.Namespace, Name: endpointRef.Name}
	return cluster.Own(cluster.ConfigMaps, &corev1.ConfigMap{ObjectMeta: meta, Data: data})
}

// planEndpoint gives Calico the API server's address, in a ConfigMap that dormer creates.
func (cal *Provider) planEndpoint(in steps.Input, p *plan.Plan, c network.Cluster) {
	data, owned := cal.endpoint.Is.Data, isOwn(cal.endpoint.Object)
	s := setting{
		Step: outage(endpointStep, "Tell Calico that the API server is at "+c.APIEndpoint,
			"On Windows, Calico must reach the API server before any Service works. "+
				"Linux uses the address too, so calico-node and Typha restart, one at a time."),
		object: cal.endpoint.Object, path: dataPath, value: cluster.JSON(endpointData(c.APIEndpoint)), previous: cal.previousEndpoint(in),
	}
	if cal.isBefore(withPodNetworkEndpoint) {
		s.Reason += " So do calico-kube-controllers and Calico's API server."
	}
	recorded, _ := in.Ledger.EditOf(endpointStep)
	recorded.Before = s.previous
	wasReverting := owned && recorded.Path != nil && in.Ledger.IsUnfinished(endpointStep) && recorded.IsUndoneIn(s.object)
	s.satisfied = !wasReverting && endpointIn(data) != "" && !isService(data[hostKey], []string{c.ServiceCIDR})
	cal.planDNS(in, p, c.APIEndpoint, !s.satisfied)
	switch {
	case s.satisfied:
		if owned {
			p.Objects = append(p.Objects, endpointMap(data))
		}
		if endpointIn(data) != c.APIEndpoint {
			p.Notef("%s names the API server as %s, and dormer does not change it. Windows nodes must reach that address as well as %s.",
				endpointRef, endpointIn(data), c.APIEndpoint)
		}
	case s.object != nil && !wasReverting && (!owned || len(data) > 0):
		p.RequireOwnerChange(cluster.NewEdit(s.object, s.path, s.value),
			fmt.Sprintf("%s has no address that a Windows host can reach, and dormer did not create it.", endpointRef),
			fmt.Sprintf("Delete it, so that dormer can test %s and write that address. "+
				"Or set %s and %s at its source, which in the operator's chart is kubernetesServiceEndpoint.", c.APIEndpoint, hostKey, portKey))
		return
	default:
		if s.object == nil {
			s.object = endpointMap(nil)
		}
		p.Objects = append(p.Objects, endpointMap(endpointData(c.APIEndpoint)))
		p.Cautions = append(p.Cautions, fmt.Sprintf("%s restarts Calico on Linux, and a wrong address breaks it. "+
			"First check that this command gets a response on each Linux node: `curl --cacert /etc/kubernetes/pki/ca.crt https://%s/version`",
			endpointRef, c.APIEndpoint))
		cal.testEndpoint(in, p, &s, c.APIEndpoint)
	}
	cal.set(in, p, s)
}

// previousEndpoint is the ConfigMap's data for the address that Calico had before dormer gave it one.
// If there is no record of that, it is the API server's Service, with which the operator starts.
func (cal *Provider) previousEndpoint(in steps.Input) json.RawMessage {
	edit, recorded := in.Ledger.EditOf(endpointStep)
	if edit.Before != nil {
		return edit.Before
	}
	if cal.linuxAgent != nil && !recorded {
		if had := endpointOf(cal.linuxAgent.Spec.Template.Spec); had != "" {
			return cluster.JSON(endpointData(had))
		}
	}
	service, port := cal.apiService.Is.Spec, 443
	if len(service.Ports) > 0 {
		port = int(service.Ports[0].Port)
	}
	return cluster.JSON(map[string]string{hostKey: service.ClusterIP, portKey: strconv.Itoa(port)})
}

// caller is a Calico component that uses the endpoint, with the network and the DNS settings that it has.
type caller struct {
	verify.Caller
	// where names the caller in the plan. advice is appended to the error if its test fails.
	where, advice string
}

func (cal *Provider) callers(endpoint string) []caller {
	const remedy = ". Make cluster DNS resolve the name, or give the API server's IP address"
	all := []caller{{where: "every Linux node"}}
	if cal.isBefore(withPodNetworkEndpoint) {
		pods := caller{
			verify.Caller{PodNetwork: true}, "the pod network", ". Before 3.32, calico-kube-controllers and Calico's API server use it from there",
		}
		if isName(endpoint) {
			pods.advice += remedy
		}
		all = append(all, pods)
	}
	// The operator reads the ConfigMap into its own environment, so a name that it cannot resolve stops it at its next start.
	if cal.operator != nil && isName(endpoint) && cal.inheritedDNSPolicy() == corev1.DNSClusterFirstWithHostNet {
		pod := cal.operator.Spec.Template.Spec
		all = append(all, caller{
			verify.Caller{DNSPolicy: pod.DNSPolicy, DNSConfig: pod.DNSConfig},
			"a pod with the operator's DNS settings", ". The operator would not start again" + remedy,
		})
	}
	return all
}

func (cal *Provider) testEndpoint(in steps.Input, p *plan.Plan, s *setting, endpoint string) {
	if !in.CanProbe() {
		if !slices.Contains(strings.Fields(cal.proxy.Is.Data["kubeconfig.conf"]), "https://"+endpoint) {
			p.Block(fmt.Sprintf("dormer cannot tell whether Linux nodes reach the API server at %s, and a wrong address would break Calico on them.",
				endpoint),
				"Leave out --no-verify, so that probe pods can test the address.")
			return
		}
		s.Reason += " kube-proxy on Linux uses the same address."
		return
	}
	callers := cal.callers(endpoint)
	places := lists.Map(callers, func(c caller) string { return "from " + c.where })
	s.beforeReason = "The address and its certificate are tested " + strings.Join(places, " and ") + " first."
	s.Access = verify.UDPAccess(namespace)
	s.before = func(ctx context.Context, run *plan.Run) error {
		for _, c := range callers {
			run.Say("testing " + endpoint + " from " + c.where)
			if err := in.Prober.APIEndpoint(ctx, run.Wait, namespace, endpoint, c.Caller); err != nil {
				return fmt.Errorf("testing from %s: %w, so Calico was not given that address%s", c.where, err, c.advice)
			}
		}
		return nil
	}
}

// endpointWriter writes the ConfigMap, and never leaves it empty. The operator would then forget its address,
// and refuse an Installation that has Windows turned on.
type endpointWriter struct {
	edit cluster.Edit
	wait operatorWait
}

func (w endpointWriter) write(ctx context.Context, run *plan.Run, reverse bool) error {
	if !reverse {
		return applyEndpoint(ctx, run.Client, w.edit.After)
	}
	var live snapshot.Typed[configMap]
	if err := get(ctx, run.Client, endpointRef, &live); err != nil || live.Object == nil {
		return err
	}
	isUntouched := w.edit.IsOwnedIn(live.Object) || w.edit.IsUndoneIn(live.Object) || len(live.Is.Data) == 0
	if !live.IsOwn() || !isUntouched {
		return nil
	}
	// Deleting it at once would change nothing, since the operator keeps the last address that it read.
	if err := applyEndpoint(ctx, run.Client, w.edit.Before); err != nil {
		return err
	}
	if err := w.wait.Do(ctx, run); err != nil {
		return err
	}
	return run.Client.Delete(ctx, endpointRef, live.Meta.UID)
}

func applyEndpoint(ctx context.Context, client *cluster.Client, value json.RawMessage) error {
	var data map[string]string
	if err := json.Unmarshal(value, &data); err != nil || endpointIn(data) == "" {
		return fmt.Errorf("%s is not an address of the API server, so %s was not written", value, endpointRef)
	}
	return client.Apply(ctx, endpointMap(data))
}
