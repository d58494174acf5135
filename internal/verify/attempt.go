package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// requestsPerPod bounds the containers of the Linux client, which calls every Windows node.
const requestsPerPod = 24

// attempt is one request that fills one cell.
type attempt struct {
	cell    *Cell
	from    *corev1.Node
	request request
	// mayBeUnsupported is set where a failure is normal, and so not worth a second try.
	mayBeUnsupported bool
}

// attemptsAt returns one attempt to reach a server, or none if that server is not running.
func attemptsAt(cell *Cell, from *corev1.Node, to *server, do action, host string) []attempt {
	cell.Peer = to.node.Name
	if cell.Node == to.node.Name {
		cell.Peer = from.Name
	}
	if to.failure != "" {
		cell.Evidence = fmt.Sprintf("no probe server runs on %s: %s", to.node.Name, to.failure)
		cell.NeedsLinuxImage = to.lacksLinuxImage()
		return nil
	}
	return []attempt{{cell: cell, from: from, request: request{Action: do, Host: host, Port: serverPort}}}
}

// lacksLinuxImage reports whether the pod is one for Linux whose image cannot be had.
func (p *probe) lacksLinuxImage() bool {
	return snapshot.OS(p.node) == corev1.Linux && (p.failure == leftOut || cannotPull(p.failure) && !wasAltered(p.failure))
}

// try runs the attempts and fills their cells.
// A failed attempt is repeated once, because kube-proxy and DNS see a new Service a moment after the API server does.
func (s *session) try(ctx context.Context, attempts []attempt, customize func(*corev1.Pod)) error {
	if err := s.tryOnce(ctx, attempts, customize); err != nil {
		return err
	}
	failed := lists.Where(attempts, func(a attempt) bool { return a.cell.Outcome == Fail && !a.mayBeUnsupported })
	if len(failed) == 0 {
		return nil
	}
	if err := wait.Sleep(ctx, 2*time.Second); err != nil {
		return err
	}
	if err := s.awaitDaemons(ctx, failed); err != nil {
		return err
	}
	return s.tryOnce(ctx, failed, customize)
}

func (s *session) tryOnce(ctx context.Context, attempts []attempt, customize func(*corev1.Pod)) error {
	for len(attempts) > 0 {
		var round [][]attempt
		round, attempts = nextRound(attempts)
		if err := s.runRound(ctx, round, customize); err != nil {
			return err
		}
	}
	return nil
}

// nextRound takes one pod's worth of attempts for each node, since a node may have few addresses to spare.
func nextRound(attempts []attempt) (round [][]attempt, later []attempt) {
	for _, a := range attempts {
		i := slices.IndexFunc(round, func(batch []attempt) bool { return batch[0].from.Name == a.from.Name })
		if i < 0 {
			i = len(round)
			round = append(round, nil)
		}
		if len(round[i]) == requestsPerPod {
			later = append(later, a)
			continue
		}
		a.request.Name = fmt.Sprintf("%s-%d", a.request.Action, len(round[i])+1)
		round[i] = append(round[i], a)
	}
	return round, later
}

func (s *session) runRound(ctx context.Context, round [][]attempt, customize func(*corev1.Pod)) error {
	if err := s.deleteClients(ctx); err != nil {
		return err
	}
	for _, batch := range round {
		from := batch[0].from
		requests := lists.Map(batch, func(a attempt) request { return a.request })
		client := &probe{node: from, pod: s.pod("client", from, s.programOn(from).clients(requests)...)}
		for _, r := range requests {
			r.addToPod(client.pod)
		}
		if customize != nil {
			customize(client.pod)
		}
		s.clients = append(s.clients, client)
	}
	if err := s.runPods(ctx, s.clients, hasRun, "probe clients"); err != nil {
		return err
	}
	for i, client := range s.clients {
		for _, a := range round[i] {
			// An inconclusive second attempt does not replace the first attempt's failure.
			switch outcome, evidence, ran := s.programOn(a.from).verdict(client.pod, a.request); {
			case outcome == NotTried && a.cell.Outcome == Fail:
			case outcome == Pass && (a.request.Action == connect || a.request.Action == hairpin) && client.interceptor() != "":
				a.cell.Outcome = NotTried
				a.cell.Evidence = fmt.Sprintf("%sthe container %s, so a proxy may have taken the connection", altered, client.interceptor())
			case ran && outcome == NotTried:
				a.cell.Outcome, a.cell.Evidence = outcome, client.explained(evidence)
			case ran:
				a.cell.Outcome, a.cell.Evidence = outcome, evidence
			default:
				a.cell.Evidence = fmt.Sprintf("the client did not run on %s: %s", a.from.Name, client.failure)
				a.cell.NeedsLinuxImage = client.lacksLinuxImage()
			}
		}
	}
	return nil
}

// deleteClients frees the last round's IP addresses and quota.
// It waits only for pods that are still running, since a finished pod has no address.
// The wait is short, because an unreachable node never confirms the deletion.
func (s *session) deleteClients(ctx context.Context) error {
	last := s.clients
	s.clients = nil
	if len(last) == 0 {
		return nil
	}
	clock := wait.Clock(ctx)
	deadline := clock.Now().Add(min(failureGracePeriod, s.wait.Timeout/2))
	return s.wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		pods, err := s.list(ctx, s.namespace, s.selector(), cluster.Pods)
		if err != nil || clock.Now().After(deadline) {
			return wait.Done, err
		}
		var clients, running []*cluster.Object
		for _, pod := range pods {
			if client := lists.First(last, func(p *probe) bool { return p.pod.Name == pod.Meta.Name }); client != nil {
				clients = append(clients, pod)
				if !snapshot.Summarize(client.pod).Finished {
					running = append(running, pod)
				}
			}
		}
		return awaitPods(running), s.delete(ctx, clients)
	})
}
