package main

import (
	"context"
	"errors"
	"fmt"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/tigera"
)

var (
	withCalico = lab.Options{ExtraWorkers: 1, Hosts: 2, Calico: &tigera.Options{}}
	onCalico   = whatIsReal + "Calico, its operator and the load balancer are simulated too.\n" +
		"\nStarting three Linux nodes with Calico (IPIP and BGP) and a log agent, and two bare Windows hosts...\n"
)

func (s scene) setUpCalico(ctx context.Context) error {
	go s.Network.Balance(ctx, s.Linux[1].Machine)
	return s.initialize(ctx)
}

// calico runs the main demo on Calico, and checks that remove restores the Installation.
func (s scene) calico(ctx context.Context) error {
	installation := func() (string, error) {
		return s.Kubectl(ctx, "", "get", "installation", "default", "-o", "jsonpath={.spec}")
	}
	before, err := installation()
	if err != nil {
		return err
	}
	if err := s.fromInitToRemove(ctx, "verify --load-balancer"); err != nil {
		return err
	}
	after, err := installation()
	fmt.Printf("Calico's Installation is as it was before: %t.\n", after == before)
	if after != before {
		return errors.Join(err, errors.New("remove did not restore Calico's Installation"))
	}
	return nil
}
