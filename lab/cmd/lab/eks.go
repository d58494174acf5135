package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"dormer.dev/dormer/lab/aws"
)

const whatIsRealOnEKS = `The lab, all on loopback:
  real       etcd, API server, scheduler, controller manager, PowerShell 7 for user data and probes
  simulated  AWS (moto, behind a stand-in for EKS), the kubelets, the pod network, and Windows itself
Nothing here runs on real AWS or real Windows.
`

const restore = "remove --all --restore --yes"

func (s scene) setUpEKS(ctx context.Context) error {
	return s.command(ctx, "init --managed-elsewhere none")
}

// eks adds a managed group to a cluster that the kubeconfig names.
func (s scene) eks(ctx context.Context) error {
	return s.fromApplyToRemove(ctx, restore, "verify", "status", "check")
}

func (s scene) setUpNewEKS(ctx context.Context) error {
	return s.command(ctx, "init --new --eks-cluster shop --region "+s.AWS.Region)
}

// newEKS creates a cluster with Linux and Windows nodes in an empty account, and deletes it again.
func (s scene) newEKS(ctx context.Context) error {
	return s.fromApplyToRemove(ctx, "remove --delete-cluster shop --yes", "verify", "status", "check")
}

// describeJumpHost adds the jump host to ~/.ssh/config, as a user would.
func (s scene) describeJumpHost() error {
	login, err := os.ReadFile(s.AWS.JumpHost().ConfigFile)
	return errors.Join(err, os.MkdirAll(s.Path(".ssh"), 0o700), os.WriteFile(s.Path(".ssh/config"), login, 0o600))
}

func (s scene) initByName() string {
	return "init --eks-cluster " + s.AWS.ClusterName + " --managed-elsewhere none"
}

func (s scene) initByJumpHost() string {
	return s.initByName() + " --jump-host " + s.AWS.JumpHost().Name
}

func (s scene) setUpPrivateEKS(ctx context.Context) error {
	if err := s.describeJumpHost(); err != nil {
		return err
	}
	return s.command(ctx, s.initByJumpHost()+" --create-endpoints --force")
}

// privateEKS runs with no kubeconfig, no public endpoint and no route to the internet.
// It first shows the two errors that a user would meet.
func (s scene) privateEKS(ctx context.Context) error {
	if err := errors.Join(s.describeJumpHost(), s.expectExit(ctx, 2, s.initByName())); err != nil {
		return err
	}
	if err := errors.Join(s.command(ctx, s.initByJumpHost()), s.expectExit(ctx, 2, "apply --yes")); err != nil {
		return err
	}
	return s.fromApplyToRemove(ctx, restore, "verify --allow-partial", "status")
}

// fromApplyToRemove fails if a second apply writes, or if remove does not restore the AWS account.
func (s scene) fromApplyToRemove(ctx context.Context, remove string, then ...string) error {
	start, inventory := time.Now(), s.AWS.Inventory()
	if err := s.scenario.setUp(s, ctx); err != nil {
		return err
	}
	for _, line := range append([]string{"apply --yes"}, then...) {
		if err := s.command(ctx, line); err != nil {
			return err
		}
	}
	calls := len(s.AWS.Calls())
	written, err := s.applyAgain(ctx)
	if err != nil {
		return err
	}
	inAWS := len(slices.DeleteFunc(s.AWS.Calls()[calls:], func(call aws.Call) bool { return !call.Writes }))
	fmt.Printf("(Writes of that second apply: %d in Kubernetes, %d in AWS.)\n", written, inAWS)
	if err := s.command(ctx, remove); err != nil {
		return err
	}
	same, misplaced := slices.Equal(inventory, s.AWS.Inventory()), s.Registry.TakeMisplacedPods()
	fmt.Printf("\nThe AWS account is as it was before: %t. Linux pods that were ever bound to a Windows node: %d. The commands took %s.\n\n%s",
		same, len(misplaced), time.Since(start).Round(time.Second), whatIsRealOnEKS)
	if written+inAWS+len(misplaced) > 0 || !same {
		return errors.New("the second apply wrote something, remove did not restore the account, or a Linux pod was bound to Windows")
	}
	return nil
}
