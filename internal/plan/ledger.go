package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

const (
	ledgerKey     = "ledger.json"
	ledgerVersion = 1
)

// LedgerRef is where the ledger lives.
var LedgerRef = cluster.ConfigMaps.Named(metav1.NamespaceSystem, "dormer-ledger")

// Entry is an edit and the step that made it.
type Entry struct {
	Step string       `json:"step"`
	Edit cluster.Edit `json:"edit"`
}

// ExternalChange is a change that is not an edit of one field, such as a change in a cloud account.
type ExternalChange struct {
	Step string `json:"step"`
	// Object says what was changed. Before and After contain what the platform needs to reverse the change.
	Object string `json:"object"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// State is the content of the ledger.
type State struct {
	Version int `json:"version"`
	// Entries are the changes to other people's objects, oldest first.
	Entries  []Entry          `json:"entries,omitempty"`
	External []ExternalChange `json:"outside,omitempty"`
	// Unfinished lists steps that must run again whatever the cluster shows.
	Unfinished []string `json:"unfinished,omitempty"`
	// Resets lists the machines whose reset was started and has not succeeded.
	Resets []Reset `json:"resets,omitempty"`
}

// ReadState reads the ledger. A cluster without a ledger has an empty State.
func ReadState(ctx context.Context, client *cluster.Client) (State, error) {
	_, state, err := systemLedger(client).read(ctx)
	return state, err
}

func systemLedger(client *cluster.Client) *Ledger { return &Ledger{client: client, ref: LedgerRef} }

// read returns a nil ConfigMap if there is none.
func (l *Ledger) read(ctx context.Context) (*corev1.ConfigMap, State, error) {
	stored, err := l.client.CoreV1().ConfigMaps(l.ref.Namespace).Get(ctx, l.ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, State{Version: ledgerVersion}, nil
	}
	if err != nil {
		return nil, State{}, fmt.Errorf("reading %s: %w", l.ref, err)
	}
	state, err := parseState(l.ref, stored.Data[ledgerKey])
	return stored, state, err
}

func parseState(ref cluster.Ref, text string) (State, error) {
	var state State
	err := json.Unmarshal([]byte(text), &state)
	isIncomplete := func(e Entry) bool { return len(e.Edit.Path) == 0 || e.Edit.Object.Name == "" }
	switch {
	case state.Version > ledgerVersion:
		return state, fmt.Errorf("%s has format version %d, and this dormer reads up to %d; use a newer dormer",
			ref, state.Version, ledgerVersion)
	case err != nil:
		return state, fmt.Errorf("%s is damaged: %w; restore it from a backup, or delete it and lose the values that --restore needs", ref, err)
	case state.Version < 1 || slices.ContainsFunc(state.Entries, isIncomplete):
		return state, fmt.Errorf("%s is incomplete; restore it from a backup, or delete it and lose the values that --restore needs", ref)
	}
	return state, nil
}

// Notes tells the user what work is left.
func (s State) Notes() []string {
	var notes []string
	if len(s.Unfinished) > 0 {
		notes = append(notes, fmt.Sprintf("Not finished yet: %s. See `dormer plan`.", words.List(s.Unfinished)))
	}
	return append(notes, lists.Map(s.Resets, Reset.Note)...)
}

// IsUnfinished reports whether a step was started or scheduled, and has not succeeded.
func (s State) IsUnfinished(step string) bool { return slices.Contains(s.Unfinished, step) }

// UnfinishedSubjects returns the subjects of the unfinished steps of a kind.
func (s State) UnfinishedSubjects(kind StepKind) []string {
	var subjects []string
	for _, id := range s.Unfinished {
		if subject, found := kind.SubjectOf(id); found {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// EditOf returns the edit that a step recorded.
func (s State) EditOf(step string) (cluster.Edit, bool) {
	entry, found := lists.Lookup(s.Entries, func(e Entry) bool { return e.Step == step })
	return entry.Edit, found
}

// ExternalChangeOf returns the external change that a step recorded.
func (s State) ExternalChangeOf(step string) (ExternalChange, bool) {
	return lists.Lookup(s.External, func(o ExternalChange) bool { return o.Step == step })
}

// Ledger writes the State to the cluster. Only the holder of the lock may use it.
type Ledger struct {
	client *cluster.Client
	ref    cluster.Ref
	mutex  sync.Mutex
}

// Record stores an edit before it is made, and marks its step as unfinished.
func (l *Ledger) Record(ctx context.Context, step string, edit cluster.Edit) error {
	return l.update(ctx, func(s *State) {
		if i := slices.IndexFunc(s.Entries, func(e Entry) bool { return e.Step == step }); i >= 0 {
			s.Entries[i].Edit = edit
		} else {
			s.Entries = append(s.Entries, Entry{step, edit})
		}
		s.Unfinished = append(s.Unfinished, step)
	})
}

// RecordExternal stores a change before it is made. If the step has recorded one already, the first Before is kept.
func (l *Ledger) RecordExternal(ctx context.Context, change ExternalChange) error {
	return l.update(ctx, func(s *State) {
		if i := slices.IndexFunc(s.External, func(o ExternalChange) bool { return o.Step == change.Step }); i >= 0 {
			s.External[i].After = change.After
		} else {
			s.External = append(s.External, change)
		}
	})
}

// Delete forgets the change of a step, once it has been reversed.
func (l *Ledger) Delete(ctx context.Context, step string) error {
	return l.update(ctx, func(s *State) {
		s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return e.Step == step })
		s.External = slices.DeleteFunc(s.External, func(o ExternalChange) bool { return o.Step == step })
		s.Unfinished = lists.Without(s.Unfinished, step)
	})
}

// Begin lists steps as unfinished.
func (l *Ledger) Begin(ctx context.Context, steps ...string) error {
	if len(steps) == 0 {
		return nil
	}
	return l.update(ctx, func(s *State) { s.Unfinished = append(s.Unfinished, steps...) })
}

// Finish removes steps from the list of unfinished ones.
func (l *Ledger) Finish(ctx context.Context, steps ...string) error {
	return l.update(ctx, func(s *State) { s.Unfinished = lists.Without(s.Unfinished, steps...) })
}

// update writes the ledger only if it changes, and deletes it once it is empty.
func (l *Ledger) update(ctx context.Context, change func(*State)) error {
	if l.client == nil {
		// A cluster that is being created or deleted has no ledger. The cloud's own state shows what has been done.
		return nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// A write that was sent twice returns one of these errors. Retrying is safe, because each change is idempotent.
	isRetriable := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, isRetriable, func() error { return l.rewrite(ctx, change) })
}

func (l *Ledger) rewrite(ctx context.Context, change func(*State)) error {
	configMaps := l.client.CoreV1().ConfigMaps(l.ref.Namespace)
	stored, state, err := l.read(ctx)
	if err != nil {
		return err
	}
	before := cluster.JSON(state)
	change(&state)
	slices.Sort(state.Unfinished)
	state.Unfinished = slices.Compact(state.Unfinished)
	after := cluster.JSON(state)
	data := map[string]string{ledgerKey: string(after)}
	switch {
	case bytes.Equal(before, after):
	case stored == nil:
		meta := metav1.ObjectMeta{Name: l.ref.Name, Labels: cluster.OwnLabels()}
		_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
	case len(state.Entries)+len(state.External)+len(state.Unfinished)+len(state.Resets) == 0:
		return l.client.Delete(ctx, l.ref, stored.UID)
	default:
		stored.Data = data
		_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", l.ref, err)
	}
	return nil
}
