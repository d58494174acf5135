package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/snapshot"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show pools and nodes: readiness, Windows build, versions and pods",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.load(cmd.Context(), a.loadConfigIfAny)
			if err != nil {
				return err
			}
			s, err := a.connectToAny(cmd.Context(), c)
			if err == nil {
				err = s.unreached
			}
			if err != nil {
				return err
			}
			seen, err := snapshot.Read(cmd.Context(), snapshot.Input{Client: s.client}, snapshot.ForPlans)
			if err == nil {
				err = seen.Require(cluster.Nodes, cluster.Pods)
			}
			if err != nil {
				return err
			}
			var notes []string
			if _, isOther := errors.AsType[*otherClusterError](s.identify(cmd.Context())); isOther {
				s.config, notes = config.Empty(), []string{a.file + " is for another cluster, so its pools are not shown."}
			}
			notes = append(notes, unfinishedWork(plan.ReadState(cmd.Context(), s.client))...)
			if s.management != nil {
				notes = append(notes, unfinishedWork(s.management.ReadState(cmd.Context()))...)
			}
			show(a, report.NewStatus(seen, s.config, notes), a.out.Status)
			return nil
		},
	}
	a.addCommonFlags(cmd)
	return cmd
}

func unfinishedWork(record plan.State, unread error) []string {
	if unread != nil {
		return []string{fmt.Sprintf("Whether any work is unfinished is not known: %v.", unread)}
	}
	return record.Notes()
}
