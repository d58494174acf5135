package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// siteOfFile is what the configuration alone says of its cluster.
func (s *session) siteOfFile() mirror.Site {
	c, site := s.config, mirror.Site{Platform: "kubeadm"}
	hasBlock := func(block func(config.Pool) reflect.Value) bool {
		return slices.ContainsFunc(c.Pools, func(pool config.Pool) bool { return !block(pool).IsZero() })
	}
	switch {
	case c.Azure.Cluster != "" || s.azureCluster != "" || hasBlock(func(p config.Pool) reflect.Value { return reflect.ValueOf(p.Azure) }):
		site.Platform = "azure"
	case c.EKS.Cluster != "" || s.reach.Cluster != "" || hasBlock(func(p config.Pool) reflect.Value { return reflect.ValueOf(p.EKS) }):
		site.Platform = "eks"
	}
	site.Platform = cmp.Or(c.Platform, site.Platform)
	if c.Azure.New != nil {
		site.Kubernetes, _ = version.ParseSemantic(c.Azure.New.Version)
	}
	return site
}

func (s *session) siteOf(seen *snapshot.Snapshot) mirror.Site {
	if s.config.Azure.Cluster != "" {
		return mirror.SiteOf("azure", seen)
	}
	return mirror.SiteOf(cmp.Or(s.config.Platform, platform.Detect(seen)), seen)
}

func (s *session) siteOfSurvey(found *survey) mirror.Site {
	if found.platform == nil {
		return s.siteOfFile()
	}
	return s.siteOf(found.Snapshot)
}

// confirmLinks blocks the plan for a file or an image that its steps would not get.
func (s *session) confirmLinks(ctx context.Context, found *survey, p *plan.Plan, options plan.Options) error {
	if len(p.Blockers) > 0 {
		return nil
	}
	site := s.siteOfSurvey(found)
	site.NoVerify = options.NoVerify
	needs := mirror.List(s.config, site)
	// What a stage will do is not known yet, so it needs everything.
	if !slices.ContainsFunc(p.Steps, func(step *plan.Step) bool { _, deferred := step.Action.(plan.Stage); return deferred }) {
		needs = needs.Of(p.IDs())
	}
	if folder := s.config.Mirror.Folder; folder != "" && site.Platform == "kubeadm" {
		mirror.ConfirmFolder(folder, needs.Files, p)
		needs.Files = nil
	}
	if s.offline || len(needs.Files)+len(needs.Images) == 0 {
		return nil
	}
	return s.during("links", "Look for the downloads and images", func(wait.Waiter) error {
		return mirror.NewClient(s.config.ExtraCAs).Confirm(ctx, needs, s.config.Mirror, p)
	})
}
