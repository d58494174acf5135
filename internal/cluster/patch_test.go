package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/client-go/rest"
)

// contested serves one ConfigMap, which someone else changes just before the first patch arrives.
type contested struct {
	// version is empty while there is no object. next is the version after the other writer.
	version, next string
	// refusal is the status for a patch of another version.
	refusal int
	// patched lists the versions that a patch has changed.
	patched []string
}

func (c *contested) RoundTrip(request *http.Request) (*http.Response, error) {
	status := http.StatusOK
	if request.Method == http.MethodPatch {
		c.version = c.next
		patch, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		if strings.Contains(string(patch), fmt.Sprintf(`"/metadata/resourceVersion","value":%q`, c.version)) {
			c.patched = append(c.patched, c.version)
		} else {
			status = c.refusal
		}
	}
	if c.version == "" {
		status = http.StatusNotFound
	}
	body := ""
	if status == http.StatusOK {
		body = fmt.Sprintf(`{"metadata": {"name": "a", "resourceVersion": %q, "managedFields": [
			{"manager": "dormer", "fieldsV1": {"f:data": {"f:key": {}}}}]}, "data": {"key": "dormer's"}}`, c.version)
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestAnObjectThatChangesBetweenTheReadAndThePatch(t *testing.T) {
	ref, path, own := ConfigMaps.Named("default", "a"), []string{"data", "key"}, JSON("dormer's")
	edits := map[string]struct {
		do func(context.Context, *Client) error
		// whenGone is the error for a deleted object, if that is one.
		whenGone string
	}{
		"Make": {whenGone: "ConfigMap default/a no longer exists", do: func(ctx context.Context, c *Client) error {
			return c.ApplyEdit(ctx, Edit{Object: ref, Path: path, Before: own, After: JSON("new")})
		}},
		"Rewrite": {do: func(ctx context.Context, c *Client) error {
			return c.Rewrite(ctx, ref, path, func(*Object) (json.RawMessage, error) { return JSON("new"), nil })
		}},
		"Unset": {do: func(ctx context.Context, c *Client) error {
			return c.Unset(ctx, ref, path, func(*Object) bool { return true })
		}},
		"Undo": {do: func(ctx context.Context, c *Client) error {
			return c.Undo(ctx, Edit{Object: ref, Path: path, After: own})
		}},
		"Disown": {do: func(ctx context.Context, c *Client) error { return c.Disown(ctx, ref) }},
	}
	for race, server := range map[string]contested{
		"it is deleted":                          {version: "1"},
		"it is written":                          {version: "1", next: "2", refusal: http.StatusConflict},
		"it is written, and the patch is no fit": {version: "1", next: "2", refusal: http.StatusUnprocessableEntity},
		"it is deleted and created again":        {version: "1", next: "2", refusal: http.StatusNotFound},
	} {
		for name, edit := range edits {
			t.Run(race+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					server := server
					client, err := NewClient(&rest.Config{Host: "http://cluster.invalid", Transport: &server})
					if err != nil {
						t.Fatal(err)
					}
					got, want := "", ""
					if err := edit.do(t.Context(), client); err != nil {
						got = err.Error()
					}
					if server.next == "" {
						want = edit.whenGone
					}
					if got != want || cmp.Or(server.patched...) != server.next {
						t.Errorf("got the error %q and patched the versions %q, want %q and %q", got, server.patched, want, server.next)
					}
				})
			})
		}
	}
}
