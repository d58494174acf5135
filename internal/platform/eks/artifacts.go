package eks

import (
	"cmp"
	"net"
	"net/url"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/pool"
)

// environment names no pod network, because the AMIs have the VPC CNI and kube-proxy built in.
var environment = addon.Environment{Cloud: addon.AWS}

// Artifacts lists what the instances pull. The AMIs have all programs.
func (Provider) Artifacts(r platform.Request, site artifact.Site) (artifact.Set, error) {
	var all artifact.Set
	for _, listed := range site.Config.Pools {
		all = artifact.Join(all, pool.Artifacts(r.Addons.For(environment), site, listed))
	}
	return all, nil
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
