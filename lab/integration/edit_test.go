package integration

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
)

const theirs = "ConfigMap shop/theirs"

var theirsRef = cluster.ConfigMaps.Named("shop", "theirs")

// editOf plans to set a field, such as data.size, of the ConfigMap in settings.yaml.
func editOf(t *testing.T, field, value string) cluster.Edit {
	t.Helper()
	live, err := asOperator(t).Client.Get(t.Context(), theirsRef)
	must(t, err)
	return cluster.NewEdit(live, strings.Split(field, "."), cluster.JSON(value))
}

func makeEdit(t *testing.T, edit cluster.Edit) error {
	t.Helper()
	return asOperator(t).do(steps.ReversiblePatch{Entry: edit.Field(), Edit: &edit}.Do)
}

func undoEdit(t *testing.T, edit cluster.Edit) {
	t.Helper()
	must(t, asOperator(t).do(steps.ReversiblePatch{Entry: edit.Field(), Edit: &edit, Reverse: true}.Do))
}

func theirData(t *testing.T) map[string]string {
	t.Helper()
	return mustGet[corev1.ConfigMap](t, theirs).Data
}

func TestAnEditIsRefusedIfSomeoneChangedItsFieldFirst(t *testing.T) {
	startWith(t, "settings.yaml")
	edit := editOf(t, "data.size", "large")
	must(t, patch(t.Context(), theirs, "data: {size: medium}"))
	before := readState(t)
	wantError(t, makeEdit(t, edit), "someone changed data.size of ConfigMap shop/theirs")
	equal(t, "the ConfigMap", readState(t)[theirs], before[theirs])
	undoEdit(t, edit)
	wantState(t, "after undoing the refused edit", before)
}

func TestAnEditIsRefusedIfItsObjectIsGone(t *testing.T) {
	startWith(t, "settings.yaml")
	edit := editOf(t, "data.size", "large")
	must(t, deleteObject(t.Context(), theirs))
	wantError(t, makeEdit(t, edit), "no longer exists")
	undoEdit(t, edit)
	wantState(t, "after undoing the refused edit", state{})
}

// racingSession is a session in which someone else patches the ConfigMap between dormer's read and its first patch.
func racingSession(t *testing.T, text string) *session {
	t.Helper()
	s, done := asOperator(t), false
	s.wire.beforeWrite = func(write string) error {
		if done || !matches(write, "PATCH configmaps/theirs") {
			return nil
		}
		done = true
		return patch(t.Context(), theirs, text)
	}
	return s
}

func TestAnEditIsRefusedIfItsFieldChangesWhileThePatchIsOnItsWay(t *testing.T) {
	startWith(t, "settings.yaml")
	s := racingSession(t, "data: {size: medium}")
	wantError(t, s.Client.ApplyEdit(s.ctx, editOf(t, "data.size", "large")), "someone changed data.size")
	equal(t, "the size", theirData(t)["size"], "medium")
}

func TestAnEditKeepsOtherFieldsThatChangedFirst(t *testing.T) {
	startWith(t, "settings.yaml")
	edit := editOf(t, "data.size", "large")
	must(t, patch(t.Context(), theirs, "data: {colour: blue}"))
	s := racingSession(t, "data: {shape: round}")
	must(t, s.Client.ApplyEdit(s.ctx, edit))
	equal(t, "the data", theirData(t), map[string]string{"size": "large", "colour": "blue", "shape": "round"})
	undoEdit(t, edit)
	equal(t, "the data", theirData(t), map[string]string{"size": "small", "colour": "blue", "shape": "round"})
}

func TestUndoLeavesAFieldThatSomeoneHasTakenOver(t *testing.T) {
	for name, takeOver := range map[string]func(context.Context) error{
		"with another value": func(ctx context.Context) error { return patch(ctx, theirs, "data: {size: huge}") },
		"with the same value": func(ctx context.Context) error {
			return request("PATCH", urlOf(theirs)).SetHeader("Content-Type", "application/apply-patch+yaml").Param("fieldManager", "helm").
				Body([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {size: large}}")).Do(ctx).Error()
		},
	} {
		t.Run(name, func(t *testing.T) {
			startWith(t, "settings.yaml")
			edit := editOf(t, "data.size", "large")
			must(t, makeEdit(t, edit))
			must(t, takeOver(t.Context()))
			taken := theirData(t)
			undoEdit(t, edit)
			equal(t, "the data", theirData(t), taken)
			equal(t, "dormer is a manager", strings.Contains(strings.Join(readState(t)[theirs].Managers, "\n"), "dormer"), false)
			equal(t, "the ledger exists", exists(t, ledgerObject), false)
		})
	}
}

func TestUndoRemovesTheParentsThatAnEditMade(t *testing.T) {
	startWith(t, "kubeadm.yaml")
	start, s := readState(t), asOperator(t)
	live, err := s.Client.Get(s.ctx, cluster.DaemonSets.Named("kube-system", "kube-proxy"))
	must(t, err)
	// The API server would store an empty affinity, unlike an empty map.
	path := strings.Split("spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution", ".")
	edit := cluster.NewEdit(live, path, json.RawMessage(`{"nodeSelectorTerms":[{"matchExpressions":[{"key":"a","operator":"Exists"}]}]}`))
	must(t, makeEdit(t, edit))
	undoEdit(t, edit)
	wantState(t, "after undoing", start)
}

func TestUndoKeepsAParentWithOtherFields(t *testing.T) {
	startWith(t, "settings.yaml")
	edit := editOf(t, "metadata.labels.os", "linux")
	must(t, makeEdit(t, edit))
	must(t, patch(t.Context(), theirs, "metadata: {labels: {team: shop}}"))
	undoEdit(t, edit)
	equal(t, "the labels", mustGet[corev1.ConfigMap](t, theirs).Labels, map[string]string{"team": "shop"})
}

func TestUndoingOneEditKeepsAnotherOfTheSameObjectUndoable(t *testing.T) {
	startWith(t, "settings.yaml")
	start := readState(t)
	size, shape := editOf(t, "data.size", "large"), editOf(t, "data.shape", "round")
	must(t, makeEdit(t, size))
	must(t, makeEdit(t, shape))
	undoEdit(t, size)
	equal(t, "the data", theirData(t), map[string]string{"size": "small", "colour": "red", "shape": "round"})
	undoEdit(t, shape)
	wantState(t, "after undoing both", start, "size")
}

func TestApplyRefusesSomeoneElsesObject(t *testing.T) {
	startWith(t, "settings.yaml")
	start, s := readState(t), asOperator(t)
	wantError(t, s.Client.Apply(s.ctx, ownConfigMap("shop", "theirs")), "dormer did not create it")
	wantState(t, "after the refusal", start)
}

func TestDeleteLeavesANewObjectOfTheSameName(t *testing.T) {
	startWith(t, "settings.yaml")
	s, old := asOperator(t), mustGet[corev1.ConfigMap](t, theirs)
	startWith(t, "settings.yaml")
	must(t, s.Client.Delete(s.ctx, theirsRef, old.UID))
	equal(t, "the new ConfigMap exists", exists(t, theirs), true)
}

// rewriteColours changes a list that others write too, as dormer does with mapRoles in aws-auth.
func rewriteColours(ctx context.Context, client *cluster.Client, rewrite func(old string) string) error {
	path := []string{"data", "colour"}
	err := client.Rewrite(ctx, theirsRef, path, func(live *cluster.Object) (json.RawMessage, error) {
		var old string
		value, _ := live.Lookup(path)
		if err := json.Unmarshal(value, &old); err != nil || rewrite(old) == old {
			return nil, err
		}
		return cluster.JSON(rewrite(old)), nil
	})
	if err != nil {
		return err
	}
	return client.Disown(ctx, theirsRef)
}

func withoutGreen(list string) string { return strings.ReplaceAll(list, " green", "") }
func withGreen(list string) string    { return withoutGreen(list) + " green" }

func TestRewriteKeepsWhatSomeoneWroteFirst(t *testing.T) {
	startWith(t, "settings.yaml")
	s := racingSession(t, "data: {colour: red blue}")
	must(t, rewriteColours(s.ctx, s.Client, withGreen))
	equal(t, "the list", theirData(t)["colour"], "red blue green")
}

// The planner for aws-auth needs AWS, so this one stands in for it.
func TestInterruptedWhileRewritingAListWithAnOutsideEntry(t *testing.T) {
	const id = "item/green"
	add := step(id, func(ctx context.Context, run *plan.Run) error {
		if err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: id, Object: "the item green"}); err != nil {
			return err
		}
		return rewriteColours(ctx, run.Client, withGreen)
	})
	add.Tracking = plan.WhileRunning
	takeOut := step("restore/"+id, func(ctx context.Context, run *plan.Run) error {
		if err := rewriteColours(ctx, run.Client, withoutGreen); err != nil {
			return err
		}
		return run.Ledger.Delete(ctx, id)
	})
	sweep{
		files: []string{"settings.yaml"}, replaced: []string{"colour"}, writes: []string{"PATCH configmaps/theirs"},
		do: planned(onePool, func(b steps.Input, p *plan.Plan) {
			if _, entered := b.Ledger.ExternalChangeOf(id); !entered || b.Ledger.IsUnfinished(id) {
				p.Add(add)
			}
		}),
		undo: planned(onePool, func(b steps.Input, p *plan.Plan) {
			if _, entered := b.Ledger.ExternalChangeOf(id); entered || b.Ledger.IsUnfinished(id) {
				p.Add(takeOut)
			}
		}),
	}.run(t)
}
