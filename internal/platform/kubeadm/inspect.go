package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// answer is what a host's script reported, or why it did not.
type answer struct {
	host.Facts
	err             error
	asked, answered time.Time
}

func ask[T any](ctx context.Context, machines []T, parallel int, question func(T, context.Context) (host.Facts, error)) []answer {
	answers := make([]answer, len(machines))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, machine := range machines {
		group.Go(func() error {
			answers[i].asked = time.Now()
			answers[i].Facts, answers[i].err = question(machine, ctx)
			answers[i].answered = time.Now()
			return nil
		})
	}
	_ = group.Wait()
	return answers
}

// Inspect asks each host that the plan would change who it is, and what stands in the way.
func (k *Cluster) Inspect(ctx context.Context, b steps.Input, p *plan.Plan, parallel int) {
	if k.leaving != nil {
		for i, said := range ask(ctx, k.leaving, parallel, leaver.Identify) {
			judgeLeaver(b, p, k.leaving[i], said)
		}
		return
	}
	members := k.members(b)
	asked := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !slices.ContainsFunc(p.Steps, m.logsIn) })
	answers := ask(ctx, asked, parallel, member.Check)
	judgeMembers(b, p, members, asked, answers)
	for i, m := range asked {
		judgeClock(p, m, answers[i], k.clockAhead)
	}
	k.checkAdapters(p, asked, answers)
}

func (m member) logsIn(step *plan.Step) bool {
	return step.OnHost && step.Target.Host == m.Host.ID()
}

func judgeMembers(b steps.Input, p *plan.Plan, members, asked []member, answers []answer) {
	named := map[string]string{}
	for i, m := range asked {
		said := answers[i]
		block := func(problem, fix string) { p.Block("Host "+m.Host.Address+": "+problem, fix) }
		if said.err != nil {
			if m.canWait(p) {
				postponeSettings(p, m, said.err)
			} else {
				block(said.err.Error()+".", "Fix that and run the command again, or take the host out of the file for now.")
			}
			continue
		}
		if problem, found := conflictOf(b, members, asked[:i], answers[:i], m, said); found {
			block(problem.Problem, problem.Fix)
			continue
		}
		if record, begun := b.Ledger.ResetOf(m.Host.ID()); begun && len(said.Problems) > 0 {
			p.Note(record.Note())
		}
		// Where there is no other work, a refusal says more than a run that only fails.
		if len(said.Problems) > 0 && m.canWait(p) && len(p.Steps) > 1 {
			postponeSettings(p, m, problemsAsError(said.Problems))
			continue
		}
		for _, problem := range said.Problems {
			block(problem.Problem, problem.Fix)
		}
		if said.NeedsReboot && !m.pool.AllowReboot {
			block("it lacks the Containers feature, which takes a restart of Windows.",
				fmt.Sprintf("Set allowReboot to true for pool %s. Or run Install-WindowsFeature Containers there, and restart it yourself.", m.pool.Name))
		}
		if len(said.Problems) > 0 {
			continue
		}
		switch name := said.NodeName; {
		case m.node != nil && !said.Joined && cmp.Or(p.Step(m.stageStep()), p.Step(m.settingsStep()), p.Step(m.restartStep())) != nil:
			block("it should be node "+m.node.Name+", and has not joined.", "Correct its address. If it was installed anew, delete that node and apply again.")
		case m.node != nil:
		case b.Snapshot.Node(name) != nil:
			block("it would join as "+name+", and the cluster has a node of that name.", "Set another nodeName for the host, or delete that node if it is left over.")
		case named[name] != "":
			block("it would join as "+name+", and so would "+named[name]+".", "Set nodeName for one of them.")
		default:
			named[name] = m.Host.Address
			describePreparation(b, p.Step(m.prepareStep()), said.Facts)
		}
	}
}

// conflictOf finds a new host whose machine is another host's, or another node's.
func conflictOf(b steps.Input, members, earlier []member, answers []answer, m member, said answer) (host.Problem, bool) {
	const listOnce = "List each machine once, or correct the address or its entry in the SSH configuration."
	if m.node != nil || said.Identity == nil {
		return host.Problem{}, false
	}
	for i, other := range answers {
		if other.Identity != nil && other.Identity.SameMachine(*said.Identity) {
			return host.Problem{Problem: "it is the same machine as host " + earlier[i].Host.Address + ".", Fix: listOnce}, true
		}
	}
	node := b.Snapshot.Node(said.Identity.NodeName)
	if node == nil || !said.Joined {
		return host.Problem{}, false
	}
	switch owner, listed := memberOf(members, node); {
	case differ(systemUUID(node), said.Identity.SystemUUID):
		return host.Problem{
			Problem: "it has the kubelet certificate of node " + node.Name + " and another system UUID, so it is a clone of that node.",
			Fix:     "On the clone, run the script from `dormer export join-script --no-token` with -Action Leave. Then give it a name of its own.",
		}, true
	case listed:
		return host.Problem{Problem: fmt.Sprintf("it is the same machine as host %s, which is node %s.", owner.Host.Address, node.Name), Fix: listOnce}, true
	}
	return host.Problem{
		Problem: "it has joined already, as " + node.Name + ".",
		Fix: "Set nodeName to " + node.Name + " for the host, so that dormer knows the two are one. " +
			"If that is not the machine you meant, correct its address.",
	}, node.Labels[config.PoolLabel] != ""
}

// differ reports whether two values are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

func judgeLeaver(b steps.Input, p *plan.Plan, l leaver, said answer) {
	step := p.Step(l.resetStepID())
	if step == nil {
		judgeUnused(b, p, l, said)
		return
	}
	block := func(problem, fix string) {
		p.Block("Host "+l.name()+": "+problem, fmt.Sprintf("%s\nIf the right machine is gone for good, run `%s`.", fix, l.forgetCommand()))
	}
	const correct = "Correct the host's address, or its entry in the SSH configuration."
	untrusted, _ := errors.AsType[*host.HostKeyError](said.err)
	switch {
	case untrusted != nil && untrusted.Changed:
		block(untrusted.Error()+".", "It may be another machine. "+correct)
	case said.err != nil:
		step.Reason = "The host could not be checked: " + said.err.Error() + ". If this step fails, the next remove tries again, and the pins stay."
		p.Note(fmt.Sprintf("Host %s could not be checked, so its reset will probably fail. If it is gone for good, run `%s`.", l.name(), l.forgetCommand()))
	case l.node == nil && said.Identity != nil && b.Snapshot.Node(said.Identity.NodeName) != nil:
		block("The machine is node "+said.Identity.NodeName+", which has not been drained.", correct+" To remove that node, name it in --host.")
	case len(said.Problems) > 0:
		for _, problem := range said.Problems {
			block(problem.Problem, problem.Fix)
		}
	case l.record.Node != "" && said.Identity.NodeName == "" && !l.wasReset(*said.Identity):
		block("The machine has no kubelet, and nothing shows that it was node "+l.record.Node+".", correct)
	}
}

// wasReset reports whether a machine without a kubelet is the node's, and not some other machine that never joined.
func (l leaver) wasReset(machine host.Identity) bool {
	// While the node is Ready, its kubelet may be running on a clone with the same UUID.
	isDown := l.node == nil || !isReady(l.node)
	return slices.Contains(machine.Addresses, l.record.NodeIP) || isDown && l.record.SystemUUID != "" && l.record.SystemUUID == machine.SystemUUID
}

// judgeUnused keeps the pins for a host that the cluster knows nothing of, because someone has deleted its Node.
func judgeUnused(b steps.Input, p *plan.Plan, l leaver, said answer) {
	switch {
	case said.err != nil:
		p.Note(fmt.Sprintf("Host %s is not a node, and could not be checked for a kubelet: %s", l.name(), words.Sentence(said.err.Error())))
	case said.Joined && b.Snapshot.Node(said.Identity.NodeName) == nil:
		p.Block(fmt.Sprintf("Host %s has no Node, but is still joined as %s, and would register again when its kubelet restarts.",
			l.name(), said.Identity.NodeName), "Reset it first: dormer remove --host "+words.Shell(l.name()))
	}
}
