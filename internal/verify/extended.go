package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// apiServicePort is the port of the Service default/kubernetes in every cluster.
const apiServicePort = 443

// extendedChecks is the second stage, which runs the checks other than pod-to-pod traffic.
// They have their own client pods, because they need more from the cluster, and a refusal must not prevent the other checks.
type extendedChecks struct {
	*session
	result *Result
	linux  linuxSide

	// api is the request to the API server's own address. If that address cannot be read, api is empty and apiUnknown says why.
	api        request
	apiUnknown error
	apiService request
	// secretRefusal is empty unless the Secret could not be made.
	secret, secretRefusal string

	attempts []attempt
	// controls maps a cell to the same request on a path that involves no Windows node.
	controls map[*Cell]attempt
}

// runExtendedChecks runs the second stage. up contains the running Windows servers, and is not empty.
func (s *session) runExtendedChecks(ctx context.Context, result *Result, up []*server, linux linuxSide) error {
	b := &extendedChecks{session: s, result: result, linux: linux, controls: map[*Cell]attempt{}}
	b.apiService = request{Action: connect, Host: "kubernetes.default.svc." + s.domain(ctx), Port: apiServicePort}
	b.api, b.apiUnknown = s.findAPIServer(ctx)
	var err error
	if !s.skips(SecretVolume) {
		b.secret, b.secretRefusal, err = s.createSecret(ctx, up[0].pod)
	}
	if err != nil {
		return err
	}
	for _, own := range up {
		if err := b.addNode(ctx, own); err != nil {
			return err
		}
	}
	err = s.try(ctx, b.attempts, nil)
	refusal, refused := errors.AsType[*refusedError](err)
	if err != nil && !refused {
		return err
	}
	for _, a := range b.attempts {
		a.correctOutcome(refusal)
	}
	return b.compareWithLinux(ctx)
}

// correctOutcome adjusts a cell for what the client's own result does not show. refusal is nil if every pod was admitted.
func (a attempt) correctOutcome(refusal *refusedError) {
	switch cell := a.cell; {
	case refusal != nil && cell.Outcome == NotTried:
		cell.block(refusal.Error(), podRefused)
	case a.mayBeUnsupported && cell.Outcome == Fail:
		cell.Outcome, cell.Cause = Unsupported, &noHairpinOnEKS
	case a.request.usesVolume() && cell.Outcome == NotTried && check.Mentions(cell.Evidence, "MountVolume"):
		cell.Outcome, cell.Cause = Fail, &notMounted
	}
}

// addNode lists the attempts of one Windows node.
func (b *extendedChecks) addNode(ctx context.Context, own *server) error {
	node := own.node
	if cell := b.cellToTry(node, WindowsToAPIServer); cell != nil {
		b.addAPIServer(cell, node)
	}
	if cell := b.cellToTry(node, WindowsToAPIService); cell != nil {
		b.addWithControl(attempt{cell: cell, from: node, request: b.apiService}, b.apiService)
	}
	if cell := b.cellToTry(node, LinuxToWindowsNodePort); cell != nil {
		b.addNodePort(cell, own)
	}
	if cell := b.cellToTry(node, SecretVolume); cell != nil && b.secretRefusal != "" {
		cell.deny(b.secretRefusal, secretRefused)
	} else if cell != nil {
		b.attempts = append(b.attempts, attempt{cell: cell, from: node, request: request{Action: readFile, Path: secretFile, source: b.secret}})
	}
	if cell := b.cellToTry(node, EmptyDirVolume); cell != nil {
		b.attempts = append(b.attempts, attempt{cell: cell, from: node, request: request{Action: writeFile, Path: scratchFile}})
	}
	// This comes last, since it waits for the pod's address, which a kubelet reports once all containers have started.
	if cell := b.cellToTry(node, WindowsToOwnService); cell != nil {
		return b.addHairpin(ctx, cell, node)
	}
	return nil
}

// cellToTry returns a cell that is worth trying. Otherwise it returns nil and, unless the check is skipped, says why in the cell.
func (b *extendedChecks) cellToTry(node *corev1.Node, name Check) *Cell {
	if b.skips(name) {
		return nil
	}
	cell := b.result.Cell(node.Name, name)
	// Every Windows client of the first stage resolves a name.
	if first := b.result.Cell(node.Name, DNSFullName); first.Outcome == NotTried {
		cell.Evidence = first.Evidence
		return nil
	}
	if root := b.result.root(cell); root != cell {
		cell.Evidence = fmt.Sprintf("%s must pass first", root.Check)
		return nil
	}
	return cell
}

func (b *extendedChecks) addWithControl(a attempt, control request) {
	b.attempts = append(b.attempts, a)
	if b.linux.server.failure == "" {
		b.controls[a.cell] = attempt{cell: &Cell{Outcome: NotTried}, from: b.linux.client, request: control}
	}
}

func (b *extendedChecks) addAPIServer(cell *Cell, node *corev1.Node) {
	switch {
	case b.apiUnknown == nil:
		b.addWithControl(attempt{cell: cell, from: node, request: b.api}, b.api)
	case apierrors.IsForbidden(b.apiUnknown):
		cell.deny(words.OneLine(b.apiUnknown.Error()), apiUnreadable)
	default:
		cell.block(words.OneLine(b.apiUnknown.Error()), apiUnreadable)
	}
}

func (b *extendedChecks) addNodePort(cell *Cell, own *server) {
	attempts := b.linux.attemptsAt(cell, own, connect, snapshot.InternalIP(own.node))
	switch {
	case len(attempts) == 0:
	case own.nodePort == 0:
		cell.deny(cmp.Or(own.nodePortRefusal, "the cluster gave the probe's Service no NodePort"), nodePortRefused)
	default:
		attempts[0].request.Port = own.nodePort
		b.addWithControl(attempts[0], request{Action: connect, Host: snapshot.InternalIP(b.linux.server.node), Port: own.nodePort})
	}
}

// addHairpin makes a Service whose only endpoint will be the node's client.
func (b *extendedChecks) addHairpin(ctx context.Context, cell *Cell, node *corev1.Node) error {
	service := &corev1.Service{ObjectMeta: b.meta("hairpin")}
	service.Spec = corev1.ServiceSpec{
		Selector: map[string]string{hairpinLabel: service.Name},
		Ports:    []corev1.ServicePort{{Port: serverPort}},
		// A pod is no longer ready once one of its containers has ended.
		PublishNotReadyAddresses: true,
	}
	services := b.Client.CoreV1().Services(b.namespace)
	refusal, err := b.createOptional(ctx, "a probe Service", creation(services.Create, service))
	if err != nil || refusal != "" {
		cell.deny(refusal, serviceRefused)
		return err
	}
	// The answer to the creation may have been lost.
	list, err := services.List(ctx, metav1.ListOptions{LabelSelector: probeLabel + "=" + service.Name})
	if err != nil {
		return fmt.Errorf("reading a probe Service: %w", err)
	}
	if len(list.Items) == 0 {
		cell.Evidence = "someone deleted the Service " + service.Name
		return nil
	}
	b.attempts = append(b.attempts, attempt{
		cell: cell, from: node, mayBeUnsupported: b.setups[node.Name].onEKS,
		request: request{Action: hairpin, Host: list.Items[0].Spec.ClusterIP, Port: serverPort, source: service.Name},
	})
	return nil
}

// findAPIServer reads the address behind the Service default/kubernetes. The one in the kubeconfig may be a tunnel's or a load balancer's.
func (s *session) findAPIServer(ctx context.Context) (request, error) {
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=kubernetes"}
	list, err := s.Client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).List(ctx, options)
	if err != nil {
		return request{}, err
	}
	for _, slice := range list.Items {
		endpoint, found := lists.Lookup(slice.Endpoints, isReadyEndpoint)
		if found && len(slice.Ports) > 0 && slice.Ports[0].Port != nil {
			return request{Action: connect, Host: endpoint.Addresses[0], Port: int(*slice.Ports[0].Port)}, nil
		}
	}
	return request{}, errors.New("the Service default/kubernetes has no ready endpoint")
}

// compareWithLinux distinguishes a fault of a Windows node from a restriction in the cluster.
// Firewalls and network policies often block these paths on purpose, and then they block Linux too.
func (b *extendedChecks) compareWithLinux(ctx context.Context) error {
	var failed []*Cell
	var controls []attempt
	for _, a := range b.attempts {
		if a.cell.Outcome != Fail || a.request.usesVolume() {
			continue
		}
		failed = append(failed, a.cell)
		if control, exists := b.controls[a.cell]; exists {
			controls = append(controls, control)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	err := b.tryOnce(ctx, controls, nil)
	if _, refused := errors.AsType[*refusedError](err); err != nil && !refused {
		return err
	}
	policies := b.policies(ctx)
	for _, cell := range failed {
		control, exists := b.controls[cell]
		switch {
		case exists && control.cell.Outcome == Fail:
			cell.block(fmt.Sprintf("a Linux pod does not reach %s either: %s", control.request.address(), control.cell.Evidence), closedToLinux)
		case exists && control.cell.Outcome == Pass:
		case len(policies) > 0:
			cell.block(fmt.Sprintf("it failed under the NetworkPolicy %s: %s", words.List(policies), cell.Evidence), underPolicy)
		}
	}
	return nil
}
