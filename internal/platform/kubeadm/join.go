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
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/maintenance"
)

// tokenTTL is long enough for a prepared host to join. preJoinCommands run after the token is created, and may take a long time.
func (h poolHost) tokenTTL() time.Duration {
	if len(h.pool.PreJoinCommands) > 0 {
		return 2 * time.Hour
	}
	return 15 * time.Minute
}

func (c *Cluster) joinStep(h poolHost, needs []string) *plan.Step {
	step := &plan.Step{
		ID: h.stepID(joinKind), Target: h.target(), Needs: needs, OnHost: true,
		Impact: plan.Impact{Effect: plan.Adds}, Tracking: plan.WhileRunning,
		Description: fmt.Sprintf("Join %s to pool %s", h.Host.Address, h.pool.Name),
		Reason:      "The node registers without a taint, as set in the file.",
		Inputs:      []plan.Input{h.scriptInput()},
		Access:      slices.Concat(tokens.Access("create", "deletecollection"), cluster.Nodes.Named("", "").Access("get", "update")),
		Action:      join{c, h},
		Does:        []impact.Operation{impact.Join{cmp.Or(h.node, placement.FutureNode(h.pool, cmp.Or(h.Host.NodeName, h.Host.ID())))}},
	}
	if commands := h.pool.PreJoinCommands; len(commands) > 0 && h.node == nil {
		step.Changes = []plan.Change{{Object: "Pre-join commands on " + h.Host.Address, After: strings.Join(commands, "\n") + "\n"}}
	}
	if len(h.pool.Taints) > 0 {
		step.Reason = "The node registers with the taint " + strings.Join(h.pool.Taints, " and ") + "."
	}
	step.Reason += " Its join token is deleted after use."
	if h.node != nil {
		step.Description = "Finish joining " + h.Host.Address + " as " + h.node.Name
		step.Reason = "An earlier run did not see it become Ready."
	}
	return step
}

type join struct {
	cluster *Cluster
	poolHost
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
	err = waitForReady(ctx, run, name, nil)
	// A host that joined earlier may have older programs than the script would install.
	if err == nil && len(facts.Outdated) == 0 {
		err = maintenance.RecordInstalled(ctx, run, name, skew.Installed(j.desired.Downloads))
	}
	if err == nil {
		err = maintenance.RecordMetadata(ctx, run, name, maintenance.MetadataOf(j.pool))
	}
	if err == nil {
		err = waitForCloudController(ctx, run, name)
	}
	if err != nil {
		return err
	}
	return waitForNetwork(ctx, run, name, j.cluster.addons)
}

// runScript joins the host with a new bootstrap token, and deletes the token as soon as the script ends.
func (j join) runScript(ctx context.Context, run *plan.Run) (facts host.Facts, err error) {
	defer func() {
		ctx, cancel := cluster.CleanupContext(ctx)
		defer cancel()
		err = errors.Join(err, deleteTokens(ctx, run.Client, cluster.OwnSelector+","+config.HostLabel+"="+j.Host.ID()))
	}()
	token, _, err := j.cluster.NewToken(ctx, run.Client, run.Wait, j.tokenTTL(), map[string]string{config.HostLabel: j.Host.ID()})
	if err != nil {
		return facts, err
	}
	return j.Join(ctx, run.Wait, token)
}
