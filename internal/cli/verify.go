package cli

import (
	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/workflow"
)

func (a *app) verifyCommand() *cobra.Command {
	var o workflow.VerifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Test scheduling, DNS and traffic with real pods",
		Long: `Run probe pods on every Windows node and on Linux, show what passes, and clean up.
It works on any mixed cluster, with or without a configuration.

On EKS the Windows probe is a PowerShell script on the Server Core image that the
node has cached, so it needs no pull.`,
		Example: "  dormer verify\n  dormer verify --node win-1 --namespace team-a --image registry.example.com/agnhost:2.66.1\n" +
			"  dormer verify --probe powershell --without-linux --allow-partial",
		Args: noArgs,
		RunE: runWorkflow(a, workflow.Verify, &o),
	}
	a.addCommonFlags(cmd, workflow.JUnit)
	a.addProbeFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Nodes, "node", nil, "Only this Windows `NODE`; may be repeated")
	flags.StringVar(&o.Image, "image", "", "A copy of the agnhost `IMAGE`, for Linux and Windows")
	flags.StringVar(&o.LinuxImage, "linux-image", "", "A copy of the agnhost `IMAGE`, only for Linux")
	flags.StringVar(&o.WindowsImage, "windows-image", "", "A copy of the agnhost `IMAGE`, only for Windows")
	addChoice(cmd, &o.Probe, "probe", "", "What to run on Windows (default: powershell on EKS, agnhost elsewhere)", config.Probes...)
	flags.StringSliceVar(&o.ServerCoreImages, "servercore-image", nil, "The PowerShell probe's image, as `[YEAR=]IMAGE`; may be repeated")
	flags.BoolVar(&o.WithoutLinux, "without-linux", false, "Start no probe pod on Linux; the checks that need one are not tried")
	flags.BoolVar(&o.AllowPartial, "allow-partial", false, "Do not exit with 2 for checks that lack a Linux image, or that the cluster blocks")
	flags.BoolVar(&o.LoadBalancer, "load-balancer", false,
		"Also fetch a page from Windows through a LoadBalancer Service, which may be public and cost money while it runs")
	flags.StringArrayVar(&o.Annotations, "load-balancer-annotation", nil,
		"`KEY=VALUE` for that Service, such as one that makes it internal; may be repeated")
	flags.StringVar(&o.Domain, "cluster-domain", "", "The cluster's DNS `DOMAIN` (default: read from CoreDNS)")
	return cmd
}
