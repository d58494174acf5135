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

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/registry"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// patience is how long a site may take to say whether it has a file.
const patience = 20 * time.Second

// Verdict takes what is certain to fail, and what could not be told.
type Verdict interface {
	Block(problem, fix string)
	Note(note string)
}

// ConfirmFolder blocks for each file that the folder lacks or has damaged.
func ConfirmFolder(path string, files []File, verdict Verdict) {
	if len(files) == 0 {
		return
	}
	const fix = "Run `dormer mirror --save` where there is internet, and bring the folder here. It fetches only what is missing or damaged."
	f, err := Open(path)
	if err != nil {
		verdict.Block("mirror.folder: "+err.Error()+".", fix)
		return
	}
	for _, file := range (Needs{Files: files}).Distinct().Files {
		if err := f.checkFile(file.Path, file.SHA256); err != nil {
			verdict.Block(fmt.Sprintf("The mirror cannot give hosts %s %s: %v.", file.Name, file.Version, err), fix)
		}
	}
}

// Confirm asks for each file and image where the nodes will. Only a definite no blocks:
// this machine may lack a route or a login that the nodes have.
func (c *Client) Confirm(ctx context.Context, needs Needs, mirror config.Mirror, verdict Verdict) error {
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
			if image.anonymous == anonymous {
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
			verdict.Block(addresses[i]+" does not exist.", file.fix(addresses[i]))
		} else if site, _ := url.Parse(file.URL); answers[i] != nil && site != nil {
			unknown.add(site.Host, file.Name, answers[i])
		}
	}
	for _, image := range needs.Images {
		found := asUser[image.Name]
		if image.anonymous {
			found = asNode[image.Name]
		}
		image.judge(found, mirror, verdict, unknown)
	}
	for _, site := range slices.Sorted(maps.Keys(unknown)) {
		verdict.Note(fmt.Sprintf("Whether %s has %s is not known: %s. The nodes may reach it all the same; --offline skips the question.", site, words.List(unknown[site].things), words.OneLine(unknown[site].why.Error())))
	}
	return nil
}

// peek also gives the address of which the answer is.
func (c *Client) peek(ctx context.Context, file File) (string, error) {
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

func (f File) fix(missing string) string {
	switch {
	case f.URL != f.Source:
		return "Serve the folder files of `dormer mirror --save` at mirror.downloads." + overrule
	case strings.HasSuffix(missing, checksumSuffix):
		return fmt.Sprintf("Put the file's checksum there, or set downloads.%s.sha256.", f.Name) + overrule
	}
	return fmt.Sprintf("Name a place that has %s %s under downloads.%[1]s.url.", f.Name, f.Version) + overrule
}

func (i Image) judge(found windows.Variants, mirror config.Mirror, verdict Verdict, unknown doubts) {
	subject, mirrored := fmt.Sprintf("The image %s, for %s,", i.Name, i.For), i.Name != i.Source
	fix := "Mend its name where it is set."
	if i.Field != "" {
		fix = "Name another under " + i.Field + "."
	}
	// Elsewhere an unknown repository may be a private one in disguise.
	missing := found.Missing || mirror.Contains(i.Name) && registry.IsUnknown(found.Err)
	switch site, _ := windows.SplitImage(i.Name); {
	case missing && mirrored && i.fallsBack:
		verdict.Note(fmt.Sprintf("%s is not in the mirror, so nodes will ask for %s itself. `dormer mirror --save --push` puts it there.", subject, i.Source))
	case missing && mirrored:
		verdict.Block(subject+" is not in the mirror.", "`dormer mirror --save --push` puts it there."+overrule)
	case missing:
		verdict.Block(subject+" does not exist.", fix+overrule)
	case i.anonymous && registry.IsDenied(found.Err):
		verdict.Note(subject + " is not given to this machine without a login, and a node has none when it pulls it. Unless the registry admits the nodes by their addresses, that pull will fail.")
	case found.Err != nil:
		unknown.add(site, strings.TrimPrefix(i.Name, site+"/"), found.Err)
	case i.linux && !found.Linux:
		verdict.Block(subject+" has no variant for Linux.", fix)
	case !i.linux && len(found.Builds) == 0:
		verdict.Block(subject+" has no variant for Windows.", fix)
	default:
		for _, release := range i.releases {
			if !slices.ContainsFunc(found.Builds, func(build int) bool { return build == 0 || windows.CanRun(release.BuildNumber(), build) }) {
				var builds []string
				for _, build := range found.Builds {
					builds = append(builds, windows.BuildName(build))
				}
				verdict.Block(fmt.Sprintf("%s is built for %s, and does not run on Server %d.", subject, words.List(builds), release), fix)
			}
		}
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

// Refuse blocks for the settings that a platform has no way to honour.
func Refuse(c *config.Config, platform string, verdict Verdict) {
	switch {
	case platform == "eks" && c.Mirror.Downloads != "":
		verdict.Block("mirror.downloads has no use on EKS, whose images hold every program that a node needs.", "Take it out.")
	case platform == "azure" && c.Mirror.Folder != "" && c.Mirror.Downloads == "" && c.Downloads["kube-proxy"].URL == "":
		verdict.Block("The files of mirror.folder cannot reach machines on Azure, to which dormer does not log in.", "Serve its folder files over HTTP, and name that place under mirror.downloads.")
	}
	fields := c.EgressOf(config.Pool{}).Fields()
	if len(fields) > 0 && (c.Azure.New != nil || c.EKS.New != nil || len(c.EKS.LinuxPools) > 0) {
		verdict.Note("The Linux nodes that dormer creates do not get " + words.List(fields) + ", and need their own way to their images.")
	}
}
