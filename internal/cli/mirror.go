package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

const defaultMirrorFolder = "dormer-mirror"

type mirrorOptions struct {
	kubernetes, calico string
	images             []string
	folder, registry   string
	save, push, check  bool
}

func (a *app) mirrorCommand() *cobra.Command {
	var options mirrorOptions
	cmd := &cobra.Command{
		Use:   "mirror",
		Short: "Gather the files and images that a closed network needs",
		Long: `List every file and image that the configuration needs. --save puts them into a
folder, with their checksums, and --push copies that folder's images to your
registry. The two may run on either side of a gap. Neither writes to a cluster.`,
		Example: "  dormer mirror\n  dormer mirror --save --kubernetes 1.34.3\n  dormer mirror --check --push",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.validate(a.offline); err != nil {
				return err
			}
			load := a.loadConfigIfAny
			if options.lists() {
				load = a.loadConfig
			}
			c, err := load()
			if err != nil {
				return err
			}
			return (&session{app: a, config: c}).mirror(cmd.Context(), options)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&options.save, "save", false, "Fetch what the folder lacks")
	flags.BoolVar(&options.check, "check", false, "Hold all that is in the folder against its checksums")
	flags.BoolVar(&options.push, "push", false, "Copy the folder's images to the registry")
	flags.StringVar(&options.folder, "folder", "", "The `FOLDER` (default: mirror.folder, or "+defaultMirrorFolder+")")
	flags.StringVar(&options.registry, "registry", "", "Where to push, as `HOST[/PATH]` (default: mirror.registry)")
	flags.StringVar(&options.kubernetes, "kubernetes", "", "List for this `VERSION`, and ask no cluster")
	flags.StringVar(&options.calico, "calico", "", "With --kubernetes: the cluster runs this `VERSION` of Calico, and not Flannel")
	flags.StringSliceVar(&options.images, "image", nil, "One more `IMAGE`; may be repeated")
	return cmd
}

// lists is false where the work is on the folder alone.
func (o mirrorOptions) lists() bool { return o.save || !o.push && !o.check }

var release = regexp.MustCompile(`^v?\d\.\d{1,3}\.\d{1,3}(-(alpha|beta|rc)\.\d+)?$`)

func (o mirrorOptions) validate(offline bool) error {
	unpullable := slices.IndexFunc(o.images, func(image string) bool { return !config.IsPullable(image) })
	switch {
	case offline && (o.save || o.push):
		return errors.New("--save and --push contact registries, which --offline forbids")
	case !o.lists() && (o.kubernetes+o.calico != "" || len(o.images) > 0):
		return errors.New("--check and --push work on all that the folder holds; --kubernetes, --calico and --image need --save")
	case o.kubernetes != "" && !release.MatchString(o.kubernetes):
		return fmt.Errorf("--kubernetes: %q is not allowed; use a whole version, such as 1.34.3", o.kubernetes)
	case o.calico != "" && (!release.MatchString(o.calico) || o.kubernetes == ""):
		return errors.New("--calico takes a whole version, such as 3.32.1, and needs --kubernetes")
	case o.registry != "" && !o.push:
		return errors.New("--registry needs --push")
	case o.registry != "" && !config.IsRegistry(o.registry):
		return errors.New("--registry: " + config.AllowedRegistries)
	case unpullable >= 0:
		return fmt.Errorf("--image: %q is not allowed; %s", o.images[unpullable], config.AllowedImages)
	}
	return nil
}

// mirror is for a session that has no connection yet.
func (s *session) mirror(ctx context.Context, options mirrorOptions) (err error) {
	target := config.Mirror{Folder: cmp.Or(options.folder, s.config.Mirror.Folder, defaultMirrorFolder), Registry: cmp.Or(options.registry, s.config.Mirror.Registry)}
	if options.push && target.Registry == "" {
		return errors.New("--push needs a registry: set mirror.registry, or pass --registry")
	}
	var needs mirror.Needs
	var notes []string
	if options.lists() {
		needs, notes, err = s.listNeeds(ctx, options)
		if err != nil {
			return err
		}
	}
	done, client := report.NewMirror(needs, notes), mirror.NewClient(s.config.ExtraCAs)
	var folder mirror.Folder
	if options.save {
		done.Saved = target.Folder
		needs.Images = slices.DeleteFunc(needs.Images, func(image mirror.Image) bool {
			held := target.Contains(image.Source)
			if held {
				done.Notes = append(done.Notes, image.Source+" is a name in the mirror's own registry, so it is neither saved nor pushed.")
			}
			return held
		})
		folder, err = mirror.Create(target.Folder)
		if err == nil {
			err = s.during("save", "Fetch what the folder lacks", func(w wait.Waiter) error { return client.Save(ctx, folder, needs, w.Say) })
		}
	} else if !options.lists() {
		folder, err = mirror.Open(target.Folder)
	}
	damaged := false
	if err == nil && options.check {
		done.Checked = new(mirror.Inventory)
		*done.Checked, err = folder.Check()
		damaged = len(done.Checked.Problems) > 0
	}
	if err == nil && options.push && !damaged {
		err = s.during("push", "Copy the images to "+target.Registry, func(w wait.Waiter) (err error) {
			done.Pushed, err = client.Push(ctx, folder, target, w.Say)
			return err
		})
	}
	if err != nil {
		return err
	}
	show(s.app, done, s.out.Mirror)
	if damaged {
		return errNo
	}
	return nil
}

func (s *session) listNeeds(ctx context.Context, options mirrorOptions) (_ mirror.Needs, notes []string, err error) {
	site := s.siteOfFile()
	if options.kubernetes != "" {
		site.Kubernetes, err = version.ParseSemantic(options.kubernetes)
		if err != nil {
			return mirror.Needs{}, nil, fmt.Errorf("--kubernetes: %w", err)
		}
		if options.calico != "" {
			site.Calico = "quay.io/calico/node:v" + strings.TrimPrefix(options.calico, "v")
		} else if site.Platform == "kubeadm" {
			notes = append(notes, "This is for a kubeadm cluster with Flannel. For Calico, add --calico VERSION; for another platform, set platform in the file.")
		}
	} else if site.Platform != "eks" && site.Kubernetes == nil {
		site, err = s.readSite(ctx)
		if err != nil {
			return mirror.Needs{}, nil, fmt.Errorf("%w\nWith no cluster at hand, name its version with --kubernetes", err)
		}
	}
	if site.Platform == "azure" && (site.NodeManager == "" || site.Calico == "") {
		notes = append(notes, "The nodes also pull the Windows images of Calico and of cloud-node-manager, which the cluster chooses. --image adds any that this list lacks.")
	}
	needs := mirror.List(s.config, site)
	needs.Also(s.config.Mirror, options.images)
	return needs.Distinct(), notes, nil
}

func (s *session) readSite(ctx context.Context) (mirror.Site, error) {
	connected, err := s.open(ctx, loaded(s.config))
	if err != nil {
		return mirror.Site{}, err
	}
	seen, err := snapshot.Read(ctx, snapshot.Input{Client: connected.client}, snapshot.ForPlans)
	if err != nil {
		return mirror.Site{}, err
	}
	if err := seen.Require(cluster.Nodes, cluster.DaemonSets); err != nil {
		return mirror.Site{}, err
	}
	return s.siteOf(seen), nil
}
