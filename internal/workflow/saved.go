package workflow

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// savePlan writes a plan. about has the configuration and the flags that it was made from.
func (e *Env) savePlan(file *output.File, work *planResult, about plan.Saved) error {
	seen, p := work.input.Snapshot, work.plan
	if seen.ID() == "" {
		return fmt.Errorf("the plan was not saved, because it must name its cluster, and %w", errIdentityForbidden)
	}
	about.ClusterID, about.Server, about.Kubernetes = seen.ID(), seen.Server, seen.GitVersion
	about.SavedAt = time.Now().UTC().Truncate(time.Second)
	about.Options.Namespace = e.Namespace
	data, err := p.Save(about)
	if err != nil {
		return err
	}
	if err := file.Write(data); err != nil {
		return err
	}
	e.ErrOut.Line("Saved. To do exactly this: " + commandLineOf(&about, p, file.Path))
	return nil
}

// commandOf names the command that runs a saved plan.
func commandOf(saved *plan.Saved) string {
	if saved.Remove != nil {
		return "remove"
	}
	return "apply"
}

// commandLineOf includes the flags, such as --allow-outage, that the plan needs.
func commandLineOf(saved *plan.Saved, p *plan.Plan, path string) string {
	line := "dormer " + commandOf(saved) + " --plan " + words.Shell(path)
	for _, harm := range plan.Harms {
		if p.NeedsConsent(harm.Flag) {
			line += " " + harm.Flag
		}
	}
	return line
}

func readSaved(path string) (*plan.Saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return plan.ReadSaved(path, file)
}

// configOf is the configuration that a plan was made from.
func (e *Env) configOf(saved *plan.Saved) (*config.Config, error) {
	if saved.Remove != nil {
		if err := validateRemoval(*saved.Remove); err != nil {
			return nil, err
		}
	}
	if saved.Config == nil {
		return config.Empty(), nil
	}
	return config.Parse("its configuration", saved.Config, e.Providers.PlatformNames()...)
}

// loadSavedPlan reads a plan for command to run. It takes the place of the configuration and of the flags that shaped it.
func (e *Env) loadSavedPlan(path, command string) (*plan.Saved, *config.Config, error) {
	saved, err := readSaved(path)
	if err != nil {
		return nil, nil, err
	}
	if commandOf(saved) != command {
		return nil, nil, fmt.Errorf("%s is a plan for `dormer %s`, so %s does not run it; `dormer show %s` prints it",
			path, commandOf(saved), command, words.Shell(path))
	}
	c, err := e.configOf(saved)
	if err != nil {
		return nil, nil, fmt.Errorf("%s is damaged; save the plan again: %w", path, err)
	}
	e.File, e.fileIsPlan = path, true
	e.Namespace = cmp.Or(e.Namespace, saved.Options.Namespace)
	switch removal := saved.Remove; {
	case removal != nil && removal.Cluster != "":
		c.Cluster.ID = cmp.Or(removal.ClusterUID, c.Cluster.ID)
	case c.CreatesCluster() && strings.Contains(saved.ClusterID, ":"):
		// A cluster that does not exist yet has no UID, only the cloud's name for it, which requireSamePlan compares.
	default:
		c.Cluster.ID = saved.ClusterID
	}
	return saved, c, nil
}

// requireSamePlan refuses a plan that differs from the saved one. If the plan is blocked, the blocker is the better message.
func (s *session) requireSamePlan(saved *plan.Saved, work *planResult) error {
	// Creating and deleting a cluster are planned in a cloud account or a management cluster, which checkIdentity has not compared.
	if id := work.input.Snapshot.ID(); work.lifecycle != nil && id != saved.ClusterID {
		if id == "" {
			return s.cannotIdentify(saved.ClusterID, errIdentityForbidden)
		}
		return fmt.Errorf("%s is for the cluster %s, and this one is %s; check --context, --profile and --region", s.File, saved.ClusterID, id)
	}
	if len(work.plan.Blockers) > 0 {
		return nil
	}
	return saved.Plan().CheckUnchanged(work.plan)
}
