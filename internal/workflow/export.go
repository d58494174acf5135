package workflow

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/export"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/words"
)

// exportedFolder is the JSON output of the exports that write a folder.
type exportedFolder struct {
	Folder string        `json:"folder"`
	Files  []export.File `json:"files"`
	// Deleted lists the files of an earlier export that this one no longer has.
	Deleted []string `json:"deleted,omitempty"`
}

// ExportManifests writes dormer's objects as YAML, and its changes to other objects as patches.
func ExportManifests(ctx context.Context, e *Env, folder string) error {
	if err := export.CheckRefresh(folder); err != nil {
		return err
	}
	c, err := e.loadConfig(ctx)
	if err != nil {
		return err
	}
	s, err := e.connectForPlanning(ctx, e.request(c))
	if err != nil {
		return err
	}
	work, err := s.plan(ctx, plan.Options{NoVerify: true})
	if err != nil {
		return err
	}
	files, err := export.Manifests(work.plan)
	if err != nil {
		return err
	}
	deleted, err := export.Refresh(folder, work.exportSubject(), files)
	if err != nil {
		return err
	}
	objects, patches := len(work.plan.Objects), len(work.plan.Patches)
	if managing := work.plan.Management; managing != nil {
		objects += len(managing.Objects)
		patches += len(managing.Patches)
	}
	Show(e, exportedFolder{folder, files, deleted}, func(exportedFolder) {
		if len(deleted) > 0 {
			e.Out.Line(fmt.Sprintf("Deleted %s, which the export no longer has.", words.List(deleted)))
		}
		e.Out.Line(wroteFolder(folder, words.Count(objects, "object"), words.Count(patches, "patch file")))
	})
	return nil
}

// exportSubject tells apart the exports that must not replace each other, since a GitOps tool would prune the objects of the first.
func (work *planResult) exportSubject() string {
	if work.lifecycle != nil {
		return "creating the cluster " + work.lifecycle.Name
	}
	return fmt.Sprintf("the owner %s in the cluster %s", work.input.Owners.Name(), work.input.Snapshot.ID())
}

func wroteFolder(folder string, contents ...string) string {
	return fmt.Sprintf("Wrote %s to %s. Follow %s.", words.List(contents), folder, filepath.Join(folder, "README.md"))
}

// ExportTerraform writes the work in the cloud as a Terraform module, with the manifests beside it.
func ExportTerraform(ctx context.Context, e *Env, folder string) error {
	if err := export.CheckFolder(folder); err != nil {
		return err
	}
	c, err := e.loadConfig(ctx)
	if err != nil {
		return err
	}
	s, err := e.connectForPlanning(ctx, e.request(c))
	if err != nil {
		return err
	}
	module, p, err := s.connection.ExportCreation(ctx)
	if module == nil && err == nil {
		module, p, err = s.exportPools(ctx)
	}
	if err != nil {
		return err
	}
	files, err := export.Terraform(module.Files, module.Notes, module.IsNew, p)
	if err != nil {
		return err
	}
	if err := export.WriteFolder(folder, files); err != nil {
		return err
	}
	Show(e, exportedFolder{Folder: folder, Files: files}, func(exportedFolder) {
		e.Out.Line(wroteFolder(folder, words.Count(len(module.Files), "Terraform file"), words.Count(len(p.Objects)+len(p.Patches), "manifest")))
	})
	return nil
}

func (s *session) exportPools(ctx context.Context) (*platform.Module, *plan.Plan, error) {
	work, err := s.plan(ctx, plan.Options{NoVerify: true})
	if err != nil {
		return nil, nil, err
	}
	terraform := work.exports().Terraform
	if terraform == nil {
		return nil, nil, s.errCannotExport("terraform", work)
	}
	module, err := terraform(s.config, work.plan)
	return module, work.plan, err
}

// ExportUserData prints what a cloud instance needs to join a pool.
func ExportUserData(ctx context.Context, e *Env, poolName string) error {
	c, err := e.loadConfig(ctx)
	if err != nil {
		return err
	}
	s, err := e.connect(ctx, c)
	if err != nil {
		return err
	}
	pool, err := e.choosePool(c, poolName)
	if err != nil {
		return err
	}
	work, err := s.plan(ctx, plan.Options{NoVerify: true}, pool)
	if err != nil {
		return err
	}
	userData := work.exports().UserData
	if userData == nil {
		return s.errCannotExport("user-data", work)
	}
	if err := work.plan.Refusal(); err != nil {
		return err
	}
	launch, err := userData(c, work.plan, pool)
	if err != nil {
		return err
	}
	Show(e, launch, func(platform.Launch) {
		e.Out.Line(strings.TrimSuffix(launch.UserData, "\n"))
		e.ErrOut.Line("\nSave that as " + platform.UserDataFile + ". This command then launches an instance. Afterwards, run `dormer verify`.")
		e.ErrOut.Line("\n" + launch.Command)
	})
	return nil
}

func (work *planResult) exports() platform.Exports {
	if work.platformCluster == nil {
		return platform.Exports{}
	}
	return work.platformCluster.Exports()
}

func (s *session) errCannotExport(format string, work *planResult) error {
	exports := work.exports()
	commands := []string{"`dormer export manifests`"}
	if exports.Terraform != nil {
		commands = append(commands, "`dormer export terraform`")
	}
	if exports.UserData != nil {
		commands = append(commands, "`dormer export user-data`")
	}
	if exports.JoinScript != nil {
		commands = append(commands, "`dormer export join-script`")
	}
	return fmt.Errorf("`dormer export %s` does not support the platform %s; use %s", format, s.provider.Info().Name, words.Or(commands))
}

func (e *Env) choosePool(c *config.Config, name string) (config.Pool, error) {
	var names []string
	for _, pool := range c.Pools {
		if pool.Name == name || name == "" && len(c.Pools) == 1 {
			return pool, nil
		}
		names = append(names, pool.Name)
	}
	return config.Pool{}, fmt.Errorf("--pool must name a pool of %s; use %s", e.File, words.Or(names))
}
