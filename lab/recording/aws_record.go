package recording

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// AWS has hundreds of instance types and images, so a recording has only those that fixtures can choose from.
var (
	instanceTypes = []string{"m5.large", "m5.xlarge", "m6g.large", "t2.large", "t3.medium"}
	stockImages   = []string{"2019-English-Core", "2022-English-Core", "2022-English-Full"}
)

// RecordAWS reads an account, with Amazon's Windows images for a Kubernetes release such as 1.34.
func (s State) RecordAWS(ctx context.Context, config aws.Config, release string) error {
	r := &awsRecorder{ctx: ctx, config: config}
	r.recordLists()
	r.recordDetails()
	r.recordEKS()
	r.recordStockImages(release)
	s[awsPart] = slices.DeleteFunc(slices.Clone(r.objects), r.isUnusedImage).sorted()
	return r.err
}

// awsRecorder makes no more calls after its first error.
type awsRecorder struct {
	ctx     context.Context
	config  aws.Config
	objects objects
	err     error
}

func (r *awsRecorder) recordLists() {
	for _, call := range listCalls {
		params := url.Values{}
		for i, name := range instanceTypes {
			switch call.kind {
			case "InstanceType":
				params.Set(fmt.Sprint(call.param, ".", i+1), name)
			case offeringKind:
				params.Set("LocationType", "availability-zone")
				params.Set("Filter.1.Name", "instance-type")
				params.Set(fmt.Sprint("Filter.1.Value.", i+1), name)
			}
		}
		for _, item := range r.query(call.service, call.action, params).All(call.list + "/" + itemName(call.service)) {
			name := item.All(call.id)[0].Text
			if call.kind == offeringKind {
				name += "/" + item.All("location")[0].Text
			}
			r.add(call.service, call.kind, name, jsonOf(call.service, item))
		}
	}
}

func (r *awsRecorder) recordDetails() {
	r.get(getIdentity, "", url.Values{})
	for _, instance := range r.objects.ofKind("Instance") {
		r.get(getUserData, instance.GetName(), url.Values{"Attribute": {"userData"}})
	}
	for _, vpc := range r.objects.ofKind("Vpc") {
		r.get(getVPCAttributes, vpc.GetName(), url.Values{"Attribute": {"enableDnsSupport"}})
		r.get(getVPCAttributes, vpc.GetName(), url.Values{"Attribute": {"enableDnsHostnames"}})
	}
	for _, template := range r.objects.ofKind("LaunchTemplate") {
		r.get(getTemplateVersions, template.GetName(), url.Values{})
	}
	for _, name := range r.query("iam", "ListInstanceProfiles", url.Values{}).All("InstanceProfiles/member/InstanceProfileName") {
		r.get(getProfile, name.Text, url.Values{})
	}
	for _, name := range r.query("iam", "ListRoles", url.Values{}).All("Roles/member/RoleName") {
		for _, call := range []getCall{getRole, getAttachedPolicies, getInlinePolicies} {
			r.get(call, name.Text, url.Values{})
		}
	}
}

func (r *awsRecorder) recordEKS() {
	r.add("eks", versionsKind, region, r.send("eks", http.MethodGet, versionsPath, "", ""))
	for _, name := range r.recordCollection("", eksClusters) {
		cluster, _ := r.objects.find(eksCluster, name)
		for _, collection := range ofEKSCluster {
			// EKS rejects ListAccessEntries if the authentication mode is CONFIG_MAP.
			if collection.kind != "AccessEntry" || cluster.text("accessConfig.authenticationMode") != "CONFIG_MAP" {
				r.recordCollection("/clusters/"+name, collection)
			}
		}
	}
	if addon, found := r.objects.find("Addon", "vpc-cni"); found {
		query := url.Values{"addonName": {addon.GetName()}, "addonVersion": {addon.text("addonVersion")}}
		r.add("eks", addonSchemaKind, addon.GetName(), r.send("eks", http.MethodGet, addonSchemaPath+"?"+query.Encode(), "", ""))
	}
}

func (r *awsRecorder) recordCollection(parent string, collection eksCollection) (names []string) {
	path := parent + "/" + collection.path
	r.fail(json.Unmarshal(r.field(r.send("eks", http.MethodGet, path, "", ""), collection.list), &names))
	for _, name := range names {
		described := r.send("eks", http.MethodGet, path+"/"+url.PathEscape(name), "", "")
		r.add("eks", collection.kind, name, r.field(described, collection.item))
	}
	return names
}

func (r *awsRecorder) recordStockImages(release string) {
	var names []string
	for _, image := range stockImages {
		names = append(names, "/aws/service/ami-windows-latest/Windows_Server-"+image+"-EKS_Optimized-"+release)
	}
	for _, architecture := range []string{"arm64", "x86_64"} {
		names = append(names, "/aws/service/eks/optimized-ami/"+release+
			"/amazon-linux-2023/"+architecture+"/standard/recommended/release_version")
	}
	for _, name := range names {
		answer := r.send("ssm", http.MethodPost, "/", "AmazonSSM.GetParameter", fmt.Sprintf(`{"Name": %q}`, name))
		r.add("ssm", parameterKind, name, r.field(answer, "Parameter"))
	}
}

func (r *awsRecorder) isUnusedImage(image object) bool {
	return image.GetKind() == "Image" && image.text("isPublic") == "true" && !slices.ContainsFunc(r.objects, func(o object) bool {
		return o.GetKind() != "Image" && strings.Contains(string(o.json()), image.GetName())
	})
}

func (r *awsRecorder) get(call getCall, name string, params url.Values) {
	if call.param != "" {
		params.Set(call.param, name)
	}
	r.add(call.service, call.kind, name, jsonOf(call.service, r.query(call.service, call.action, params)))
}

// add records a resource. A second response about the same resource is merged into the first.
func (r *awsRecorder) add(service, kind, name string, data json.RawMessage) {
	o, err := parseObject(data)
	if r.fail(err) {
		return
	}
	o = o.without("requestId", "IsTruncated")
	o.SetAPIVersion(service)
	o.SetKind(kind)
	o.SetName(name)
	r.objects, err = r.objects.patched(o)
	r.fail(err)
}

// query returns the element that contains the result.
func (r *awsRecorder) query(service, action string, params url.Values) *element {
	params.Set("Action", action)
	answer := &element{}
	if r.fail(xml.Unmarshal(r.send(service, http.MethodPost, "/", "", params.Encode()), answer)) || service == "ec2" {
		return answer
	}
	return answer.All(action + "Result")[0]
}

func (r *awsRecorder) field(answer []byte, name string) json.RawMessage {
	var fields map[string]json.RawMessage
	r.fail(json.Unmarshal(answer, &fields))
	return fields[name]
}

func (r *awsRecorder) send(service, method, path, target, body string) []byte {
	request, err := http.NewRequestWithContext(r.ctx, method, *r.config.BaseEndpoint+path, strings.NewReader(body))
	if r.fail(err) {
		return nil
	}
	request.Header.Set("X-Amz-Target", target)
	credentials, err := r.config.Credentials.Retrieve(r.ctx)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	if r.fail(err) || r.fail(signer.NewSigner().SignHTTP(r.ctx, credentials, request, digest, service, r.config.Region, time.Now())) {
		return nil
	}
	response, err := http.DefaultClient.Do(request)
	if r.fail(err) {
		return nil
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if !r.fail(err) && response.StatusCode != http.StatusOK {
		r.fail(fmt.Errorf("%s %s %s: %s: %s", service, path, body, response.Status, answer))
	}
	return answer
}

// fail keeps the first error, and reports whether there is one.
func (r *awsRecorder) fail(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return r.err != nil
}
