package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dormer.dev/dormer/lab/tools"
)

const onPrevious = whatIsReal + "\nStarting Kubernetes " + tools.Previous + " with Flannel, and two bare Windows hosts...\n"

// setUpUpgrade joins the hosts, and then moves the real control plane up one minor release.
func (s scene) setUpUpgrade(ctx context.Context) error {
	if err := s.initialize(ctx); err != nil {
		return err
	}
	if err := s.command(ctx, "apply --yes --allow-outage --no-verify"); err != nil {
		return err
	}
	fmt.Println("\n(The lab starts a Windows application of three pods, with a disruption budget that keeps two.)")
	if err := s.AddShopWithBudget(ctx); err != nil {
		return err
	}
	fmt.Printf("(The lab restarts the control plane as %s, and has the Linux nodes report that version.)\n", tools.Newest)
	if err := s.Upgrade(ctx, tools.Newest); err != nil {
		return err
	}
	return s.UpgradeLinux(ctx)
}

// upgrade upgrades the hosts to the control plane's version, under a PodDisruptionBudget.
func (s scene) upgrade(ctx context.Context) error {
	if err := s.setUpUpgrade(ctx); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watched := s.WatchShop(watching)
	for _, line := range []string{"status", "apply --yes", "status"} {
		if err := s.command(ctx, line); err != nil {
			return err
		}
	}
	stop()
	fewest := <-watched
	kubelets, err := s.Kubectl(ctx, "", "get", "nodes", "-l", "kubernetes.io/os=windows", "-o", "jsonpath={..kubeletVersion}")
	if err != nil {
		return err
	}
	written, err := s.applyAgain(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nThe Windows kubelets: %s. The fewest ready pods of the application: %d of 3. Writes of the second apply: %d.\n",
		kubelets, fewest, written)
	if strings.Count(kubelets, s.Version) != len(s.Hosts) || fewest < 2 || written > 0 {
		return errors.New("a kubelet was not upgraded, the disruption budget was violated, or the second apply wrote something")
	}
	return nil
}
