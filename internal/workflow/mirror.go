package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/mirror"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/wait"
)

// DefaultMirrorFolder is used if neither --folder nor mirror.folder is set.
const DefaultMirrorFolder = "dormer-mirror"

// MirrorOptions are the flags of `dormer mirror`.
type MirrorOptions struct {
	Kubernetes, Calico string
	Images             []string
	Folder, Registry   string
	Save, Push, Check  bool
}

// Lists is false if the command works on the folder alone.
func (o MirrorOptions) Lists() bool { return o.Save || !o.Push && !o.Check }

// Mirror lists the files and images that the configuration needs, saves them to a folder, checks that, and pushes the images.
func Mirror(ctx context.Context, e *Env, o MirrorOptions) error {
	c, err := e.loadConfigToMirror(o.Lists())
	if err != nil {
		return err
	}
	target := config.Mirror{Folder: cmp.Or(o.Folder, c.Mirror.Folder, DefaultMirrorFolder), Registry: cmp.Or(o.Registry, c.Mirror.Registry)}
	if o.Push && target.Registry == "" {
		return errors.New("--push needs a registry: set mirror.registry, or pass --registry")
	}
	var needs artifact.Set
	if o.Lists() {
		needs, err = e.listArtifacts(ctx, c, o)
		if err != nil {
			return err
		}
	}
	done := report.NewMirror(needs)
	client := mirror.NewClient(c.ExtraCAs)

	var folder mirror.Folder
	if o.Save {
		done.Saved = target.Folder
		needs.Images = slices.DeleteFunc(needs.Images, func(image artifact.Image) bool {
			inMirror := target.Contains(image.Source)
			if inMirror {
				done.Notes = append(done.Notes, image.Source+" is a name in the mirror's own registry, so it is neither saved nor pushed.")
			}
			return inMirror
		})
		folder, err = mirror.Create(target.Folder)
		if err != nil {
			return err
		}
		err = e.withProgress("save", "Download what the folder lacks", func(w wait.Waiter) error {
			return client.Save(ctx, folder, needs, w.Say)
		})
	} else if !o.Lists() {
		folder, err = mirror.Open(target.Folder)
	}
	if errors.Is(err, mirror.ErrNoFolder) {
		return fmt.Errorf("%w; pass --folder with a folder that `dormer mirror --save` made", err)
	}
	if err != nil {
		return err
	}

	if o.Check {
		inventory, err := folder.Check()
		if err != nil {
			return err
		}
		done.Checked = &inventory
		if len(inventory.Problems) > 0 {
			Show(e, done, e.Out.Mirror)
			return ErrNo
		}
	}
	if o.Push {
		err := e.withProgress("push", "Copy the images to "+target.Registry, func(w wait.Waiter) (err error) {
			done.Pushed, err = client.Push(ctx, folder, target, w.Say)
			return err
		})
		if err != nil {
			return err
		}
	}
	Show(e, done, e.Out.Mirror)
	return nil
}

func (e *Env) loadConfigToMirror(required bool) (*config.Config, error) {
	if !required {
		return e.loadOptionalConfigOffline()
	}
	result, err := e.parseConfig()
	if err != nil {
		return nil, err
	}
	e.showNotes(result)
	return result.Config, nil
}

func (e *Env) listArtifacts(ctx context.Context, c *config.Config, o MirrorOptions) (artifact.Set, error) {
	// The list for a file must not depend on which cluster the kubeconfig happens to name.
	request := e.request(c)
	request.Flags.Kubectl = nil
	provider, err := e.Providers.Resolve(request, nil)
	if err != nil {
		return artifact.Set{}, err
	}
	site := artifact.WithoutCluster(c)
	if o.Kubernetes != "" {
		site.Kubernetes, err = version.ParseSemantic(o.Kubernetes)
		if err != nil {
			return artifact.Set{}, fmt.Errorf("--kubernetes: %w", err)
		}
	}
	if o.Calico != "" {
		site.Network, site.NetworkVersion = network.Calico, o.Calico
	}
	needs, err := allArtifacts(provider, request, site, true)
	if errors.Is(err, platform.ErrNeedsVersion) {
		needs, err = e.readArtifacts(ctx, c)
		if err != nil {
			return artifact.Set{}, fmt.Errorf("%w\nWith no cluster at hand, name its version with --kubernetes", err)
		}
	}
	for _, source := range o.Images {
		needs = artifact.Join(needs, artifact.UpstreamImage(c, source, artifact.Image{For: "--image"}))
	}
	return needs.Distinct(), err
}

// readArtifacts asks the cluster for its platform, its version and its pod network.
func (e *Env) readArtifacts(ctx context.Context, c *config.Config) (artifact.Set, error) {
	s, err := e.connect(ctx, c)
	if err != nil {
		return artifact.Set{}, err
	}
	seen, err := s.readSnapshot(ctx, cluster.Nodes, cluster.DaemonSets)
	if err != nil {
		return artifact.Set{}, err
	}
	return allArtifacts(s.provider, s.request, artifact.SiteOf(c, seen), true)
}
