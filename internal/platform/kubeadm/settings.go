package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

func (m member) settingsStep() string { return settingsKind.ID(m.Host.ID()) }

func (k *Cluster) egress(c *config.Config, pool config.Pool) config.Egress {
	own := strings.Split(k.serviceCIDR+","+k.podCIDR, ",")
	for _, endpoint := range []string{k.endpoint, k.advertised} {
		name, _, _ := net.SplitHostPort(endpoint)
		own = append(own, name)
	}
	return c.EgressOf(pool, own...)
}

// planSettings gives hosts that have joined all that needs no restart. A change of the egress comes first, one host at a time,
// since all that follows may need a new CA. It returns the other hosts that are due, for addIsolatedSettings.
func (k *Cluster) planSettings(b steps.Input, p *plan.Plan, members []member) (isolated []member) {
	for _, m := range members {
		p.Satisfied(m.settingsStep())
		switch {
		case !m.isInPool():
		case m.node.Labels[egressLabel] != m.setup.Egress.Digest:
			p.Then(settingsStep(m))
		case b.Ledger.IsUnfinished(m.settingsStep()):
			isolated = append(isolated, m)
		case m.setup.hasState(m.node):
		case snapshot.NotReady(m.node) != "":
			// A host that is down must not keep others from joining.
			p.Note(fmt.Sprintf("Node %s gets its new permissions and firewall rules once it is Ready again.", m.node.Name))
		default:
			isolated = append(isolated, m)
		}
	}
	for _, pool := range b.Config.Pools {
		k.noteUnlisted(b, p, members, pool)
	}
	return isolated
}

// addIsolatedSettings puts steps at the head of a complete plan, so that only their own hosts' steps need them.
func addIsolatedSettings(p *plan.Plan, members []member) {
	var steps []*plan.Step
	for _, m := range members {
		step := settingsStep(m)
		step.Isolated = true
		steps = append(steps, step)
		for _, other := range p.Steps {
			// An upgrade needs it through its staging.
			if m.logsIn(other) && other.ID != m.upgradeStep() {
				other.Needs = slices.Concat([]string{step.ID}, other.Needs)
			}
		}
	}
	p.Steps = slices.Concat(steps, p.Steps)
}

// canWait reports whether all that the plan has for a host is settings on which no other step relies.
func (m member) canWait(p *plan.Plan) bool {
	other := func(step *plan.Step) bool { return m.logsIn(step) && step.ID != m.settingsStep() }
	return p.Step(m.settingsStep()) != nil && !slices.ContainsFunc(p.Steps, other) && m.node.Labels[egressLabel] == m.setup.Egress.Digest
}

// postponeSettings makes a host's step fail alone, so that the other hosts are still secured and joined.
func postponeSettings(p *plan.Plan, m member, cause error) {
	p.Fail(m.settingsStep(), fmt.Errorf("%s keeps its old settings: %w", m.Host.Address, cause))
	p.Step(m.settingsStep()).Reason = "The host did not pass its checks, so this step will fail. No other step needs it."
	p.Note(fmt.Sprintf("Host %s keeps its old settings: %s Apply again once that is fixed, or take the host out of the file for now.",
		m.Host.Address, words.Sentence(cause.Error())))
}

func problemsAsError(problems []host.Problem) error {
	var said []string
	for _, problem := range problems {
		said = append(said, problem.Problem, problem.Fix)
	}
	return errors.New(strings.Join(said, " "))
}

// noteUnlisted says how to update the nodes whose hosts dormer cannot log in to.
func (k *Cluster) noteUnlisted(b steps.Input, p *plan.Plan, members []member, pool config.Pool) {
	setup := k.setup(b.Config, pool)
	var behind []string
	// A host may differ from its labels, and only a drained node may restart.
	first, action := "", "Configure -NoRestart"
	for _, node := range b.NodesOf(pool.Name) {
		_, listed := memberOf(members, node)
		restarts := setup.causeFor(node) != noCause
		if listed || !restarts && setup.hasState(node) {
			continue
		}
		behind = append(behind, node.Name)
		if restarts {
			first, action = "drain the node, since its services restart, and ", "Configure"
		}
	}
	if len(behind) > 0 {
		p.Note(fmt.Sprintf("The settings of %s are not current, and the file does not say how to reach such a host. "+
			"To update one, %srun the script from `dormer export join-script --no-token --pool %s` there with -Action %s -NodeName NODE. "+
			"Then: kubectl label node NODE --overwrite %s", words.List(behind), first, pool.Name, action, labelArguments(setup.labels())))
	}
}

// labelArguments is for kubectl, which deletes a label whose name ends in a dash.
func labelArguments(labels map[string]string) string {
	pairs := config.LabelPairs(labels)
	for i, pair := range pairs {
		if name, empty := strings.CutSuffix(pair, "="); empty {
			pairs[i] = name + "-"
		}
	}
	return strings.Join(pairs, " ")
}

func settingsStep(m member) *plan.Step {
	labels := m.setup.labels()
	// The services stay as they are, and the new egressLabel would no longer say what they have.
	labels[servicesLabel] = m.setup.servicesOf(m.node).String()
	return &plan.Step{
		ID: m.settingsStep(), Target: m.target(), OnHost: true, Impact: plan.Impact{Effect: plan.Changes}, Tracking: plan.WhileRunning,
		Description: "Update the permissions, firewall rules and other settings of " + m.Host.Address,
		Reason:      "The file or this dormer asks for other settings than the host has. No service is restarted.",
		Inputs:      []plan.Input{{Name: "script", Value: cluster.Digest(m.Script)}},
		Changes:     []plan.Change{{Object: "Settings on " + m.Host.Address, After: m.setup.describeState()}},
		Artifacts:   artifact.Set{Images: m.setup.artifacts.Images},
		Access:      cluster.Nodes.Named("", m.node.Name).Access("get", "patch"),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			if err := m.Configure(ctx, run.Wait); err != nil {
				return err
			}
			return labelNode(ctx, run, m.node.Name, labels)
		}),
	}
}

// labelNode deletes the labels whose value is empty.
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
