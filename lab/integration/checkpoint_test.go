package integration

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// checkpoint has everything that the running test has added to etcd, by key. Restoring it takes two requests, and
// recreates identical objects, with their UIDs and managedFields, which the API server would not allow.
type checkpoint map[string]string

// firstTestRevision separates the keys that all tests share from those that a test created.
var firstTestRevision int64

// etcdKey is a key, or a range of keys, as etcd's JSON gateway has it.
type etcdKey struct {
	Key               []byte `json:"key"`
	Value             []byte `json:"value,omitempty"`
	RangeEnd          []byte `json:"range_end,omitempty"`
	MinCreateRevision int64  `json:"min_create_revision,omitempty"`
}

type etcdOperation struct {
	Range  *etcdKey `json:"request_range,omitempty"`
	Put    *etcdKey `json:"request_put,omitempty"`
	Delete *etcdKey `json:"request_delete_range,omitempty"`
}

type etcdAnswer struct {
	Header struct {
		Revision int64 `json:"revision,string"`
	}
	Responses []struct {
		Range struct{ KVs []etcdKey } `json:"response_range"`
	}
}

func transact(ctx context.Context, operations ...etcdOperation) (answer etcdAnswer, err error) {
	body, err := json.Marshal(struct {
		Success []etcdOperation `json:"success"`
	}{operations})
	if err != nil {
		return answer, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, server.Etcd+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, err
	} else if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("etcd answered %s: %s", response.Status, text)
	}
	err = json.Unmarshal(text, &answer)
	return answer, err
}

func markSharedKeys(ctx context.Context) error {
	answer, err := transact(ctx)
	firstTestRevision = answer.Header.Revision + 1
	return err
}

// apiServersOwn matches the objects that the API server creates for itself, at unpredictable times.
var apiServersOwn = regexp.MustCompile(`^/registry/namespaces/(default|kube-node-lease)$|/kube-system/.*apiserver-`)

// objectAt returns the name of the object under a key, or "" if the tests ignore that object.
func objectAt(key string) string {
	for _, k := range kinds {
		name, found := strings.CutPrefix(key, "/registry/"+cmp.Or(k.folder, k.resource)+"/")
		if found && !apiServersOwn.MatchString(key) {
			return k.name + " " + name
		}
	}
	return ""
}

func takeCheckpoint(t *testing.T) checkpoint {
	t.Helper()
	all := etcdKey{Key: []byte("/registry/"), RangeEnd: []byte("/registry0"), MinCreateRevision: firstTestRevision}
	answer, err := transact(t.Context(), etcdOperation{Range: &all})
	must(t, err)
	taken := checkpoint{}
	for _, stored := range answer.Responses[0].Range.KVs {
		if objectAt(string(stored.Key)) != "" {
			taken[string(stored.Key)] = string(stored.Value)
		}
	}
	return taken
}

func (c checkpoint) restore(t *testing.T) {
	t.Helper()
	now := takeCheckpoint(t)
	var operations []etcdOperation
	for key := range now {
		if c[key] == "" {
			operations = append(operations, etcdOperation{Delete: &etcdKey{Key: []byte(key)}})
		}
	}
	for key, value := range c {
		if now[key] != value {
			operations = append(operations, etcdOperation{Put: &etcdKey{Key: []byte(key), Value: []byte(value)}})
		}
	}
	_, err := transact(t.Context(), operations...)
	must(t, err)
}
