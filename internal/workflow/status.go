package workflow

import (
	"context"
	"errors"
	"fmt"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/report"
)

// Status shows the pools and nodes of any cluster, also of one that the configuration is not for.
func Status(ctx context.Context, e *Env) error {
	c, err := e.loadOptionalConfig(ctx)
	if err != nil {
		return err
	}
	s, err := e.connectWithoutIDCheck(ctx, e.request(c))
	otherCluster := errors.Is(err, platform.ErrTwoPlatforms) && len(e.Connection.Clusters) > 0
	if otherCluster {
		s, err = e.connectWithoutIDCheck(ctx, e.request(c.RouteOnly()))
	}
	if err != nil {
		return err
	}
	seen, err := s.readSnapshot(ctx, cluster.Nodes, cluster.Pods)
	if err != nil {
		return err
	}

	var notes []string
	if _, otherID := errors.AsType[otherClusterError](s.checkIdentity(ctx)); otherID || otherCluster {
		c = config.Empty()
		notes = append(notes, e.File+" is for another cluster, so its pools are not shown.")
	}
	notes = append(notes, unfinishedWork(plan.ReadState(ctx, s.client()))...)
	if m := s.connection.Clients().Management; m != nil {
		notes = append(notes, unfinishedWork(m.ReadState(ctx))...)
	}
	Show(e, report.NewStatus(seen, c, s.provider.PoolSize, notes), e.Out.Status)
	return nil
}

func unfinishedWork(ledger plan.State, unread error) []string {
	if unread != nil {
		return []string{fmt.Sprintf("dormer cannot tell whether any work is unfinished: %v.", unread)}
	}
	return ledger.Notes()
}
