package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

type verifyOptions struct {
	nodes                                    []string
	image, linuxImage, windowsImage, domain  string
	probe                                    config.Probe
	serverCoreImages                         []string
	withoutLinux, allowPartial, loadBalancer bool
	annotations                              []string
}

// balancer is nil unless it was asked for.
func (o verifyOptions) balancer() (*verify.LoadBalancerOptions, error) {
	if !o.loadBalancer {
		if len(o.annotations) > 0 {
			return nil, errors.New("--load-balancer-annotation needs --load-balancer")
		}
		return nil, nil
	}
	balancer := &verify.LoadBalancerOptions{Annotations: map[string]string{}}
	for _, pair := range o.annotations {
		key, value, found := strings.Cut(pair, "=")
		if !found || len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			return nil, fmt.Errorf("--load-balancer-annotation: %q is not allowed; write KEY=VALUE, with a key such as example.com/name", pair)
		}
		balancer.Annotations[key] = value
	}
	return balancer, nil
}

// choice lays the flags over the file's block.
func (o verifyOptions) choice(file config.Verify) (config.Verify, error) {
	images := map[string]string{}
	maps.Copy(images, file.ServerCoreImages)
	for _, value := range o.serverCoreImages {
		switch year, image, _ := strings.Cut(value, "="); {
		case config.IsImage(value):
			for _, release := range windows.Releases {
				images[config.Year(release)] = value
			}
		case config.IsYear(year) && config.IsImage(image):
			images[year] = image
		default:
			return file, fmt.Errorf("--servercore-image: %q is not allowed; write IMAGE or YEAR=IMAGE, and for YEAR %s", value, config.AllowedReleases)
		}
	}
	// An image on the command line outranks the file's choice of the other probe.
	var implied config.Probe
	if len(o.serverCoreImages) > 0 && file.Probe == config.AgnhostProbe {
		implied = config.AutoProbe
	} else if len(o.serverCoreImages) == 0 && cmp.Or(o.windowsImage, o.image) != "" {
		implied = config.AgnhostProbe
	}
	return config.Verify{Probe: cmp.Or(o.probe, implied, file.Probe), ServerCoreImages: images, Skip: file.Skip}, nil
}

func (a *app) verifyCommand() *cobra.Command {
	var options verifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove scheduling, DNS and traffic with real pods",
		Long: `Run probe pods on every Windows node and on Linux, show what passes, and clean up.
It works on any mixed cluster, with or without a configuration.

On EKS the Windows probe is a PowerShell script on the Server Core image that the
node has cached, so it needs no pull.`,
		Example: "  dormer verify\n  dormer verify --node win-1 --namespace team-a --image registry.example.com/agnhost:2.66.1\n  dormer verify --probe powershell --without-linux --allow-partial",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.open(cmd.Context(), a.loadConfigIfAny)
			if err != nil {
				return err
			}
			return s.verify(cmd.Context(), options)
		},
	}
	a.addCommonFlags(cmd, junitFormat)
	a.addProbeFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.nodes, "node", nil, "Only this Windows `NODE`; may be repeated")
	flags.StringVar(&options.image, "image", "", "A copy of the agnhost `IMAGE`, for both systems")
	flags.StringVar(&options.linuxImage, "linux-image", "", "The same `IMAGE`, for Linux alone")
	flags.StringVar(&options.windowsImage, "windows-image", "", "The same `IMAGE`, for Windows alone")
	addChoice(cmd, &options.probe, "probe", "", "What to run on Windows (default: powershell on EKS, agnhost elsewhere)", config.Probes...)
	flags.StringSliceVar(&options.serverCoreImages, "servercore-image", nil, "The PowerShell probe's image, as `[YEAR=]IMAGE`; may be repeated")
	flags.BoolVar(&options.withoutLinux, "without-linux", false, "Start no probe pod on Linux; the checks that need one are not tried")
	flags.BoolVar(&options.allowPartial, "allow-partial", false, "Do not exit with 2 for checks that lack a Linux image, or that the cluster blocks")
	flags.BoolVar(&options.loadBalancer, "load-balancer", false, "Also fetch a page from Windows through a LoadBalancer Service, which may be public and cost money while it runs")
	flags.StringArrayVar(&options.annotations, "load-balancer-annotation", nil, "`KEY=VALUE` for that Service, such as one that makes it internal; may be repeated")
	flags.StringVar(&options.domain, "cluster-domain", "", "The cluster's DNS `DOMAIN` (default: read from CoreDNS)")
	return cmd
}

func (s *session) verify(ctx context.Context, options verifyOptions) error {
	choice, err := options.choice(s.config.Verify)
	if err != nil {
		return err
	}
	prober := s.prober(false)
	prober.LoadBalancer, err = options.balancer()
	if err != nil {
		return err
	}
	prober.Domain, prober.WithoutLinux = options.domain, options.withoutLinux
	prober.LinuxImage = cmp.Or(options.linuxImage, options.image, prober.LinuxImage)
	prober.WindowsImage = cmp.Or(options.windowsImage, options.image, prober.WindowsImage)

	// This says best why a cluster cannot be used, and needs no permission.
	if _, err := snapshot.ReadIdentity(ctx, s.client); err != nil {
		return err
	}
	if err := s.client.Require(ctx, prober.Access()); err != nil {
		return err
	}
	var result *verify.Result
	err = s.during("probes", "Run the probes", func(waiter wait.Waiter) (err error) {
		result, err = prober.Windows(ctx, waiter, options.nodes, choice)
		return err
	})
	if err != nil {
		return err
	}
	if s.format == junitFormat {
		s.out.JUnit(result, options.allowPartial)
	} else {
		show(s.app, result, s.out.Matrix)
	}
	return verdictOf(result, options.allowPartial)
}

// verdictOf tells a no from an answer with gaps, which is neither a yes nor a no.
func verdictOf(result *verify.Result, allowPartial bool) error {
	untried, blocked := words.Count(result.Count(verify.NotTried), "check"), result.BlockedChecks()
	switch {
	case result.Passed, result.IsPartial() && allowPartial:
		return nil
	case result.Count(verify.Fail) > 0:
		return errNo
	case result.IsPartial() && len(blocked) > 0:
		return fmt.Errorf("%s could not be tried, and the cluster's rules block %s; --allow-partial accepts the gap", untried, words.List(blocked))
	case result.IsPartial():
		return fmt.Errorf("%s could not be tried without a Linux probe image; --linux-image names one, and --allow-partial accepts the gap", untried)
	}
	return fmt.Errorf("%s could not be tried, first %s", untried, result.First())
}
