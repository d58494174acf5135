package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

func TestTheLedgerIsWrittenBeforeTheEdit(t *testing.T) {
	startWith(t, "settings.yaml")
	edit, s := editOf(t, "data.size", "large"), asOperator(t)
	var atTheEdit plan.State
	s.wire.beforeWrite = func(write string) error {
		if matches(write, "PATCH configmaps/theirs") {
			atTheEdit = readLedger(t)
		}
		return nil
	}
	must(t, s.do(steps.ReversiblePatch{Entry: "size", Edit: &edit}.Do))
	entries := []plan.Entry{{Step: "size", Edit: edit}}
	equal(t, "the ledger when the edit was sent", atTheEdit, plan.State{Version: 1, Entries: entries, Unfinished: []string{"size"}})
	equal(t, "the ledger afterwards", readLedger(t), plan.State{Version: 1, Entries: entries})
}

func TestTheLedgerKeepsTheFirstBefore(t *testing.T) {
	startWith(t)
	for _, made := range []plan.ExternalChange{{Before: "theirs", After: "first"}, {Before: "first", After: "second"}} {
		made.Step = "add-on"
		must(t, asOperator(t).do(func(ctx context.Context, run *plan.Run) error { return run.Ledger.RecordExternal(ctx, made) }))
	}
	equal(t, "the ledger", readLedger(t).External, []plan.ExternalChange{{Step: "add-on", Before: "theirs", After: "second"}})
}

func TestAnEmptyLedgerIsDeleted(t *testing.T) {
	startWith(t)
	s := asOperator(t)
	must(t, s.do(func(ctx context.Context, run *plan.Run) error {
		return errors.Join(run.Ledger.Begin(ctx, "a", "b"), run.Ledger.Finish(ctx, "a"))
	}))
	equal(t, "the unfinished steps", readLedger(t).Unfinished, []string{"b"})
	must(t, s.do(func(ctx context.Context, run *plan.Run) error { return run.Ledger.Finish(ctx, "b") }))
	wantState(t, "after the last step was finished", state{})
}

func TestAnUnreadableLedgerStopsPlanningAndEditing(t *testing.T) {
	const ledger = "{apiVersion: v1, kind: ConfigMap, metadata: {name: dormer-ledger, namespace: kube-system}, data: {ledger.json: %q}}"
	for want, text := range map[string]string{"use a newer dormer": `{"version": 2}`, "is damaged": `{"version": 1`, "is incomplete": `{}`} {
		t.Run(want, func(t *testing.T) {
			startWith(t, "kubeadm.yaml", "settings.yaml")
			must(t, create(t.Context(), fmt.Sprintf(ledger, text)))
			start := takeCheckpoint(t)
			_, err := removeAll(asOperator(t))
			wantError(t, err, want)
			wantError(t, makeEdit(t, editOf(t, "data.size", "large")), want)
			equal(t, "etcd", takeCheckpoint(t), start)
		})
	}
}
