package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

const onAirGap = whatIsReal + "The public registries are simulated too. The company's registry is go-containerregistry's.\n" +
	"\nStarting two Linux nodes with Flannel and a log agent, and two Windows hosts...\n"

const pushMirror = "mirror --check --push"

const closedNetwork = `apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
pools:
  - name: win
    windows: 2022
    hosts: [win-1, win-2]
    prePull: [mcr.microsoft.com/windows/servercore:ltsc2022]
mirror:
  folder: mirror
  registry: ` + sim.CompanyRegistry + `/dormer
extraCAs: [` + lab.CompanyCAFile + `]
`

// setUpAirGap saves the mirror's folder, and then cuts the lab off from its internet.
func (s scene) setUpAirGap(ctx context.Context) error {
	for _, host := range s.Hosts {
		host.Change(func(state *winhost.State) { state.Containers = "Installed" })
	}
	fmt.Print("\n$ cat dormer.yaml\n" + closedNetwork + "(The lab adds its SSH configuration, and the checksums of its stand-ins.)\n")
	if err := os.WriteFile(s.Path("dormer.yaml"), []byte(closedNetwork+s.SSHSettings()+s.Mirror.Checksums), 0o600); err != nil {
		return err
	}
	if err := s.command(ctx, "mirror --save"); err != nil {
		return err
	}
	s.Mirror.Stop()
	s.Internet.Disconnected.Store(true)
	fmt.Println("\n(The download sites and the public registries are stopped now.)")
	return nil
}

func (s scene) airGap(ctx context.Context) error {
	if err := s.setUpAirGap(ctx); err != nil {
		return err
	}
	if err := s.command(ctx, pushMirror); err != nil {
		return err
	}

	kubelet := filepath.Join(s.Dir, "mirror/files/dl.k8s.io", s.Version, "bin/windows/amd64/kubelet.exe")
	whole, err := os.ReadFile(kubelet)
	if err != nil {
		return err
	}
	fmt.Println("\n(The lab damages kubelet.exe in the folder.)")
	if err := errors.Join(os.WriteFile(kubelet, whole[1:], 0o600),
		s.expectExit(ctx, 2, "apply --yes --allow-outage"), os.WriteFile(kubelet, whole, 0o600)); err != nil {
		return err
	}
	if touched := slices.Concat(s.Hosts[0].Files(), s.Hosts[1].Files()); len(touched) > 0 {
		return errors.New("dormer wrote to a host although a download was damaged: " + strings.Join(touched, ", "))
	}
	fmt.Println("(dormer has written no file to any host. The lab restores kubelet.exe.)")
	for _, line := range []string{"apply --yes --allow-outage", "verify", "status"} {
		if err := s.command(ctx, line); err != nil {
			return err
		}
	}
	fmt.Printf("\nPulled on win-1 before it joined: %s.\n\n%s", strings.Join(s.Hosts[0].Pulled(), " as "), whatIsReal)
	return nil
}
