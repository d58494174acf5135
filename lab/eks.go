package lab

import (
	"context"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

func (l *Lab) startEKS(ctx context.Context, release string, options aws.Options) (err error) {
	l.AWS, err = aws.Start(ctx, l.Path("aws"), options)
	if err != nil {
		return err
	}
	l.ControlPlane, err = controlplane.Start(ctx, l.Path("control-plane"), controlplane.Options{Release: release, Hosted: l.AWS.Hosting()})
	if err != nil {
		return err
	}
	l.Network = sim.NewNetwork(l.Client, aws.Domain)
	l.Linux, err = l.AWS.Host(ctx, aws.Site{ControlPlane: l.ControlPlane, Network: l.Network, Registry: l.Registry})
	if err != nil || options.Empty {
		return err
	}
	return l.AwaitLinux(ctx)
}
