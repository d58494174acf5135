package eks

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps"
)

// environment names no pod network, because the AMIs have the VPC CNI and kube-proxy built in.
var environment = addon.Environment{Cloud: addon.AWS}

// Artifacts lists what the instances pull. The AMIs have all programs.
func (Provider) Artifacts(r platform.Request, site artifact.Site) (artifact.Set, error) {
	var all artifact.Set
	for _, pool := range site.Config.Pools {
		all = artifact.Join(all, instanceArtifacts(r.Addons.For(environment), site, pool))
	}
	return all, nil
}

// instanceArtifacts lists what a new instance of the pool fetches. Its role lets it log in to ECR.
func instanceArtifacts(addons addon.List, site artifact.Site, pool config.Pool) artifact.Set {
	prePull := artifact.PrePull(site.Config, pool)
	for i, image := range prePull.Images {
		prePull.Images[i].Anonymous = !strings.Contains(image.Name, ".dkr.ecr.")
	}
	return artifact.Join(addons.Artifacts(site), prePull)
}

// declareArtifacts gives the steps that launch instances what those fetch.
func (k *Cluster) declareArtifacts(in steps.Input, p *plan.Plan) {
	for _, pool := range in.Config.Pools {
		for _, step := range p.Steps {
			if step.Target.Pool == pool.Name && step.Impact.Effect == plan.Adds {
				step.Artifacts = instanceArtifacts(k.addons, artifact.SiteOf(in.Config, in.Snapshot), pool)
			}
		}
	}
}

// apiEndpoint turns the cluster's URL into host:port.
func apiEndpoint(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "443"))
}

// ValidateEgress refuses a mirror for downloads, since instances download nothing.
func (Provider) ValidateEgress(c *config.Config, p *plan.Plan) {
	if c.Mirror.Downloads != "" {
		p.Block("mirror.downloads has no effect on EKS, because the AMIs contain every program that a node needs.", "Remove it.")
	}
	if c.EKS.New != nil || len(c.EKS.LinuxPools) > 0 {
		platform.NoteLinuxEgress(c, p)
	}
}
