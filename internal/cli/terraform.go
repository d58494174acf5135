package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/export"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/words"
)

func (a *app) terraformCommand() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "terraform",
		Short: "Write the work in AWS as Terraform, with the Kubernetes side beside it",
		Long: `Write the pools of an EKS cluster, or with eks.new the whole cluster, as plain
resources of the AWS provider, for Terraform or OpenTofu. It only reads.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := export.CheckFolder(folder); err != nil {
				return err
			}
			s, err := a.openToPlan(cmd.Context(), a.loadConfig)
			if err != nil {
				return err
			}
			module, p, err := s.terraform(cmd.Context())
			if err != nil {
				return err
			}
			files, err := export.Terraform(module.Files, module.Notes, module.IsNew, p)
			if err == nil {
				err = export.WriteFolder(folder, files)
			}
			if err != nil {
				return err
			}
			show(a, exportedFolder{Folder: folder, Files: files}, func(exportedFolder) {
				a.out.Line(fmt.Sprintf("Wrote %s and %s to %s. Follow %s.", words.Count(len(module.Files), "Terraform file"),
					words.Count(len(p.Objects)+len(p.Patches), "manifest"), folder, filepath.Join(folder, "README.md")))
			})
			return nil
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&folder, "out", "dormer-terraform", "A new or empty `FOLDER`")
	return cmd
}

func (s *session) terraform(ctx context.Context) (*eks.Module, *plan.Plan, error) {
	if creation, err := s.account.ReadExport(ctx, s.config); err != nil {
		return nil, nil, err
	} else if creation != nil {
		module, p := creation.Terraform()
		return module, p, nil
	}
	found, p, err := s.plan(ctx, plan.Options{NoVerify: true})
	if err != nil {
		return nil, nil, err
	}
	cluster, isEKS := found.platform.(*eks.Cluster)
	if !isEKS {
		return nil, nil, errors.New("only EKS is exported as Terraform; `dormer export manifests` serves every platform")
	}
	module, err := cluster.Terraform(s.config, p)
	return module, p, err
}
