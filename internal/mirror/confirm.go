package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/registry"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// confirmTimeout is how long a server may take to say whether it has a file.
const confirmTimeout = 20 * time.Second

// ConfirmFolder blocks the plan for each file that is missing or damaged in its MirrorFolder. It returns the other artifacts, for Confirm.
func ConfirmFolder(needs artifact.Set, p *plan.Plan) artifact.Set {
	const fix = "Run `dormer mirror --save` on a machine with internet access, and copy the folder here. " +
		"It fetches only what is missing or damaged."
	rest := artifact.Set{Images: needs.Images}
	for _, file := range needs.Distinct().Files {
		if file.MirrorFolder == "" {
			rest.Files = append(rest.Files, file)
			continue
		}
		f, err := Open(file.MirrorFolder)
		if err != nil {
			p.Block("mirror.folder: "+err.Error()+".", fix)
		} else if err := f.checkFile(file.Path, file.SHA256); err != nil {
			p.Block(fmt.Sprintf("The mirror folder has no usable copy of %s %s: %v.", file.Name, file.Version, err), fix)
		}
	}
	return rest
}

// Confirm requests each file and image from the address that the nodes will use. It blocks the plan only if one is certainly missing,
// because this machine may lack a route or credentials that the nodes have.
func (c *Client) Confirm(ctx context.Context, needs artifact.Set, mirror config.Mirror, p *plan.Plan) error {
	files := needs.Distinct().Files
	results, addresses := make([]error, len(files)), make([]string, len(files))
	var requests sync.WaitGroup
	for i, file := range files {
		requests.Go(func() { addresses[i], results[i] = c.peek(ctx, file) })
	}
	var asNode, asUser map[string]windows.Variants
	var failures [2]error
	names := func(anonymous bool) (names []string) {
		for _, image := range needs.Images {
			if image.Anonymous == anonymous {
				names = append(names, image.Name)
			}
		}
		return names
	}
	requests.Go(func() {
		asNode, failures[0] = registry.Read(ctx, names(true), append(c.options(), remote.WithAuthFromKeychain(authn.NewMultiKeychain()))...)
	})
	requests.Go(func() { asUser, failures[1] = registry.Read(ctx, names(false), c.options()...) })
	requests.Wait()
	if err := errors.Join(failures[0], failures[1], context.Cause(ctx)); err != nil {
		return err
	}

	unknown := map[string][]uncheckedItem{}
	for i, file := range files {
		if errors.Is(results[i], errNotFound) {
			p.Block(addresses[i]+" does not exist.", fixForFile(file, addresses[i]))
		} else if site, _ := url.Parse(file.URL); results[i] != nil && site != nil {
			unknown[site.Host] = append(unknown[site.Host], uncheckedItem{file.Name, results[i]})
		}
	}
	for _, image := range needs.Images {
		found := asUser[image.Name]
		if image.Anonymous {
			found = asNode[image.Name]
		}
		confirmImage(image, found, mirror, p, unknown)
	}
	for _, site := range slices.Sorted(maps.Keys(unknown)) {
		names := lists.Unique(lists.Map(unknown[site], func(item uncheckedItem) string { return item.name }))
		p.Notef("dormer could not check whether %s has %s: %s. The nodes may still reach it. --offline skips this check.",
			site, words.List(names), words.OneLine(unknown[site][0].cause.Error()))
	}
	return nil
}

// peek requests the start of a file and its checksum. It also returns the URL that an error is about.
func (c *Client) peek(ctx context.Context, file artifact.File) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, confirmTimeout, fmt.Errorf("no answer in %s", confirmTimeout))
	defer cancel()
	body, err := c.get(ctx, file.URL, true)
	if err != nil {
		return file.URL, err
	}
	_ = body.Close()
	_, err = c.checksum(ctx, file, file.URL)
	return file.URL + checksumSuffix, err
}

const offlineHint = " If the nodes can get it anyway, pass --offline."

func fixForFile(f artifact.File, missing string) string {
	switch {
	case f.URL != f.Source:
		return "Run `dormer mirror --save`, and serve its subfolder `files` at mirror.downloads." + offlineHint
	case strings.HasSuffix(missing, checksumSuffix):
		return fmt.Sprintf("Put the file's checksum there, or set downloads.%s.sha256.", f.Name) + offlineHint
	}
	return fmt.Sprintf("Set downloads.%[1]s.url to a URL that has %[1]s %[2]s.", f.Name, f.Version) + offlineHint
}

func confirmImage(i artifact.Image, found windows.Variants, mirror config.Mirror, p *plan.Plan, unknown map[string][]uncheckedItem) {
	subject, mirrored := fmt.Sprintf("The image %s, for %s,", i.Name, i.For), i.Name != i.Source
	fix := "Correct the image's name where it is set."
	if i.Field != "" {
		fix = "Set another image under " + i.Field + "."
	}
	runsOnRelease := func(build int) bool { return build == 0 || windows.CanRun(i.Release.BuildNumber(), build) }
	// Outside the mirror, a registry may report a private repository as unknown.
	missing := found.Missing || mirror.Contains(i.Name) && registry.IsUnknown(found.Err)
	switch site, _ := windows.SplitImage(i.Name); {
	case missing && mirrored && i.FallsBack:
		p.Notef("%s is not in the mirror, so nodes will pull %s directly. `dormer mirror --save --push` puts it there.",
			subject, i.Source)
	case missing && mirrored:
		p.Block(subject+" is not in the mirror.", "`dormer mirror --save --push` puts it there."+offlineHint)
	case missing:
		p.Block(subject+" does not exist.", fix+offlineHint)
	case i.Anonymous && registry.IsDenied(found.Err):
		p.Note(subject + " cannot be pulled from this machine without a login, and a node pulls it without one. " +
			"That will fail, unless the registry allows the nodes by their IP addresses.")
	case found.Err != nil:
		unknown[site] = append(unknown[site], uncheckedItem{strings.TrimPrefix(i.Name, site+"/"), found.Err})
	case i.Linux && !found.Linux:
		p.Block(subject+" has no variant for Linux.", fix)
	case !i.Linux && len(found.Builds) == 0:
		p.Block(subject+" has no variant for Windows.", fix)
	case i.Release != 0 && !slices.ContainsFunc(found.Builds, runsOnRelease):
		builds := lists.Map(found.Builds, windows.BuildName)
		p.Block(fmt.Sprintf("%s is built for %s, and does not run on Server %d.", subject, words.List(builds), i.Release), fix)
	}
}

// uncheckedItem is a file or an image that could not be checked on its server.
type uncheckedItem struct {
	name  string
	cause error
}
