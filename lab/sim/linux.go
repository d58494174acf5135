package sim

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"path"
	"strings"
	"sync/atomic"
)

// Linux is the Runtime of a Linux node.
type Linux struct {
	Machine    *Machine
	Nameserver string
	// Networked is set once a CNI configuration file exists. Like that file, it remains after Flannel's pod has gone.
	Networked atomic.Bool
}

// HasNetwork is part of Runtime.
func (l *Linux) HasNetwork() bool { return l.Networked.Load() }

// SetUpPod is part of Runtime.
func (l *Linux) SetUpPod() (PodNetwork, error) {
	if !l.HasNetwork() {
		return PodNetwork{}, errors.New("cni plugin not initialized")
	}
	return PodNetwork{Nameserver: l.Nameserver, NATExceptions: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")}}, nil
}

// Program is part of Runtime.
func (l *Linux) Program(c *Container) Program {
	switch {
	case strings.Contains(c.Spec.Image, "calico/node:") && c.Env["CALICO_NETWORKING_BACKEND"] != "":
		return l.calicoNode
	case strings.Contains(c.Spec.Image, "calico/kube-controllers:") || strings.Contains(c.Spec.Image, "calico/apiserver:"):
		return calicoController
	case len(c.Command) == 0:
		return nil
	}
	switch path.Base(c.Command[0]) {
	case "flanneld":
		return l.flanneld
	case "kube-proxy":
		return func(ctx context.Context, _ *Container) error {
			l.Machine.Proxy(ctx)
			return nil
		}
	}
	return nil
}

// flanneld reads its configuration once, at its start.
func (l *Linux) flanneld(ctx context.Context, c *Container) error {
	conf, err := ParseFlannelConf(c.Files["/etc/kube-flannel/net-conf.json"])
	if err != nil {
		return err
	}
	tunnel := Tunnel{cmp.Or(conf.Backend.VNI, 1), cmp.Or(conf.Backend.Port, 8472)}
	if err := l.Machine.SetTunnel(tunnel); err != nil {
		return err
	}
	if _, err := LeaseSubnet(ctx, c.inCluster(), cmp.Or(c.Env["NODE_NAME"], c.Pod.Spec.NodeName), FlannelPrefix, conf, tunnel); err != nil {
		return err
	}
	l.Networked.Store(true)
	<-ctx.Done()
	return nil
}
