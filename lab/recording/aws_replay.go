package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

// account answers reads as AWS would for these resources. The SDK ignores the fields kind, apiVersion and metadata of a recording.
type account struct {
	objects objects
	// unanswered is called for each request that is not a read, or that the replay cannot answer correctly.
	unanswered func(error)
}

// awsError is the code with which AWS refuses a call.
type awsError string

func (e awsError) Error() string { return string(e) }

var (
	errNotRecorded = errors.New("planning must only read, and a read needs an entry in aws_calls.go")
	signedFor      = regexp.MustCompile(`/(\w+)/aws4_request`)
)

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	service := signedFor.FindStringSubmatch(r.Header.Get("Authorization"))[1]
	body, _ := io.ReadAll(r.Body)
	answer, err := a.answer(service, r, body)
	if err != nil {
		code, refused := errors.AsType[awsError](err)
		if !refused {
			a.unanswered(fmt.Errorf("%s %s %s %s: %w", service, r.Method, r.URL, body, err))
			code = "NotRecorded"
		}
		w.WriteHeader(http.StatusBadRequest)
		answer = code.body(service)
	}
	_, _ = w.Write(answer)
}

func (e awsError) body(service string) []byte {
	code := nested("Code", []byte(e))
	switch service {
	case "eks", "ssm", "kms":
		return fmt.Appendf(nil, `{"__type": %q}`, e)
	case "ec2":
		return nested("Response/Errors/Error", code)
	}
	return nested("ErrorResponse/Error", code)
}

func (a *account) answer(service string, r *http.Request, body []byte) ([]byte, error) {
	params, _ := url.ParseQuery(string(body))
	_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if r.URL.Path == versionsPath {
		action = "DescribeClusterVersions"
	}
	action = cmp.Or(action, params.Get("Action"))
	if _, denied := a.objects.find(deniedKind, service+":"+action); denied {
		return nil, awsError("AccessDenied")
	}
	switch {
	case action == "DescribeKey":
		var input struct{ KeyID string }
		if err := json.Unmarshal(body, &input); err != nil {
			return nil, err
		}
		return a.describe(keyKind, input.KeyID, "KeyMetadata", "NotFoundException")
	case action == "DescribeClusterVersions":
		if versions, found := a.objects.find(versionsKind, region); found {
			return versions.json(), nil
		}
		return nil, errNotRecorded
	case service == "eks" && r.Method == http.MethodGet:
		return a.answerEKS(r.URL)
	case r.Header.Get("X-Amz-Target") == "AmazonSSM.GetParameter":
		var input struct{ Name string }
		if err := json.Unmarshal(body, &input); err != nil {
			return nil, err
		}
		return a.describe(parameterKind, input.Name, "Parameter", "ParameterNotFound")
	}
	result, err := a.answerQuery(action, params)
	if service != "ec2" {
		result = nested(action+"Result", result)
	}
	return nested(action+"Response", result), err
}

func (a *account) describe(kind, name, field string, missing awsError) ([]byte, error) {
	o, found := a.objects.find(kind, name)
	if !found {
		return nil, missing
	}
	return json.Marshal(map[string]json.RawMessage{field: o.json()})
}

func (a *account) answerEKS(address *url.URL) ([]byte, error) {
	const missing = awsError("ResourceNotFoundException")
	if address.Path == addonSchemaPath {
		if schema, found := a.objects.find(addonSchemaKind, address.Query().Get("addonName")); found {
			return schema.json(), nil
		}
		return nil, missing
	}
	// The last part may be an ARN, with slashes of its own.
	path := strings.SplitN(strings.TrimPrefix(address.Path, "/"), "/", 4)
	collections := []eksCollection{eksClusters}
	if len(path) > 2 {
		if _, found := a.objects.find(eksCluster, path[1]); !found {
			return nil, missing
		}
		path, collections = path[2:], ofEKSCluster
	}
	i := slices.IndexFunc(collections, func(c eksCollection) bool { return c.path == path[0] })
	if i < 0 {
		return nil, errNotRecorded
	}
	collection := collections[i]
	if len(path) == 2 {
		return a.describe(collection.kind, path[1], collection.item, missing)
	}
	var names []string
	for _, o := range a.objects.ofKind(collection.kind) {
		names = append(names, o.GetName())
	}
	return json.Marshal(map[string][]string{collection.list: names})
}

func (a *account) answerQuery(action string, params url.Values) ([]byte, error) {
	for _, call := range slices.Concat(listCalls, balancerCalls) {
		if call.action == action {
			return a.list(call, params)
		}
	}
	i := slices.IndexFunc(getCalls, func(call getCall) bool { return call.action == action })
	if i < 0 {
		return nil, errNotRecorded
	}
	call := getCalls[i]
	o, found := a.objects.find(call.kind, params.Get(call.param))
	if !found {
		return nil, awsError(call.missing)
	}
	answer := elementOf(call.service, "", o.Object)
	if params.Has("Attribute") {
		return encodeXML(answer.All(params.Get("Attribute"))), nil
	}
	return encodeXML(answer.Children), nil
}

func (a *account) list(call listCall, params url.Values) ([]byte, error) {
	names := awsquery.Values(params, call.param)
	for _, name := range names {
		if _, found := a.objects.find(call.kind, name); !found && call.missing != "" {
			return nil, awsError(call.missing)
		}
	}
	var items []*element
	for _, o := range a.objects.ofKind(call.kind).sorted() {
		item := elementOf(call.service, itemName(call.service), o.Object)
		passes, err := passesFilters(call.service, item, params)
		if err != nil {
			return nil, err
		}
		// EC2 can hide what another service manages, such as the instances of Auto Mode.
		hidden := o.text("operator.hiddenByDefault") == "true" && params.Get("IncludeManagedResources") != "true"
		if passes && !hidden && (names == nil || slices.Contains(names, o.GetName())) {
			items = append(items, item)
		}
	}
	return nested(call.list, encodeXML(items)), nil
}

// filterPaths maps each filter to the path of the field that it matches.
var filterPaths = map[string]string{
	"group-id": "groupId",
	"image-id": "imageId", "instance-state-name": "instanceState/name",
	"subnet-id": "subnetId", "vpc-id": "vpcId", "tag-key": "Tags/member/Key",
	"instance-type": "instanceType",
}

func passesFilters(service string, item *element, params url.Values) (bool, error) {
	filters, values := "Filter.", ".Value"
	if service != "ec2" {
		filters, values = "Filters.member.", ".Values.member"
	}
	for i := 1; params.Has(fmt.Sprint(filters, i, ".Name")); i++ {
		name := params.Get(fmt.Sprint(filters, i, ".Name"))
		wanted := awsquery.Values(params, fmt.Sprint(filters, i, values))
		var found []*element
		if key, isTag := strings.CutPrefix(name, "tag:"); isTag {
			found = tagValues(item, key)
		} else if path := filterPaths[name]; path != "" {
			found = item.All(path)
		} else {
			return false, fmt.Errorf("the filter %s needs an entry in filterPaths", name)
		}
		if !slices.ContainsFunc(found, func(e *element) bool { return slices.Contains(wanted, e.Text) }) {
			return false, nil
		}
	}
	return true, nil
}

func tagValues(item *element, key string) []*element {
	for _, tag := range item.All("tagSet/item") {
		if slices.ContainsFunc(tag.All("key"), func(e *element) bool { return e.Text == key }) {
			return tag.All("value")
		}
	}
	return nil
}
