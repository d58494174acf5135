package workflow

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// siteOf describes the cluster for the list of files and images. seen is nil if there is no cluster to read.
func siteOf(provider platform.Provider, c *config.Config, seen *snapshot.Snapshot) mirror.Site {
	if seen != nil {
		return mirror.SiteOf(provider.Info().Name, seen)
	}
	site := mirror.Site{Platform: provider.Info().Name}
	if c.Azure.New != nil {
		site.Kubernetes, _ = version.ParseSemantic(c.Azure.New.Version)
	}
	return site
}

// confirmArtifacts blocks the plan if its steps need a file or an image that the nodes would not get.
func (s *session) confirmArtifacts(ctx context.Context, work *planned, options plan.Options) error {
	p := work.plan
	if len(p.Blockers) > 0 {
		return nil
	}
	site := siteOf(s.provider, s.config, nil)
	if work.cluster != nil {
		site = siteOf(s.provider, s.config, work.input.Snapshot)
	}
	site.NoVerify = options.NoVerify
	needs := mirror.List(s.config, site)
	// What a stage will do is not known yet, so it needs everything.
	if !slices.ContainsFunc(p.Steps, func(step *plan.Step) bool { _, deferred := step.Action.(plan.Stage); return deferred }) {
		needs = needs.Of(p.IDs())
	}
	if folder := s.config.Mirror.Folder; folder != "" && s.provider.Info().HasHosts {
		mirror.ConfirmFolder(folder, needs.Files, p)
		needs.Files = nil
	}
	if s.Offline || len(needs.Files)+len(needs.Images) == 0 {
		return nil
	}
	return s.withProgress("links", "Look for the downloads and images", func(wait.Waiter) error {
		return mirror.NewClient(s.config.ExtraCAs).Confirm(ctx, needs, s.config.Mirror, p)
	})
}
