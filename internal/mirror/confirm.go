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
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/registry"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// patience is how long a site may take to say whether it has a file.
const patience = 20 * time.Second

// ConfirmFolder blocks the plan for each file that is missing or damaged in its MirrorFolder. It returns the other artifacts, for Confirm.
func ConfirmFolder(needs artifact.Set, p *plan.Plan) artifact.Set {
	const fix = "Run `dormer mirror --save` where there is internet, and bring the folder here. It fetches only what is missing or damaged."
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
			p.Block(fmt.Sprintf("The mirror cannot give hosts %s %s: %v.", file.Name, file.Version, err), fix)
		}
	}
	return rest
}

// Confirm asks for each file and image where the nodes will. Only a definite no blocks:
// this machine may lack a route or a login that the nodes have.
func (c *Client) Confirm(ctx context.Context, needs artifact.Set, mirror config.Mirror, p *plan.Plan) error {
	files := needs.Distinct().Files
	answers, addresses := make([]error, len(files)), make([]string, len(files))
	var asking sync.WaitGroup
	for i, file := range files {
		asking.Go(func() { addresses[i], answers[i] = c.peek(ctx, file) })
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
	asking.Go(func() {
		asNode, failures[0] = registry.Read(ctx, names(true), append(c.options(), remote.WithAuthFromKeychain(authn.NewMultiKeychain()))...)
	})
	asking.Go(func() { asUser, failures[1] = registry.Read(ctx, names(false), c.options()...) })
	asking.Wait()
	if err := errors.Join(failures[0], failures[1], context.Cause(ctx)); err != nil {
		return err
	}

	unknown := doubts{}
	for i, file := range files {
		if errors.Is(answers[i], errNotFound) {
			p.Block(addresses[i]+" does not exist.", fixForFile(file, addresses[i]))
		} else if site, _ := url.Parse(file.URL); answers[i] != nil && site != nil {
			unknown.add(site.Host, file.Name, answers[i])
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
		p.Note(fmt.Sprintf("Whether %s has %s is not known: %s. The nodes may reach it all the same; --offline skips the question.", site, words.List(unknown[site].things), words.OneLine(unknown[site].why.Error())))
	}
	return nil
}

// peek also gives the address of which the answer is.
func (c *Client) peek(ctx context.Context, file artifact.File) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %s", patience))
	defer cancel()
	body, err := c.get(ctx, file.URL, true)
	if err != nil {
		return file.URL, err
	}
	_ = body.Close()
	_, err = c.checksum(ctx, file, file.URL)
	return file.URL + checksumSuffix, err
}

const overrule = " If the nodes have it all the same, pass --offline."

func fixForFile(f artifact.File, missing string) string {
	switch {
	case f.URL != f.Source:
		return "Serve the folder files of `dormer mirror --save` at mirror.downloads." + overrule
	case strings.HasSuffix(missing, checksumSuffix):
		return fmt.Sprintf("Put the file's checksum there, or set downloads.%s.sha256.", f.Name) + overrule
	}
	return fmt.Sprintf("Name a place that has %s %s under downloads.%[1]s.url.", f.Name, f.Version) + overrule
}

func confirmImage(i artifact.Image, found windows.Variants, mirror config.Mirror, p *plan.Plan, unknown doubts) {
	subject, mirrored := fmt.Sprintf("The image %s, for %s,", i.Name, i.For), i.Name != i.Source
	fix := "Mend its name where it is set."
	if i.Field != "" {
		fix = "Name another under " + i.Field + "."
	}
	runsOnRelease := func(build int) bool { return build == 0 || windows.CanRun(i.Release.BuildNumber(), build) }
	// Elsewhere an unknown repository may be a private one in disguise.
	missing := found.Missing || mirror.Contains(i.Name) && registry.IsUnknown(found.Err)
	switch site, _ := windows.SplitImage(i.Name); {
	case missing && mirrored && i.FallsBack:
		p.Note(fmt.Sprintf("%s is not in the mirror, so nodes will ask for %s itself. `dormer mirror --save --push` puts it there.", subject, i.Source))
	case missing && mirrored:
		p.Block(subject+" is not in the mirror.", "`dormer mirror --save --push` puts it there."+overrule)
	case missing:
		p.Block(subject+" does not exist.", fix+overrule)
	case i.Anonymous && registry.IsDenied(found.Err):
		p.Note(subject + " is not given to this machine without a login, and a node has none when it pulls it. Unless the registry admits the nodes by their addresses, that pull will fail.")
	case found.Err != nil:
		unknown.add(site, strings.TrimPrefix(i.Name, site+"/"), found.Err)
	case i.Linux && !found.Linux:
		p.Block(subject+" has no variant for Linux.", fix)
	case !i.Linux && len(found.Builds) == 0:
		p.Block(subject+" has no variant for Windows.", fix)
	case i.Release != 0 && !slices.ContainsFunc(found.Builds, runsOnRelease):
		var builds []string
		for _, build := range found.Builds {
			builds = append(builds, windows.BuildName(build))
		}
		p.Block(fmt.Sprintf("%s is built for %s, and does not run on Server %d.", subject, words.List(builds), i.Release), fix)
	}
}

// doubts holds, by site, what it could not be asked about and the first reason.
type doubts map[string]*doubt

type doubt struct {
	things []string
	why    error
}

func (d doubts) add(site, thing string, why error) {
	if d[site] == nil {
		d[site] = &doubt{why: why}
	}
	if !slices.Contains(d[site].things, thing) {
		d[site].things = append(d[site].things, thing)
	}
}
