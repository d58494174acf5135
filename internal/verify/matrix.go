package verify

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
)

// runMatrix runs the Linux-only checks, and every check of each Windows node.
func (s *session) runMatrix(ctx context.Context, result *Result, linux, windows []*corev1.Node, choice config.Verify) error {
	s.skipped = choice.Skip
	defer result.skip(choice.Skip)
	rows := &Result{}
	nodes := s.selectWindowsNodes(rows, windows, choice)
	if !s.WithoutLinux {
		nodes = slices.Insert(nodes, 0, linux[0])
	}
	servers, err := s.startServers(ctx, nodes)
	if err != nil {
		return err
	}
	if s.WithoutLinux {
		servers = slices.Insert(servers, 0, absentServer(linux[0]))
	}
	side := linuxSide{server: servers[0], client: linux[1%len(linux)]}
	suffix := s.suffix(ctx)
	attempts := linuxAttempts(result, side.client, side.server, suffix)
	result.Cells = append(result.Cells, rows.Cells...)
	result.Setups = rows.Setups

	var up []*server
	for _, started := range servers[1:] {
		if started.failure != "" {
			result.notPlaced(started.node.Name, Fail, started.failure)
		} else {
			up = append(up, started)
		}
	}
	var logs sync.WaitGroup
	defer logs.Wait()
	for i, own := range up {
		// The kubelet refuses a pod whose spec.os is not its own.
		result.Cell(own.node.Name, Placement).Outcome = Pass
		attempts = append(attempts, windowsAttempts(result, own, up[(i+1)%len(up)], side, suffix)...)
		cell := result.Cell(own.node.Name, Logs)
		logs.Go(func() { s.readLogs(ctx, cell, own.pod.Name) })
	}
	err = s.try(ctx, attempts, nil)
	if err == nil && len(up) > 0 {
		err = s.runExtendedChecks(ctx, result, up, side)
	}
	if err != nil || s.LoadBalancer == nil {
		return err
	}
	if len(up) == 0 {
		result.Cells = append(result.Cells,
			&Cell{Node: windows[0].Name, Check: LoadBalancer, Outcome: NotTried, Evidence: "no probe pod runs on " + windows[0].Name})
		return nil
	}
	cell := &Cell{Node: up[0].node.Name, Check: LoadBalancer}
	result.Cells = append(result.Cells, cell)
	return s.checkLoadBalancer(ctx, cell, up[0])
}

// selectWindowsNodes adds the cells and chooses the probe for each Windows node. It returns the nodes on which a probe pod can be started.
func (s *session) selectWindowsNodes(result *Result, windows []*corev1.Node, choice config.Verify) []*corev1.Node {
	var admitted []*corev1.Node
	s.setups = map[string]Setup{}
	for _, node := range windows {
		result.add(node.Name, WindowsChecks)
		setup, err := setUp(node, choice, s.WindowsImage)
		if err != nil {
			result.notPlaced(node.Name, NotTried, err.Error())
			continue
		}
		s.setups[node.Name] = setup
		result.Setups = append(result.Setups, setup)
		if snapshot.IsNotReady(node) {
			result.notPlaced(node.Name, Fail, "the node is not Ready: "+snapshot.NotReady(node))
		} else {
			admitted = append(admitted, node)
		}
	}
	return admitted
}

// linuxSide is the Linux end of the checks between Linux and Windows.
type linuxSide struct {
	server *server
	client *corev1.Node
}

// attemptsAt returns the attempt of a Linux client.
// If the Linux server lacks its image, the client would too, so the cell gets that reason.
func (l linuxSide) attemptsAt(cell *Cell, to *server, do action, host string) []attempt {
	if l.server.lacksLinuxImage() {
		to = l.server
	}
	return attemptsAt(cell, l.client, to, do, host)
}

// windowsAttempts lists the attempts of one Windows node. peer is the next node's server, or its own.
func windowsAttempts(result *Result, own, peer *server, linux linuxSide, suffix string) []attempt {
	node := own.node
	cell := func(check Check) *Cell { return result.Cell(node.Name, check) }
	// Resolving the name of any Service shows that DNS works.
	named := linux.server
	if named.failure != "" {
		named = own
	}
	return slices.Concat(
		attemptsAt(cell(DNSShortName), node, named, resolve, named.pod.Name),
		attemptsAt(cell(DNSFullName), node, named, resolve, named.pod.Name+suffix),
		linux.attemptsAt(cell(LinuxToWindowsPod), own, connect, own.podIP()),
		linux.attemptsAt(cell(LinuxToWindowsService), own, connect, own.serviceIP),
		attemptsAt(cell(WindowsToLinuxPod), node, linux.server, connect, linux.server.podIP()),
		attemptsAt(cell(WindowsToLinuxService), node, linux.server, connect, linux.server.serviceIP),
		attemptsAt(cell(WindowsToWindowsPod), node, peer, connect, peer.podIP()),
		attemptsAt(cell(WindowsToWindowsService), node, peer, connect, peer.serviceIP),
		attemptsAt(cell(LargeReplyFromLinux), node, linux.server, fetch, linux.server.podIP()),
		linux.attemptsAt(cell(LargeReplyFromWindows), own, fetch, own.podIP()))
}

func (r *Result) notPlaced(node string, outcome Outcome, why string) {
	for _, check := range WindowsChecks {
		r.Cell(node, check).Evidence = "no probe pod runs on " + node
	}
	cell := r.Cell(node, Placement)
	cell.Outcome, cell.Evidence = outcome, why
}

func (s *session) readLogs(ctx context.Context, cell *Cell, pod string) {
	ctx, cancel := context.WithTimeout(ctx, 40*time.Second)
	defer cancel()
	options := &corev1.PodLogOptions{Container: serverName, LimitBytes: new(int64(1024))}
	cell.Outcome = Pass
	if err := s.Client.CoreV1().Pods(s.namespace).GetLogs(pod, options).Do(ctx).Error(); err != nil {
		cell.Outcome, cell.Evidence = Fail, err.Error()
	}
}
