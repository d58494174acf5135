package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"dormer.dev/dormer/lab/capi"
)

const whatIsRealOnAzure = `The lab, all on loopback:
  real       two API servers with etcd, scheduler, controller manager, kubeadm, Helm, PowerShell 7 for bootstrap commands
  simulated  Cluster API's controllers and webhooks, Azure, the Tigera operator, the kubelets, the pod network, and Windows itself
Nothing here runs on real Azure or real Windows.
`

const azureCluster = capi.Namespace + "/" + capi.ClusterName

func (s scene) setUpAzure(ctx context.Context) error {
	initialize := "init --azure-cluster " + azureCluster
	if s.scenario.options.Azure.Empty {
		initialize = "init --new --azure-cluster " + azureCluster
	}
	if err := s.command(ctx, initialize); err != nil {
		return err
	}
	fmt.Println("(The lab fills in any empty fields with its own account, and adds its download site.)")
	written, err := os.ReadFile(s.Path("dormer.yaml"))
	return errors.Join(err, os.WriteFile(s.Path("dormer.yaml"), []byte(s.FillInAzure(string(written))), 0o600))
}

func (s scene) azure(ctx context.Context) error {
	return s.throughAzure(ctx, "apply --yes --allow-outage", "remove --all --restore --allow-outage --yes")
}

func (s scene) newAzure(ctx context.Context) error {
	return s.throughAzure(ctx, "apply --yes", "remove --yes --delete-cluster "+azureCluster)
}

// throughAzure runs the demo. It fails if a second apply writes to either cluster, or if a Windows VM still exists after remove.
func (s scene) throughAzure(ctx context.Context, apply, remove string) error {
	start, management := time.Now(), s.Azure.Management
	if err := s.setUpAzure(ctx); err != nil {
		return err
	}
	vms := len(s.Azure.VMs())
	for _, line := range []string{apply, "verify", "status", "check"} {
		if err := s.command(ctx, line); err != nil {
			return err
		}
	}
	before, err := management.Writes()
	inWorkload, failed := s.applyAgain(ctx)
	after, unread := management.Writes()
	if err := errors.Join(err, failed, unread); err != nil {
		return err
	}
	fmt.Printf("(Writes of that second apply: %d in the cluster, %d in the management cluster.)\n", inWorkload, len(after)-len(before))
	if err := s.command(ctx, remove); err != nil {
		return err
	}
	left, misplaced := len(s.Azure.VMs())-vms, s.Registry.TakeMisplacedPods()
	fmt.Printf("\nVMs left behind: %d. Linux pods that were ever bound to a Windows node: %d. The commands took %s.\n\n%s",
		left, len(misplaced), time.Since(start).Round(time.Second), whatIsRealOnAzure)
	if inWorkload > 0 || len(after) > len(before) || left != 0 || len(misplaced) > 0 {
		return errors.New("the second apply wrote something, remove left a VM behind, or a Linux pod was bound to a Windows node")
	}
	return nil
}
