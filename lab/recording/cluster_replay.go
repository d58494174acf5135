package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

const apiServerKind = "RecordedAPIServer"

// apiServer describes the API server itself. A recording stores it as one more object.
type apiServer struct {
	Version       string   `json:"version"`
	GroupVersions []string `json:"groupVersions"`
	// Forbidden lists the resources that the user may not read, such as nodes. Only a fixture sets it.
	Forbidden []string `json:"forbidden,omitempty"`
	// NoAnonymous refuses requests without credentials. Only a fixture sets it.
	NoAnonymous bool `json:"noAnonymous,omitempty"`
}

func (a apiServer) object() object {
	data, _ := json.Marshal(a)
	o, _ := parseObject(data)
	o = o.without()
	o.SetAPIVersion("v1")
	o.SetKind(apiServerKind)
	return o
}

// cluster answers reads as an API server with these objects would.
type cluster struct {
	apiServer
	objects map[schema.GroupVersionResource]objects
	// unanswered is called for each request that is not a read, or that the replay cannot answer correctly.
	unanswered func(error)
}

func newCluster(all objects, unanswered func(error)) (*cluster, error) {
	c := &cluster{objects: map[schema.GroupVersionResource]objects{}, unanswered: unanswered}
	for _, o := range all.sorted() {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		c.objects[resource] = append(c.objects[resource], o)
	}
	server, found := all.find(apiServerKind, "")
	if !found {
		return c, nil
	}
	return c, json.Unmarshal(server.json(), &c.apiServer)
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	answer, err := c.answer(r)
	if err != nil {
		refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
		if !isStatus {
			c.unanswered(fmt.Errorf("%s %s: %w", r.Method, r.URL, err))
			refusal = apierrors.NewBadRequest(err.Error())
		}
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.WriteHeader(int(status.Code))
		answer, _ = json.Marshal(status)
	}
	_, _ = w.Write(answer)
}

func (c *cluster) answer(r *http.Request) ([]byte, error) {
	switch {
	case r.Method != http.MethodGet:
		return nil, errors.New("planning must only read")
	case c.NoAnonymous && r.Header.Get("Authorization") == "":
		return nil, apierrors.NewUnauthorized("Unauthorized")
	case r.URL.Path == "/version":
		return json.Marshal(version.Info{GitVersion: c.Version})
	case r.URL.Path == "/api":
		return json.Marshal(metav1.APIVersions{Versions: []string{"v1"}})
	case r.URL.Path == "/apis":
		return json.Marshal(c.groups())
	}
	req, err := parseRequest(r)
	if err != nil {
		return nil, err
	}
	resource := req.resource.GroupResource()
	switch {
	case slices.Contains(c.Forbidden, resource.Resource):
		return nil, apierrors.NewForbidden(resource, req.name, errors.New("the user may not read it"))
	case !slices.Contains(c.GroupVersions, req.resource.GroupVersion().String()):
		return nil, apierrors.NewNotFound(resource, req.name)
	}
	var items [][]byte
	for _, o := range c.objects[req.resource] {
		if req.matches(o) {
			items = append(items, o.json())
		}
	}
	switch {
	case req.name == "":
		return fmt.Appendf(nil, `{"items": [%s]}`, bytes.Join(items, []byte(","))), nil
	case len(items) == 0:
		return nil, apierrors.NewNotFound(resource, req.name)
	}
	return items[0], nil
}

func (c *cluster) groups() (list metav1.APIGroupList) {
	for _, groupVersion := range c.GroupVersions {
		if name, version, named := strings.Cut(groupVersion, "/"); named {
			only := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion, Version: version}
			group := metav1.APIGroup{Name: name, PreferredVersion: only, Versions: []metav1.GroupVersionForDiscovery{only}}
			list.Groups = append(list.Groups, group)
		}
	}
	return list
}

// request is a get, or a list if it has no name.
type request struct {
	resource        schema.GroupVersionResource
	namespace, name string
	labels          labels.Selector
	fields          fields.Selector
}

func parseRequest(r *http.Request) (request, error) {
	var req request
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	if path[0] == "api" {
		path = slices.Insert(path, 1, "")
	}
	if len(path) >= 6 && path[3] == "namespaces" {
		req.namespace = path[4]
		path = slices.Delete(path, 3, 5)
	}
	if len(path) != 4 && len(path) != 5 {
		return req, errors.New("a recording has only objects")
	}
	req.resource = schema.GroupVersionResource{Group: path[1], Version: path[2], Resource: path[3]}
	req.name = strings.Join(path[4:], "")
	var badLabels, badFields error
	req.labels, badLabels = labels.Parse(r.URL.Query().Get("labelSelector"))
	req.fields, badFields = fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	return req, errors.Join(badLabels, badFields)
}

func (r request) matches(o object) bool {
	if r.name != "" && r.name != o.GetName() || r.namespace != "" && r.namespace != o.GetNamespace() {
		return false
	}
	values := fields.Set{}
	for _, requirement := range r.fields.Requirements() {
		values[requirement.Field] = o.text(requirement.Field)
	}
	return r.fields.Matches(values) && r.labels.Matches(labels.Set(o.GetLabels()))
}
