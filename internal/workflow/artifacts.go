package workflow

import (
	"context"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/wait"
)

// allArtifacts lists every file and image that the configuration needs at a site.
func allArtifacts(provider platform.Provider, r platform.Request, site artifact.Site, withProbes bool) (artifact.Set, error) {
	all, err := provider.Artifacts(r, site)
	if withProbes {
		all = artifact.Join(all, artifact.Probes(site.Config, provider.Info().HasServerCore))
	}
	return all, err
}

// confirmArtifacts blocks the plan if its steps need a file or an image that the nodes would not get.
func (s *session) confirmArtifacts(ctx context.Context, work *planResult, options plan.Options) error {
	p := work.plan
	if len(p.Blockers) > 0 {
		return nil
	}
	var needs artifact.Set
	for _, step := range p.Steps {
		needs = artifact.Join(needs, step.Artifacts)
		// A stage is planned only once its cluster exists, so it may need anything.
		if _, isStage := step.Action.(plan.Stage); isStage {
			all, err := allArtifacts(s.provider, s.request, artifact.WithoutCluster(s.config), !options.NoVerify)
			if err != nil {
				return err
			}
			needs = artifact.Join(needs, all)
		}
	}
	needs = mirror.ConfirmFolder(needs, p)
	if s.Offline || len(needs.Files)+len(needs.Images) == 0 {
		return nil
	}
	return s.withProgress("downloads", "Look for the downloads and images", func(wait.Waiter) error {
		return mirror.NewClient(s.config.ExtraCAs).Confirm(ctx, needs, s.config.Mirror, p)
	})
}
