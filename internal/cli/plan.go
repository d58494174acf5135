package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/wait"
)

func (a *app) addPlanFlags(cmd *cobra.Command, options *plan.Options, full *bool) {
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&options.Until, "until", "", "Do only this `STEP` and those it needs, such as an outage in its own window")
	cmd.Flags().BoolVar(&options.NoVerify, "no-verify", false, "Run no probe pods, before or after")
	cmd.Flags().BoolVar(&options.RestartServices, "restart-services", false, "Also make the waiting changes that restart services on Windows nodes")
	addFullFlag(cmd, full)
	cmd.Flags().IntVar(&a.parallel, "parallel", defaultParallel, "How many steps or hosts to work on at once")
}

func (a *app) planCommand() *cobra.Command {
	var options plan.Options
	var out string
	var full, exitCode, skipHosts bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show each step with its diff, its reason and its impact",
		Long: `Show what apply would do. It needs only read access to the cluster, and
changes nothing there or on the hosts, which it checks over SSH. Unless
--offline, it confirms that the downloads and images of its steps exist.`,
		Example: "  dormer plan --out change.plan\n  dormer plan --exit-code --skip-hosts",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.load(cmd.Context(), a.loadConfig)
			if err != nil {
				return err
			}
			file, err := a.prepareOutput(out, planOutput, c)
			if err != nil {
				return err
			}
			s, err := a.connect(cmd.Context(), c)
			if err != nil {
				return err
			}
			found, p, err := s.plan(cmd.Context(), options)
			if err != nil {
				return err
			}
			if err := s.inspect(cmd.Context(), found, p, options, skipHosts); err != nil {
				return err
			}
			a.showPlan(found, p, full)
			if err := p.Refusal(); err != nil {
				return err
			}
			if file != nil {
				if err := a.save(file, found, p, plan.Saved{Config: cluster.JSON(s.config), Options: options}); err != nil {
					return err
				}
			}
			if exitCode && len(p.Steps) > 0 {
				return errNo
			}
			return nil
		},
	}
	a.addPlanFlags(cmd, &options, &full)
	a.addProbeNamespaceFlag(cmd)
	cmd.Flags().Var(fileName{&out}, "out", "Save the plan to this `FILE`, for show and apply --plan")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "Exit with 1 if there are steps")
	cmd.Flags().BoolVar(&skipHosts, "skip-hosts", false, "Do not contact the hosts")
	return cmd
}

func (a *app) showPlan(found *survey, p *plan.Plan, full bool) {
	show(a, report.NewPlan(report.ClusterOf(found.Snapshot), p), func(shown report.Plan) { a.out.Plan(shown, full) })
}

// plan reads the cluster and works out the steps. joining is for a command that lets nodes into pools without a step.
func (s *session) plan(ctx context.Context, options plan.Options, joining ...config.Pool) (*survey, *plan.Plan, error) {
	found, p, err := s.planSteps(ctx, options)
	if err == nil {
		found.gate(p, options, joining)
		p.AssessImpact(found.Snapshot)
		mirror.Refuse(s.config, s.siteOfSurvey(found).Platform, p)
	}
	return found, p, err
}

func (s *session) planSteps(ctx context.Context, options plan.Options) (*survey, *plan.Plan, error) {
	planCreation := s.planEKSCreation
	if s.management != nil {
		planCreation = s.planAzureCreation
	}
	if found, p, err := planCreation(ctx, options); p != nil || err != nil {
		return found, p, err
	}
	found, err := s.survey(ctx)
	if err != nil {
		return nil, nil, err
	}
	found.NoVerify, found.RestartServices = options.NoVerify, options.RestartServices
	p := platform.Begin(found.Input)
	found.platform.Plan(found.Input, p)
	guard.PruneRuntimeClasses(found.Input, p)
	return found, p, until(p, options.Until)
}

func until(p *plan.Plan, step string) error {
	// A blocker may be the reason why the step is missing, and is the better message.
	if step != "" && (p.Refusal() == nil || p.Step(step) != nil) {
		return p.Until(step)
	}
	return nil
}

func needsHosts(p *plan.Plan) bool {
	return p.InspectsHosts || slices.ContainsFunc(p.Steps, func(step *plan.Step) bool { return step.OnHost })
}

// inspect asks the sites and then the hosts that the steps need. After a dead link, no host is logged in to.
func (s *session) inspect(ctx context.Context, found *survey, p *plan.Plan, options plan.Options, skipHosts bool) error {
	blockers := len(p.Blockers)
	if err := s.confirmLinks(ctx, found, p, options); err != nil || len(p.Blockers) > blockers {
		return err
	}
	return s.inspectHosts(ctx, "apply", found, p, skipHosts)
}

// inspectHosts takes the name of the command that carries the plan out.
func (s *session) inspectHosts(ctx context.Context, command string, found *survey, p *plan.Plan, skipHosts bool) error {
	if !needsHosts(p) {
		return nil
	}
	if skipHosts {
		p.Note("The hosts were not checked. " + command + " checks them before it changes anything.")
		return nil
	}
	return s.during("hosts", "Check the hosts", func(wait.Waiter) error {
		found.platform.Inspect(ctx, found.Input, p, s.parallel)
		return context.Cause(ctx)
	})
}
