// Lab starts the lab. "up SCENARIO" leaves it running, "demo SCENARIO" runs dormer in it,
// "picture" draws the README's picture, and "bench [PART...]" compares dormer with its baselines.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"k8s.io/klog/v2"

	"dormer.dev/dormer/lab/bench"
)

const whatIsReal = `The lab, all on loopback:
  real       etcd, API server, scheduler, controller manager, kubeadm, OpenSSH, PowerShell 7
  simulated  the kubelets, the pod network, the download site, and Windows itself
             (its services, firewall and networking are stand-ins under PowerShell on Linux)
Nothing here runs on real Windows.
`

func main() {
	klog.SetLogger(klog.Logger{})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) > 0 && args[0] == "bench":
		return bench.Run(ctx, args[1:])
	case len(args) == 1 && args[0] == "picture":
		return scenarios["kubeadm"].run(ctx, scene.picture)
	case len(args) != 2 || args[0] != "up" && args[0] != "demo":
		return errors.New("usage: lab up SCENARIO | lab demo SCENARIO | lab picture | lab bench [PART...]")
	}
	chosen, found := scenarios[args[1]]
	if !found {
		return fmt.Errorf("there is no scenario %q; use one of %s", args[1], strings.Join(slices.Sorted(maps.Keys(scenarios)), ", "))
	}
	if args[0] == "up" {
		return chosen.run(ctx, scene.stayUp)
	}
	return chosen.run(ctx, chosen.demo)
}
