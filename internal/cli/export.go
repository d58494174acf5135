package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/export"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FORMAT",
		Short: "Write the same work as files: manifests, terraform, join-script, user-data or diagnose-script",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a format that this dormer exports: manifests, terraform, join-script, user-data or diagnose-script")
		},
	}
	cmd.AddCommand(a.manifestsCommand(), a.terraformCommand(), a.joinScriptCommand(), a.userDataCommand(), a.diagnoseScriptCommand())
	return cmd
}

type exportedFolder struct {
	Folder string        `json:"folder"`
	Files  []export.File `json:"files"`
	// Deleted lists the files of an earlier export that this one no longer has.
	Deleted []string `json:"deleted,omitempty"`
}

// exportSubject tells apart the exports that must not replace each other, since a GitOps tool would prune the objects of the first.
func (found *survey) exportSubject() string {
	if found.managementOnly {
		return "creating the cluster " + cmp.Or(path.Join(found.Config.Azure.Namespace, found.Config.Azure.Cluster), found.Config.EKS.Cluster)
	}
	return fmt.Sprintf("the owner %s in the cluster %s", found.Owners.Name(), found.Snapshot.ID())
}

func (a *app) manifestsCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Write dormer's objects as YAML, and changes to other objects as patches",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := export.CheckRefresh(folder); err != nil {
				return err
			}
			s, err := a.openToPlan(cmd.Context(), a.loadConfig)
			if err != nil {
				return err
			}
			found, p, err := s.plan(cmd.Context(), plan.Options{NoVerify: true})
			if err != nil {
				return err
			}
			files, err := export.Manifests(p)
			if err != nil {
				return err
			}
			deleted, err := export.Refresh(folder, found.exportSubject(), files)
			if err != nil {
				return err
			}
			if p.Management != nil {
				p.Objects, p.Patches = append(p.Objects, p.Management.Objects...), append(p.Patches, p.Management.Patches...)
			}
			show(a, exportedFolder{folder, files, deleted}, func(exportedFolder) {
				if len(deleted) > 0 {
					a.out.Line(fmt.Sprintf("Deleted %s, which the export no longer has.", words.List(deleted)))
				}
				a.out.Line(fmt.Sprintf("Wrote %s and %s to %s. Follow %s.", words.Count(len(p.Objects), "object"),
					words.Count(len(p.Patches), "patch file"), folder, filepath.Join(folder, "README.md")))
			})
			return nil
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&folder, "out", "dormer-manifests", "A new or empty `FOLDER`, or an earlier export to refresh")
	return cmd
}

func (a *app) choosePool(c *config.Config, name string) (config.Pool, error) {
	var names []string
	for _, pool := range c.Pools {
		if pool.Name == name || name == "" && len(c.Pools) == 1 {
			return pool, nil
		}
		names = append(names, pool.Name)
	}
	return config.Pool{}, fmt.Errorf("name a pool of %s with --pool: %s", a.file, strings.Join(names, ", "))
}
