package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dormer.dev/dormer/lab/tools"
)

// legacyApp has an image for Server 2019, but the lab's nodes run Server 2022.
const legacyApp = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      runtimeClassName: windows-2022
      containers: [{name: iis, image: "registry.example.com/shop:windows-ltsc2019", resources: {limits: {memory: 800m}}}]
`

// setUpBroken joins the hosts, and then lets two things go wrong.
func (s scene) setUpBroken(ctx context.Context) error {
	if err := s.initialize(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.command(ctx, "apply --yes --allow-outage"), s.command(ctx, "check")); err != nil {
		return err
	}
	fmt.Println("\n(Someone deletes kube-proxy for Windows, and deploys an old application.)")
	_, deleted := s.Kubectl(ctx, "", "-n", "kube-system", "delete", "daemonset", "dormer-kube-proxy-windows", "--cascade=foreground")
	_, created := s.Kubectl(ctx, legacyApp, "create", "-f", "-")
	if err := errors.Join(deleted, created); err != nil {
		return err
	}
	// check must find both pods failing, and not still starting.
	return tools.Until(ctx, func() bool {
		reasons, _ := s.Kubectl(ctx, "", "-n", "default", "get", "pods", "-l", "app=shop", "-o", "jsonpath={..waiting.reason}")
		return strings.Count(reasons, "ErrImagePull") == 2
	})
}

// diagnose checks a cluster before it has Windows nodes, and again once things have gone wrong.
func (s scene) diagnose(ctx context.Context) error {
	if err := s.expectExit(ctx, 1, "check"); err != nil {
		return err
	}
	if err := s.setUpBroken(ctx); err != nil {
		return err
	}
	defer fmt.Print("\n" + whatIsReal)
	return errors.Join(s.expectExit(ctx, 1, "check --symptom dns"),
		s.command(ctx, "bundle --out cluster.json.gz"), s.expectExit(ctx, 1, "check cluster.json.gz"))
}
