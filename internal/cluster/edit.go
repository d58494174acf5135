package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/lists"
)

// Edit is a change to one field of someone else's object, with everything needed to reverse it. The ledger stores it.
type Edit struct {
	Object Ref      `json:"object"`
	Path   []string `json:"path"`
	// Before is left out where the field was absent, which is not the same as empty.
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after"`
	// Existing is how many elements of Path were there before the edit.
	Existing int `json:"existing"`
}

// NewEdit describes setting a field of object to value.
func NewEdit(object *Object, path []string, value json.RawMessage) Edit {
	before, existing := object.Lookup(path)
	return Edit{Object: object.Ref, Path: path, Before: before, After: value, Existing: existing}
}

// Lookup returns the value at path, or nil, and how many elements of path exist.
func (o *Object) Lookup(path []string) (json.RawMessage, int) {
	value := o.JSON
	for depth, key := range path {
		value = asFields(value)[key]
		if value == nil {
			return nil, depth
		}
	}
	return value, len(path)
}

func sameValue(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return YAML(a) == YAML(b)
}

// Field names the edited field.
func (e Edit) Field() string { return strings.Join(e.Path, ".") }

// IsAppliedTo reports whether the field has dormer's value.
func (e Edit) IsAppliedTo(object *Object) bool {
	value, _ := object.Lookup(e.Path)
	return sameValue(value, e.After)
}

// IsOwnedIn reports whether the field has dormer's value and dormer is its only field manager.
func (e Edit) IsOwnedIn(object *Object) bool {
	return e.IsAppliedTo(object) && IsSetBy(object.Meta.ManagedFields, e.Path, Manager)
}

// IsUndoneIn reports whether the field has the value from before the edit.
func (e Edit) IsUndoneIn(object *Object) bool {
	value, _ := object.Lookup(e.Path)
	return sameValue(value, e.Before)
}

// MergePatch is the edit as a JSON merge patch.
func (e Edit) MergePatch() json.RawMessage { return Nest(e.Path, e.After) }

// Nest puts a value at a path in an otherwise empty object.
func Nest(path []string, value json.RawMessage) json.RawMessage {
	for _, key := range slices.Backward(path) {
		value = JSON(fields{key: value})
	}
	return value
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func pointer(path []string) string {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	var text strings.Builder
	for _, key := range path {
		text.WriteString("/" + escape.Replace(key))
	}
	return text.String()
}

// ApplyEdit makes an edit, unless it is already in place. It fails if someone has changed the field since the edit was planned.
func (c *Client) ApplyEdit(ctx context.Context, edit Edit) error {
	return c.patch(ctx, edit.Object, func(live *Object) ([]operation, error) {
		switch {
		case live == nil:
			return nil, fmt.Errorf("%s no longer exists", edit.Object)
		case edit.IsAppliedTo(live):
			return nil, nil
		case !edit.IsUndoneIn(live):
			return nil, fmt.Errorf("someone changed %s of %s since the plan was made, so dormer did not change it; run the command again",
				edit.Field(), edit.Object)
		}
		return live.set(edit.Path, edit.After), nil
	})
}

func (o *Object) set(path []string, value json.RawMessage) []operation {
	_, existing := o.Lookup(path)
	end := min(existing+1, len(path))
	return []operation{{"add", pointer(path[:end]), Nest(path[end:], value)}}
}

// Rewrite sets a field that others also write. It calls value again after each conflict.
// It changes nothing if value returns nil or the object is gone.
func (c *Client) Rewrite(ctx context.Context, ref Ref, path []string, value func(live *Object) (json.RawMessage, error)) error {
	return c.patch(ctx, ref, func(live *Object) ([]operation, error) {
		if live == nil {
			return nil, nil
		}
		after, err := value(live)
		if after == nil {
			return nil, err
		}
		return live.set(path, after), err
	})
}

// Undo reverses an edit if dormer still owns the field.
// It also removes dormer from managedFields, where it would make Helm's next upgrade conflict.
func (c *Client) Undo(ctx context.Context, edit Edit) error {
	err := c.patch(ctx, edit.Object, func(live *Object) ([]operation, error) {
		switch {
		case live == nil || !edit.IsOwnedIn(live):
			return nil, nil
		case edit.Before != nil:
			return []operation{{"replace", pointer(edit.Path), edit.Before}}, nil
		}
		// Parent fields that the edit created are removed too, unless they now contain other fields.
		end := len(edit.Path)
		for ; end-1 > edit.Existing; end-- {
			if parent, _ := live.Lookup(edit.Path[:end-1]); len(asFields(parent)) > 1 {
				break
			}
		}
		return []operation{{Op: "remove", Path: pointer(edit.Path[:end])}}, nil
	})
	if err != nil {
		return err
	}
	// This needs a second patch, because the first one makes dormer the manager of the restored value.
	return c.disown(ctx, edit.Object, edit.Path)
}

// Unset removes a field if it exists and shouldRemove returns true.
func (c *Client) Unset(ctx context.Context, ref Ref, path []string, shouldRemove func(live *Object) bool) error {
	return c.patch(ctx, ref, func(live *Object) ([]operation, error) {
		if live == nil {
			return nil, nil
		}
		if value, _ := live.Lookup(path); value == nil || !shouldRemove(live) {
			return nil, nil
		}
		return []operation{{Op: "remove", Path: pointer(path)}}, nil
	})
}

// without removes a path from a managedFields set, and each parent that then contains no other field.
func without(set fields, path []string) fields {
	if key := "f:" + path[0]; len(path) > 1 && len(without(asFields(set[key]), path[1:])) > 0 {
		set[key] = JSON(without(asFields(set[key]), path[1:]))
	} else {
		delete(set, key)
	}
	if len(set) == 1 && set["."] != nil {
		return nil
	}
	return set
}

// Disown removes dormer from an object's managedFields.
func (c *Client) Disown(ctx context.Context, ref Ref) error { return c.disown(ctx, ref, nil) }

// disown gives up only the field at path if dormer also manages neighboring fields, which it may still have to undo.
func (c *Client) disown(ctx context.Context, ref Ref, path []string) error {
	return c.patch(ctx, ref, func(live *Object) ([]operation, error) {
		if live == nil {
			return nil, nil
		}
		for i, entry := range live.Meta.ManagedFields {
			if entry.Manager != Manager || entry.FieldsV1 == nil || len(path) == 0 {
				continue
			}
			if rest := without(asFields(JSON(entry.FieldsV1)), path); rest["f:"+path[0]] != nil {
				return []operation{{"replace", fmt.Sprintf("/metadata/managedFields/%d/fieldsV1", i), JSON(rest)}}, nil
			}
		}
		others := lists.Where(live.Meta.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager != Manager })
		if len(others) == len(live.Meta.ManagedFields) {
			return nil, nil
		}
		if len(others) == 0 {
			// An empty list means "no change"; one empty entry clears it.
			others = []metav1.ManagedFieldsEntry{{}}
		}
		return []operation{{"replace", "/metadata/managedFields", JSON(others)}}, nil
	})
}

// patch sends a JSON patch that is valid only for the resourceVersion from which it was computed.
func (c *Client) patch(ctx context.Context, ref Ref, decide func(live *Object) ([]operation, error)) error {
	return RetryOnConflict(func() error {
		live, err := c.Get(ctx, ref)
		if err != nil {
			return err
		}
		operations, err := decide(live)
		if err != nil || len(operations) == 0 {
			return err
		}
		operations = append(operations, operation{"replace", "/metadata/resourceVersion", JSON(live.Meta.ResourceVersion)})
		err = c.patchRequest(ref, types.JSONPatchType, JSON(operations)).Do(ctx).Error()
		// The server applies the operations before it compares versions, so a newer object can make them invalid.
		// That counts as a conflict, and so does an object that was deleted since it was read.
		if apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
			if now, unread := c.Get(ctx, ref); unread == nil && (now == nil || now.Meta.ResourceVersion != live.Meta.ResourceVersion) {
				return apierrors.NewConflict(schema.GroupResource{Resource: ref.Type.Resource}, ref.Name, err)
			}
		}
		if err != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("changing %s: %w", ref, err)
		}
		return err
	})
}
