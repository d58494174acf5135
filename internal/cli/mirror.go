package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/workflow"
)

func (a *app) mirrorCommand() *cobra.Command {
	var o workflow.MirrorOptions
	cmd := &cobra.Command{
		Use:   "mirror",
		Short: "Gather the files and images that a closed network needs",
		Long: `List every file and image that the configuration needs. --save puts them into a
folder, with their checksums, and --push copies that folder's images to your
registry. They can run on different machines. Neither writes to a cluster.`,
		Example: "  dormer mirror\n  dormer mirror --save --kubernetes 1.34.3\n  dormer mirror --check --push",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := validateMirror(o, a.Offline); err != nil {
				return err
			}
			return workflow.Mirror(cmd.Context(), a.Env, o)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.Save, "save", false, "Download what the folder lacks")
	flags.BoolVar(&o.Check, "check", false, "Compare the folder's files and images with their checksums")
	flags.BoolVar(&o.Push, "push", false, "Copy the folder's images to the registry")
	flags.StringVar(&o.Folder, "folder", "", "The `FOLDER` (default: mirror.folder, or "+workflow.DefaultMirrorFolder+")")
	flags.StringVar(&o.Registry, "registry", "", "Where to push, as `HOST[/PATH]` (default: mirror.registry)")
	flags.StringVar(&o.Kubernetes, "kubernetes", "", "List for this `VERSION`, without contacting a cluster")
	flags.StringVar(&o.Calico, "calico", "", "With --kubernetes: the cluster runs this `VERSION` of Calico, and not Flannel")
	flags.StringSliceVar(&o.Images, "image", nil, "One more `IMAGE`; may be repeated")
	return cmd
}

var release = regexp.MustCompile(`^v?\d\.\d{1,3}\.\d{1,3}(-(alpha|beta|rc)\.\d+)?$`)

func validateMirror(o workflow.MirrorOptions, offline bool) error {
	unpullable := slices.IndexFunc(o.Images, func(image string) bool { return !config.IsPullable(image) })
	switch {
	case offline && (o.Save || o.Push):
		return errors.New("--save and --push contact registries, which --offline forbids")
	case !o.Lists() && (o.Kubernetes+o.Calico != "" || len(o.Images) > 0):
		return errors.New("--check and --push work on everything in the folder; --kubernetes, --calico and --image need --save")
	case o.Kubernetes != "" && !release.MatchString(o.Kubernetes):
		return fmt.Errorf("--kubernetes: %q is not allowed; use a whole version, such as 1.34.3", o.Kubernetes)
	case o.Calico != "" && (!release.MatchString(o.Calico) || o.Kubernetes == ""):
		return errors.New("--calico takes a whole version, such as 3.32.1, and needs --kubernetes")
	case o.Registry != "" && !o.Push:
		return errors.New("--registry needs --push")
	case o.Registry != "" && !config.IsRegistry(o.Registry):
		return errors.New("--registry: " + config.AllowedRegistries)
	case unpullable >= 0:
		return fmt.Errorf("--image: %q is not allowed; %s", o.Images[unpullable], config.AllowedImages)
	}
	return nil
}
