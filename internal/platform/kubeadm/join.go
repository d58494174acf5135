package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// tokenLife covers one join of a host that is prepared already. The pool's commands run after the token is made, and may install software.
func (m member) tokenLife() time.Duration {
	if len(m.pool.PreJoinCommands) > 0 {
		return 2 * time.Hour
	}
	return 15 * time.Minute
}

func (k *Cluster) joinStep(m member, needs []string, installed string) *plan.Step {
	step := &plan.Step{
		ID: m.joinStep(), Target: m.target(), Needs: needs, OnHost: true, Impact: plan.Impact{Effect: plan.Adds}, Tracking: plan.WhileRunning,
		Description: fmt.Sprintf("Join %s to pool %s", m.Host.Address, m.pool.Name),
		Reason:      "It registers without a taint, as the file asks.",
		Inputs:      []plan.Input{{Name: "script", Value: cluster.Digest(m.Script)}},
		Access:      slices.Concat(tokens.Access("create", "deletecollection"), cluster.Nodes.Named("", "").Access("get", "update")),
		Action:      join{k, m, installed},
		Does:        []impact.Operation{impact.Join{cmp.Or(m.node, placement.FutureNode(m.pool, cmp.Or(m.Host.NodeName, m.Host.ID())))}},
	}
	if commands := m.pool.PreJoinCommands; len(commands) > 0 && m.node == nil {
		step.Changes = []plan.Change{{Object: "Commands that run first on " + m.Host.Address, After: strings.Join(commands, "\n") + "\n"}}
	}
	if len(m.pool.Taints) > 0 {
		step.Reason = "It registers with the taint " + strings.Join(m.pool.Taints, " and ") + "."
	}
	step.Reason += " Its join token is deleted once used."
	if m.node != nil {
		step.Description, step.Reason = "Finish joining "+m.Host.Address+" as "+m.node.Name, "An earlier run did not see it become Ready."
	}
	return step
}

type join struct {
	cluster *Cluster
	member
	installed string
}

func (j join) Do(ctx context.Context, run *plan.Run) error {
	facts, err := j.runScript(ctx, run)
	if err != nil {
		return err
	}
	name := facts.NodeName
	if j.node != nil {
		name = j.node.Name
	}
	run.Output(steps.NodeOutput, name)
	err = awaitReady(ctx, run, name, nil)
	// A host that had joined before may have older programs than the script's.
	if err == nil && len(facts.Outdated) == 0 {
		err = maintenance.RecordInstalled(ctx, run, name, j.installed)
	}
	if err == nil {
		err = maintenance.RecordMetadata(ctx, run, name, maintenance.MetadataOf(j.pool))
	}
	if err == nil {
		err = awaitCloud(ctx, run, name)
	}
	if err != nil {
		return err
	}
	return awaitNetwork(ctx, run, name, j.cluster.addons)
}

// runScript lets the token live no longer than the script runs.
func (j join) runScript(ctx context.Context, run *plan.Run) (facts host.Facts, err error) {
	defer func() {
		ctx, cancel := cluster.CleanupContext(ctx)
		defer cancel()
		err = errors.Join(err, deleteTokens(ctx, run.Client, cluster.OwnSelector+","+config.HostLabel+"="+j.Host.ID()))
	}()
	token, err := j.cluster.NewToken(ctx, run.Client, run.Wait, j.tokenLife(), map[string]string{config.HostLabel: j.Host.ID()})
	if err != nil {
		return facts, err
	}
	return j.Join(ctx, run.Wait, token.Secret)
}
