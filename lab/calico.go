package lab

import (
	"context"

	"dormer.dev/dormer/lab/tigera"
)

func (l *Lab) startCalico(ctx context.Context, options tigera.Options) (err error) {
	l.Tigera, err = tigera.Start(ctx, l.life, l.ControlPlane, l.Path("tigera"), options.V3CRDs)
	if err != nil {
		return err
	}
	l.running.Go(l.Tigera.Wait)
	if options.Later {
		return nil
	}
	if err := l.Tigera.Install(ctx, options); err != nil {
		return err
	}
	return l.AwaitLinux(ctx)
}
