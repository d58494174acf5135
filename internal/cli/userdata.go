package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/words"
)

func (a *app) userDataCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "user-data",
		Short: "Print what an EC2 instance needs to join a manual pool on EKS",
		Long: `Print the user data for an instance that you launch yourself. Standard error has
the command that launches one, with its tag, its profile and its security groups.`,
		Example: "  dormer export user-data > " + eks.UserDataFile,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.open(cmd.Context(), a.loadConfig)
			if err != nil {
				return err
			}
			pool, err := a.choosePool(s.config, name)
			if err != nil {
				return err
			}
			found, p, err := s.plan(cmd.Context(), plan.Options{NoVerify: true}, pool)
			if err != nil {
				return err
			}
			cluster, isEKS := found.platform.(*eks.Cluster)
			if !isEKS {
				return errors.New("user data is for EKS; on kubeadm, see `dormer export join-script`")
			}
			launch, err := cluster.Launch(s.config, pool.Name)
			if err := cmp.Or(p.Refusal(), err); err != nil {
				return err
			}
			if pending := eks.NeededByInstances(p); len(pending) > 0 {
				return errors.New("the cluster is not ready for an instance: " + words.List(pending) + " must be done first. Run `dormer apply`")
			}
			show(a, launch, func(eks.Launch) {
				a.out.Line(strings.TrimSuffix(launch.UserData, "\n"))
				a.errOut.Line("\nWith that saved as " + eks.UserDataFile + ", this launches an instance. Then run `dormer verify`.\n\n" + launch.Command)
			})
			return nil
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&name, "pool", "", "The `POOL` to join; needed if the file has several")
	return cmd
}
