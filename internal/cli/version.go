package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/workflow"
)

type versions struct {
	Version    string `json:"version"`
	Platform   string `json:"platform"`
	Containerd string `json:"containerd"`
	Flannel    string `json:"flannel"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show dormer's version and those it installs",
		Args:  noArgs,
		Run: func(*cobra.Command, []string) {
			v := versions{"unknown", runtime.GOOS + "/" + runtime.GOARCH, windows.ContainerdVersion, windows.FlannelVersion}
			if build, ok := debug.ReadBuildInfo(); ok {
				v.Version = build.Main.Version
			}
			workflow.Show(a.Env, v, func(v versions) {
				a.Out.Line(fmt.Sprintf("dormer %s %s\ninstalls containerd %s, Flannel %s and the cluster's own Kubernetes version",
					v.Version, v.Platform, v.Containerd, v.Flannel))
			})
		},
	}
	a.addOutputFlag(cmd)
	return cmd
}
