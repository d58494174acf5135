package kubeadm

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

func (c *Cluster) egress(cfg *config.Config, pool config.Pool) config.Egress {
	own := strings.Split(c.serviceCIDR+","+c.podCIDR, ",")
	for _, endpoint := range []string{c.endpoint, c.advertised} {
		name, _, _ := net.SplitHostPort(endpoint)
		own = append(own, name)
	}
	return cfg.EgressOf(pool, own...)
}

// planSettings updates the settings of joined hosts that need no restart. Egress changes come first, one host at a time,
// because later steps may need a new CA. It returns the other outdated hosts, for addIsolatedSettings.
func (c *Cluster) planSettings(in steps.Input, p *plan.Plan, hosts []poolHost) (independentSettings []poolHost) {
	for _, h := range hosts {
		p.Satisfied(h.stepID(settingsKind))
		switch {
		case !h.isInPool():
		case h.node.Labels[egressLabel] != h.desired.Egress.Digest:
			p.Then(settingsStep(h))
		case in.Ledger.IsUnfinished(h.stepID(settingsKind)):
			independentSettings = append(independentSettings, h)
		case h.desired.matchesState(h.node):
		case !isReady(h.node):
			// A host that is down must not prevent others from joining.
			p.Notef("Node %s gets its new permissions and firewall rules once it is Ready again.", h.node.Name)
		default:
			independentSettings = append(independentSettings, h)
		}
	}
	for _, pool := range in.Config.Pools {
		c.noteUnlisted(in, p, hosts, pool)
	}
	return independentSettings
}

// addIsolatedSettings inserts settings steps at the start of a complete plan. Only the steps on the same host depend on each one.
func addIsolatedSettings(p *plan.Plan, hosts []poolHost) {
	var added []*plan.Step
	for _, h := range hosts {
		step := settingsStep(h)
		step.Isolated = true
		added = append(added, step)
		for _, other := range p.Steps {
			// An upgrade already depends on it through its stage step.
			if h.isAccessedBy(other) && other.ID != h.stepID(upgradeKind) {
				other.Needs = slices.Concat([]string{step.ID}, other.Needs)
			}
		}
	}
	p.Steps = slices.Concat(added, p.Steps)
}

// canPostpone reports whether the host's only step is a settings step that no other step depends on.
func (h poolHost) canPostpone(p *plan.Plan) bool {
	other := func(step *plan.Step) bool { return h.isAccessedBy(step) && step.ID != h.stepID(settingsKind) }
	return p.HasStep(h.stepID(settingsKind)) && !slices.ContainsFunc(p.Steps, other) && h.node.Labels[egressLabel] == h.desired.Egress.Digest
}

// postponeSettings makes only this host's step fail, so that the other hosts are still updated and joined.
func postponeSettings(p *plan.Plan, h poolHost, cause error) {
	p.Fail(h.stepID(settingsKind), fmt.Errorf("%s keeps its old settings: %w", h.Host.Address, cause))
	p.Step(h.stepID(settingsKind)).Reason = "The host did not pass its checks, so this step will fail. No other step needs it."
	p.Notef("Host %s keeps its old settings: %s Apply again once that is fixed, or remove the host from the file for now.",
		h.Host.Address, words.Sentence(cause.Error()))
}

// noteUnlisted explains how to update the nodes that the file does not list, since dormer cannot log in to them.
func (c *Cluster) noteUnlisted(in steps.Input, p *plan.Plan, hosts []poolHost, pool config.Pool) {
	desired := c.desiredStateOf(in.Config, pool)
	var behind []string
	// A host's real settings may differ from its labels, so -NoRestart protects a node that has not been drained.
	first, action := "", "Configure -NoRestart"
	for _, node := range unlistedNodes(in, hosts, pool) {
		restarts := desired.restartCauseOf(node) != noRestartNeeded
		if !restarts && desired.matchesState(node) {
			continue
		}
		behind = append(behind, node.Name)
		if restarts {
			first, action = "drain the node, since its services restart, and ", "Configure"
		}
	}
	if len(behind) > 0 {
		p.Notef("The settings of %s are out of date, and dormer cannot log in to a host that is not in the file. "+
			"To update one, %srun the script from `dormer export join-script --no-token --pool %s` there with -Action %s -NodeName NODE. "+
			"Then: kubectl label node NODE --overwrite %s", words.List(behind), first, pool.Name, action, labelArguments(desired.labels()))
	}
}

// labelArguments formats labels for `kubectl label`, where a name followed by a dash deletes the label.
func labelArguments(labels map[string]string) string {
	pairs := config.LabelPairs(labels)
	for i, pair := range pairs {
		if name, empty := strings.CutSuffix(pair, "="); empty {
			pairs[i] = name + "-"
		}
	}
	return strings.Join(pairs, " ")
}

func settingsStep(h poolHost) *plan.Step {
	labels := h.desired.labels()
	// The services are not restarted. Their digests are recorded now, because they cannot be derived from the new egressLabel.
	labels[servicesLabel] = h.desired.servicesOf(h.node).String()
	return &plan.Step{
		ID: h.stepID(settingsKind), Target: h.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Changes}, Tracking: plan.WhileRunning,
		Description: "Update the permissions, firewall rules and other settings of " + h.Host.Address,
		Reason:      "The host's settings differ from those that the file and this version of dormer require. No service is restarted.",
		Inputs:      []plan.Input{h.scriptInput()},
		Changes:     []plan.Change{{Object: "Settings on " + h.Host.Address, After: h.desired.describeState()}},
		Artifacts:   artifact.Set{Images: h.desired.artifacts.Images},
		Access:      cluster.Nodes.Named("", h.node.Name).Access("get", "patch"),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			if err := h.Configure(ctx, run.Wait); err != nil {
				return err
			}
			return labelNode(ctx, run, h.node.Name, labels)
		}),
	}
}

// labelNode sets labels on a Node. An empty value deletes the label.
func labelNode(ctx context.Context, run *plan.Run, name string, labels map[string]string) error {
	values := map[string]*string{}
	for key, value := range labels {
		values[key] = nil
		if value != "" {
			values[key] = &value
		}
	}
	patch := cluster.Nest([]string{"metadata", "labels"}, cluster.JSON(values))
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		_, err := run.Client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return wait.Done, err
	})
}
