package lab

import (
	"context"
	"errors"
	"strings"

	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tigera"
	"dormer.dev/dormer/lab/winhost"
)

func (l *Lab) startAzure(ctx context.Context, options capi.Options) (err error) {
	if err := errors.Join(l.startHosts(ctx, 0), l.startCalico(ctx, tigera.Options{Later: true})); err != nil {
		return err
	}
	site := winhost.Site{
		ControlPlane: l.ControlPlane, Network: l.Network, Registry: l.Registry,
		Standin: l.Path("standin"), AuthorizedKeys: l.Path("id_ed25519.pub"),
	}
	l.Azure, err = capi.Start(ctx, l.life, l.Path("azure"), capi.Site{Site: site, Tigera: l.Tigera}, options)
	l.running.Go(l.Azure.Close)
	if err != nil || options.Empty {
		return err
	}
	return l.AwaitLinux(ctx)
}

// FillInAzure completes a file from `dormer init` as its user would, with the lab's account, CIDRs and mirror.
func (l *Lab) FillInAzure(file string) string {
	var pairs []string
	for field, value := range map[string]string{
		"version": l.Version, "location": "westeurope", "subscription": capi.Subscription,
		"tenant": capi.Tenant, "clientID": capi.ClientID, "identity": capi.Identity,
	} {
		pairs = append(pairs, field+`: ""`, field+": "+value)
	}
	pairs = append(pairs, "    controlPlane:",
		"    podCIDR: "+controlplane.PodCIDR+"\n    serviceCIDR: "+controlplane.ServiceCIDR+"\n    controlPlane:")
	return strings.NewReplacer(pairs...).Replace(file) + l.Mirror.settings
}
