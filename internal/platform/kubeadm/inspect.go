package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/workqueue"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// hostResponse is the facts that the script reported on a host, or the error that prevented it.
type hostResponse struct {
	host.Facts
	err            error
	sent, received time.Time
}

func queryHosts[T any](ctx context.Context, machines []T, parallel int, query func(T, context.Context) (host.Facts, error)) []hostResponse {
	responses := make([]hostResponse, len(machines))
	// Every machine is asked even after an interrupt, so that each gets an error in place of empty facts.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallel, len(machines), func(i int) {
		responses[i].sent = time.Now()
		responses[i].Facts, responses[i].err = query(machines[i], ctx)
		responses[i].received = time.Now()
	})
	return responses
}

// Inspect logs in to each host that the plan would change, confirms its identity and runs its preflight checks.
func (c *Cluster) Inspect(ctx context.Context, in steps.Input, p *plan.Plan, parallel int) {
	if c.toIdentify != nil {
		for i, response := range queryHosts(ctx, c.toIdentify, parallel, removableHost.Identify) {
			checkRemoval(in, p, c.toIdentify[i], response)
		}
		return
	}
	hosts := c.hosts(in)
	asked := lists.Where(hosts, func(h poolHost) bool { return slices.ContainsFunc(p.Steps, h.isAccessedBy) })
	responses := queryHosts(ctx, asked, parallel, poolHost.Check)
	checkResponses(in, p, hosts, asked, responses)
	for i, h := range asked {
		checkClock(p, h, responses[i], c.clockAhead)
	}
	c.checkAdapters(p, asked, responses)
}

func (h poolHost) isAccessedBy(step *plan.Step) bool {
	return step.OnHost && step.Target.Host == h.Host.ID()
}

func checkResponses(in steps.Input, p *plan.Plan, hosts, asked []poolHost, responses []hostResponse) {
	addressByName := map[string]string{}
	for i, h := range asked {
		response := responses[i]
		block := func(problem, fix string) { p.Block("Host "+h.Host.Address+": "+problem, fix) }
		if response.err != nil {
			if h.canPostpone(p) {
				postponeSettings(p, h, response.err)
			} else {
				block(response.err.Error()+".", "Fix that and run the command again, or remove the host from the file for now.")
			}
			continue
		}
		if problem, fix := findDuplicate(in, hosts, asked[:i], responses[:i], h, response); problem != "" {
			block(problem, fix)
			continue
		}
		if record, started := in.Ledger.ResetOf(h.Host.ID()); started && len(response.Problems) > 0 {
			p.Note(record.Note())
		}
		// If this is the only step, refusing the plan is clearer than a run that can only fail.
		if len(response.Problems) > 0 && h.canPostpone(p) && len(p.Steps) > 1 {
			postponeSettings(p, h, errors.New(strings.Join(lists.Map(response.Problems, host.Problem.String), " ")))
			continue
		}
		for _, problem := range response.Problems {
			block(problem.Problem, problem.Fix)
		}
		if response.NeedsReboot && !h.pool.AllowReboot {
			block("it lacks the Containers feature, and installing it restarts Windows.",
				fmt.Sprintf("Set allowReboot to true for pool %s. Or run Install-WindowsFeature Containers there, and restart it yourself.",
					h.pool.Name))
		}
		if len(response.Problems) > 0 {
			continue
		}
		switch name := response.NodeName; {
		case h.node != nil && !response.Joined && p.HasStep(h.stepID(stageKind), h.stepID(settingsKind), h.stepID(restartKind)):
			block("it should be node "+h.node.Name+", and has not joined.",
				"Correct its address. If Windows was reinstalled, delete that node and apply again.")
		case h.node != nil:
		case in.Snapshot.Node(name) != nil:
			block("it would join as "+name+", and the cluster has a node of that name.",
				"Set another nodeName for the host, or delete that node if it is left over.")
		case addressByName[name] != "":
			block("it would join as "+name+", and so would "+addressByName[name]+".", "Set nodeName for one of them.")
		default:
			addressByName[name] = h.Host.Address
			describePreparation(in, p.Step(h.stepID(prepareKind)), response.Facts)
		}
	}
}

// findDuplicate describes a new host that is the same machine as another host or an existing node, or a clone of one.
// Both results are empty for any other host.
func findDuplicate(
	in steps.Input, hosts, earlier []poolHost, responses []hostResponse, h poolHost, response hostResponse,
) (problem, fix string) {
	const listOnce = "List each machine once, or correct the address or its entry in the SSH configuration."
	if h.node != nil || response.Identity == nil {
		return "", ""
	}
	for i, other := range responses {
		if other.Identity != nil && other.Identity.SameMachine(*response.Identity) {
			return "it is the same machine as host " + earlier[i].Host.Address + ".", listOnce
		}
	}
	node := in.Snapshot.Node(response.Identity.NodeName)
	if node == nil || !response.Joined {
		return "", ""
	}
	switch owner := hostOfNode(hosts, node); {
	case differ(systemUUID(node), response.Identity.SystemUUID):
		return "it has the kubelet certificate of node " + node.Name + " and another system UUID, so it is a clone of that node.",
			"On the clone, run the script from `dormer export join-script --no-token` with -Action Leave. Then give it a name of its own."
	case owner != nil:
		return fmt.Sprintf("it is the same machine as host %s, which is node %s.", owner.Host.Address, node.Name), listOnce
	case node.Labels[config.PoolLabel] != "":
		return "it has joined already, as " + node.Name + ".",
			"Set nodeName to " + node.Name + " for the host, so that dormer matches it with that node. " +
				"If that is not the machine you meant, correct its address."
	}
	return "", ""
}

// differ reports whether both values are known and they are different.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

func checkRemoval(in steps.Input, p *plan.Plan, h removableHost, response hostResponse) {
	step := p.Step(h.resetStepID())
	if step == nil {
		checkUnusedHost(in, p, h, response)
		return
	}
	block := func(problem, fix string) {
		p.Block("Host "+h.name()+": "+problem, fmt.Sprintf("%s\nIf the right machine is gone for good, run `%s`.", fix, h.forgetCommand()))
	}
	const correct = "Correct the host's address, or its entry in the SSH configuration."
	untrusted, _ := errors.AsType[*host.HostKeyError](response.err)
	switch {
	case untrusted != nil && untrusted.Changed:
		block(untrusted.Error()+".", "It may be another machine. "+correct)
	case response.err != nil:
		step.Reason = "The host could not be checked: " + response.err.Error() +
			". If this step fails, the next remove tries again, and the pins stay."
		p.Notef("Host %s could not be checked, so its reset will probably fail. If it is gone for good, run `%s`.",
			h.name(), h.forgetCommand())
	case h.node == nil && response.Identity != nil && in.Snapshot.Node(response.Identity.NodeName) != nil:
		block("The machine is node "+response.Identity.NodeName+", which has not been drained.",
			correct+" To remove that node, name it in --host.")
	case len(response.Problems) > 0:
		for _, problem := range response.Problems {
			block(problem.Problem, problem.Fix)
		}
	case h.record.Node != "" && response.Identity.NodeName == "" && !h.wasReset(*response.Identity):
		block("The machine has no kubelet, and dormer cannot confirm that it was node "+h.record.Node+".", correct)
	}
}

// wasReset reports whether a machine without a kubelet used to be this node, rather than another machine that never joined.
func (h removableHost) wasReset(machine host.Identity) bool {
	// While the node is Ready, its kubelet may be running on a clone with the same UUID.
	isDown := h.node == nil || !isReady(h.node)
	sameUUID := h.record.SystemUUID != "" && h.record.SystemUUID == machine.SystemUUID
	return slices.Contains(machine.Addresses, h.record.NodeIP) || isDown && sameUUID
}

// checkUnusedHost blocks the removal if a host is still joined although someone has deleted its Node.
// That host could register again, so the pins must stay.
func checkUnusedHost(in steps.Input, p *plan.Plan, h removableHost, response hostResponse) {
	switch {
	case response.err != nil:
		p.Notef("Host %s is not a node, and could not be checked for a kubelet: %s", h.name(), words.Sentence(response.err.Error()))
	case response.Joined && in.Snapshot.Node(response.Identity.NodeName) == nil:
		p.Block(fmt.Sprintf("Host %s has no Node, but is still joined as %s, and would register again when its kubelet restarts.",
			h.name(), response.Identity.NodeName), "Reset it first: dormer remove --host "+words.Shell(h.name()))
	}
}
