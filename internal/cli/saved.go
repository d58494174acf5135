package cli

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

// save writes a plan. about holds what it was planned from.
func (a *app) save(file *output.File, found *survey, p *plan.Plan, about plan.Saved) error {
	seen := found.Snapshot
	if seen.ID() == "" {
		return fmt.Errorf("the plan was not saved, because it must name its cluster, and %w", errIdentityForbidden)
	}
	about.ClusterID, about.Server, about.Kubernetes = seen.ID(), seen.Server, seen.GitVersion
	about.SavedAt, about.Options.Namespace = time.Now().UTC().Truncate(time.Second), a.namespace
	data, err := p.Save(about)
	if err != nil {
		return err
	}
	if err := file.Write(data); err != nil {
		return err
	}
	a.errOut.Line("Saved. To do exactly this: " + commandLineOf(&about, p, file.Path))
	return nil
}

// commandOf names the command that carries a saved plan out.
func commandOf(saved *plan.Saved) string {
	if saved.Remove != nil {
		return "remove"
	}
	return "apply"
}

// commandLineOf has the flags of consent that the plan needs.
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
func configOf(path string, saved *plan.Saved) (*config.Config, error) {
	if saved.Remove != nil {
		if err := validateRemoval(*saved.Remove); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", path, err)
		}
	}
	if saved.Config == nil {
		return config.Empty(), nil
	}
	c, err := config.Parse("its configuration", saved.Config)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, nil
}

// loadSaved reads a plan for command to carry out. It takes the place of the configuration and of the flags that shaped it.
func (a *app) loadSaved(path, command string) (*plan.Saved, *config.Config, error) {
	saved, err := readSaved(path)
	if err != nil {
		return nil, nil, err
	}
	if commandOf(saved) != command {
		return nil, nil, fmt.Errorf("%s is a plan for `dormer %s`, so %s does not carry it out; `dormer show %s` prints it",
			path, commandOf(saved), command, words.Shell(path))
	}
	c, err := configOf(path, saved)
	if err != nil {
		return nil, nil, err
	}
	a.file, a.fileIsPlan, a.namespace = path, true, cmp.Or(a.namespace, saved.Options.Namespace)
	switch removal := saved.Remove; {
	case removal != nil && removal.Cluster != "":
		c.Cluster.ID = cmp.Or(removal.ClusterUID, c.Cluster.ID)
	case c.EKS.New != nil && strings.HasPrefix(saved.ClusterID, "arn:"):
		// A cluster that is still to be created has only its ARN, which requireSame compares.
	default:
		c.Cluster.ID = saved.ClusterID
	}
	return saved, c, nil
}

// requireSame refuses a plan that differs from the saved one. A plan that is blocked has the better reason.
func (s *session) requireSame(saved *plan.Saved, found *survey, p *plan.Plan) error {
	// Creating and deleting a cluster are planned in an AWS account or a management cluster, which connect has not compared.
	if id := found.Snapshot.ID(); found.managementOnly && id != saved.ClusterID {
		if id == "" {
			return s.cannotIdentify(saved.ClusterID, errIdentityForbidden)
		}
		return fmt.Errorf("%s is for the cluster %s, and this one is %s; check --context, --profile and --region", s.file, saved.ClusterID, id)
	}
	if len(p.Blockers) > 0 {
		return nil
	}
	return saved.Plan().CheckUnchanged(p)
}
