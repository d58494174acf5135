package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/verify"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// VerifyOptions are the flags of `dormer verify`.
type VerifyOptions struct {
	Nodes                                    []string
	Image, LinuxImage, WindowsImage, Domain  string
	Probe                                    config.Probe
	ServerCoreImages                         []string
	WithoutLinux, AllowPartial, LoadBalancer bool
	Annotations                              []string
}

// Verify runs the probe pods and shows which checks pass.
func Verify(ctx context.Context, e *Env, o VerifyOptions) error {
	c, err := e.loadOptionalConfig(ctx)
	if err != nil {
		return err
	}
	s, err := e.connect(ctx, c)
	if err != nil {
		return err
	}
	choice, err := o.choice(s.config.Verify)
	if err != nil {
		return err
	}
	prober := s.prober()
	prober.LoadBalancer, err = o.balancer()
	if err != nil {
		return err
	}
	prober.Domain, prober.WithoutLinux = o.Domain, o.WithoutLinux
	prober.LinuxImage = cmp.Or(o.LinuxImage, o.Image, prober.LinuxImage)
	prober.WindowsImage = cmp.Or(o.WindowsImage, o.Image, prober.WindowsImage)

	// This read needs no permission, and gives the clearest error if the cluster cannot be used.
	if _, err := snapshot.ReadIdentity(ctx, s.client()); err != nil {
		return err
	}
	if err := s.client().Require(ctx, prober.Access()); err != nil {
		return err
	}
	var result *verify.Result
	err = s.withProgress("probes", "Run the probes", func(waiter wait.Waiter) (err error) {
		result, err = prober.Windows(ctx, waiter, o.Nodes, choice)
		return err
	})
	if err != nil {
		return err
	}
	if s.Format == JUnit {
		s.Out.JUnit(result, o.AllowPartial)
	} else {
		Show(e, result, s.Out.Matrix)
	}
	return verdictOf(result, o.AllowPartial)
}

// verdictOf returns ErrNo for a failed check, and another error for checks that could not run.
func verdictOf(result *verify.Result, allowPartial bool) error {
	untried, blocked := words.Count(result.Count(verify.NotTried), "check"), result.BlockedChecks()
	switch {
	case result.Passed, result.IsPartial() && allowPartial:
		return nil
	case result.Count(verify.Fail) > 0:
		return ErrNo
	case result.IsPartial() && len(blocked) > 0:
		return fmt.Errorf("%s could not be tried, and the cluster's rules block %s; --allow-partial accepts the gap",
			untried, words.List(blocked))
	case result.IsPartial():
		return fmt.Errorf("%s could not be tried without a Linux probe image; --linux-image names one, and --allow-partial accepts the gap",
			untried)
	}
	return fmt.Errorf("%s could not be tried. The first is %s\nFix the cause, and run `dormer verify` again", untried, result.First())
}

// balancer is nil unless it was asked for.
func (o VerifyOptions) balancer() (*verify.LoadBalancerOptions, error) {
	if !o.LoadBalancer {
		if len(o.Annotations) > 0 {
			return nil, errors.New("--load-balancer-annotation needs --load-balancer")
		}
		return nil, nil
	}
	balancer := &verify.LoadBalancerOptions{Annotations: map[string]string{}}
	for _, pair := range o.Annotations {
		key, value, found := strings.Cut(pair, "=")
		if !found || len(content.IsLabelKey(strings.ToLower(key))) > 0 {
			return nil, fmt.Errorf("--load-balancer-annotation: %q is not allowed; write KEY=VALUE, with a key such as example.com/name", pair)
		}
		balancer.Annotations[key] = value
	}
	return balancer, nil
}

// choice applies the flags to the file's verify block.
func (o VerifyOptions) choice(file config.Verify) (config.Verify, error) {
	images := map[string]string{}
	maps.Copy(images, file.ServerCoreImages)
	for _, value := range o.ServerCoreImages {
		switch year, image, _ := strings.Cut(value, "="); {
		case config.IsImage(value):
			for _, release := range windows.Releases {
				images[config.Year(release)] = value
			}
		case config.IsYear(year) && config.IsImage(image):
			images[year] = image
		default:
			return file, fmt.Errorf("--servercore-image: %q is not allowed; write IMAGE or YEAR=IMAGE, and for YEAR %s",
				value, config.AllowedReleases)
		}
	}
	// An image on the command line selects its probe, even if the file names the other one.
	var implied config.Probe
	if len(o.ServerCoreImages) > 0 && file.Probe == config.AgnhostProbe {
		implied = config.AutoProbe
	} else if len(o.ServerCoreImages) == 0 && cmp.Or(o.WindowsImage, o.Image) != "" {
		implied = config.AgnhostProbe
	}
	return config.Verify{Probe: cmp.Or(o.Probe, implied, file.Probe), ServerCoreImages: images, Skip: file.Skip}, nil
}
