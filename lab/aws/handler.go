package aws

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Call is one request from dormer, whether or not it succeeded.
type Call struct {
	// Action is as in an IAM policy, such as eks:CreateNodegroup.
	Action string
	Writes bool
	// Implies lists the other actions that the request needs, such as iam:PassRole.
	Implies []string
	// Refused is set in the After hook if the call failed and so changed nothing.
	Refused bool
}

// When tells a hook whether it runs before or after the call.
type When int

// Before, the call has not taken effect. After, it has, but dormer has not received the response yet.
const (
	Before When = iota
	After
)

// Faults are the failures to inject into dormer's calls.
type Faults struct {
	// Throttle refuses every Nth call.
	Throttle int
	// OneItemPages makes every paginated call return one item per page.
	OneItemPages bool
	// IAMDelay is how many times other services reject each new role or instance profile.
	IAMDelay int
	// Deny lists the IAM actions to deny. It also applies to the actions in Call.Implies.
	Deny []string
	// Degrade is Degraded or CreateFailed. The next node group launches no instance and ends with this status.
	Degrade Status
	// LeakInterface makes the next terminated Linux node leave a detached network interface behind, as the VPC CNI can.
	LeakInterface bool
	// NoCapacityIn is a zone in which a group can launch no instance.
	NoCapacityIn string
	// FargateProfile gives the cluster a Fargate profile.
	FargateProfile bool
}

// Calls lists the product's calls in order.
func (c *Cloud) Calls() []Call {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.calls)
}

// SetFaults replaces the faults.
func (c *Cloud) SetFaults(faults Faults) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.faults = faults
}

// OnCall sets the hook that runs before and after each of dormer's calls. The hook may use the Cloud, and may run concurrently.
// Its context ends when the caller disconnects. If that happens before the Before hook returns, the call is dropped.
func (c *Cloud) OnCall(hook func(context.Context, Call, When)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.onCall = hook
}

func isWrite(action string) bool {
	return !slices.ContainsFunc([]string{"Describe", "List", "Get"}, func(verb string) bool { return strings.HasPrefix(action, verb) })
}

// request is a call as a handler sees it.
type request struct {
	*http.Request
	service service
	action  string
	body    []byte
	// form is the query protocol's parameters.
	form url.Values
	// faults is empty for a test's own call.
	faults Faults
}

func (r *request) isDryRun() bool { return r.service == ec2 && r.form.Get("DryRun") == "true" }

var credentialScope = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/(\w+)/aws4_request`)

func (c *Cloud) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, c.reviewToken)
	mux.HandleFunc("/", c.handler("", func(r *request) (any, error) {
		switch {
		case r.service == ssm:
			return c.getParameters(r)
		case r.service == kms:
			return c.describeKey(r)
		case r.service == logs:
			return c.serveLogs(r)
		case apiVersions[r.service] == "":
			return nil, errors.New("the lab has no " + r.Method + " " + r.URL.Path + " in " + string(r.service))
		}
		return c.paged(r)
	}))
	for _, route := range c.eksRoutes() {
		mux.HandleFunc(route.pattern, c.handler(route.action, func(r *request) (any, error) {
			switch name := r.PathValue("cluster"); {
			case name == "":
			case c.cluster == nil || name != c.ClusterName:
				return nil, refuse("ResourceNotFoundException", "No cluster found for name: %s.", name)
			case r.Method == http.MethodPost && c.cluster.Status != active:
				return nil, refuse("InvalidRequestException", "Cluster '%s' is not in ACTIVE status", name)
			}
			return route.serve(r)
		}))
	}
	return mux
}

// handler wraps serve with the steps that every call goes through: authentication, the hook and the faults.
func (c *Cloud) handler(action string, serve func(*request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, in *http.Request) {
		scope := credentialScope.FindStringSubmatch(in.Header.Get("Authorization"))
		body, err := io.ReadAll(in.Body)
		if scope == nil || err != nil {
			http.Error(w, "Missing Authentication Token", http.StatusForbidden)
			return
		}
		key := scope[1]
		r := &request{Request: in, service: service(scope[3]), action: action, body: body}
		if r.service.hasTarget() {
			_, r.action, _ = strings.Cut(in.Header.Get("X-Amz-Target"), ".")
		} else if r.service != eks {
			r.form, _ = url.ParseQuery(string(body))
			r.action = r.form.Get("Action")
		}
		switch {
		case key != productKey && key != testKey:
			r.service.respond(w, nil,
				&apiError{http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid."})
			return
		case scope[2] != c.Region && r.service != iam && r.service != "sts":
			r.service.respond(w, nil, refuse("ResourceNotFoundException", "Nothing was found in %s.", scope[2]))
			return
		}
		call := Call{Action: string(r.service) + ":" + r.action, Writes: isWrite(r.action) && !r.isDryRun(), Implies: r.implies()}
		c.mutex.Lock()
		hook := c.onCall
		c.mutex.Unlock()
		if hook != nil && key == productKey {
			hook(in.Context(), call, Before)
			if in.Context().Err() != nil {
				return
			}
		}
		// The response is encoded while the mutex is held, and sent after the hook has run.
		answer := &bufferedResponse{ResponseWriter: w}
		c.mutex.Lock()
		var result any
		if key == productKey {
			err = c.admit(r, call)
		}
		if err == nil {
			result, err = serve(r)
		}
		r.service.respond(answer, result, err)
		c.mutex.Unlock()
		if hook != nil && key == productKey {
			call.Refused = err != nil
			hook(in.Context(), call, After)
		}
		_, _ = w.Write(answer.body)
	}
}

type bufferedResponse struct {
	http.ResponseWriter
	body []byte
}

func (a *bufferedResponse) Write(data []byte) (int, error) {
	a.body = append(a.body, data...)
	return len(data), nil
}

// admit records one of dormer's calls and applies the faults to it.
func (c *Cloud) admit(r *request, call Call) error {
	c.calls = append(c.calls, call)
	r.faults = c.faults
	if n := c.faults.Throttle; n > 0 && len(c.calls)%n == 0 {
		return r.service.throttled()
	}
	for _, action := range append([]string{call.Action}, call.Implies...) {
		if slices.Contains(c.faults.Deny, action) {
			return r.service.denied(action)
		}
	}
	if r.action == "CreateRole" || r.action == "CreateInstanceProfile" {
		c.iamDelays[r.action+r.form.Get("RoleName")+r.form.Get("InstanceProfileName")] = c.faults.IAMDelay
	}
	return nil
}

// hasPropagated reports whether a new Role or InstanceProfile is visible to services other than IAM.
func (c *Cloud) hasPropagated(r *request, kind, name string) bool {
	key := "Create" + kind + name
	if r.faults.IAMDelay == 0 || c.iamDelays[key] == 0 {
		return true
	}
	c.iamDelays[key]--
	return false
}

func (r *request) implies() []string {
	var actions []string
	has := func(text string) bool { return strings.Contains(string(r.body), text) }
	add := func(when bool, more ...string) {
		if when {
			actions = append(actions, more...)
		}
	}
	passesRole := []string{"CreateCluster", "CreateNodegroup", "AddRoleToInstanceProfile", "CreateAutoScalingGroup"}
	add(slices.Contains(passesRole, r.action) ||
		r.action == "CreateAccessEntry" && has(`"EC2_`) || r.action == "RunInstances" && has("IamInstanceProfile"), "iam:PassRole")
	add(r.action == "CreateAutoScalingGroup" || r.action == "CreateNodegroup" && has(`"launchTemplate"`), "ec2:RunInstances")
	add(r.service == ec2 && r.form.Has("TagSpecification.1.ResourceType"), "ec2:CreateTags")
	add(r.service == iam && strings.HasPrefix(r.action, "Create") && r.form.Has("Tags.member.1.Key"),
		"iam:Tag"+strings.TrimPrefix(r.action, "Create"))
	add(r.service == eks && strings.HasPrefix(r.action, "Create") && has(`"tags"`), "eks:TagResource")
	add(r.action == "CreateLogGroup" && has(`"tags"`), "logs:TagResource")
	return actions
}

// query serves the query protocol. It forwards to moto whatever the lab does not handle itself.
func (c *Cloud) query(r *request) (*element, error) {
	if r.isDryRun() {
		return nil, &apiError{http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."}
	}
	switch r.service {
	case ec2:
		return c.serveEC2(r)
	case autoscaling:
		return c.serveAutoScaling(r)
	case elb:
		return c.serveELB(r)
	}
	if r.action == "RemoveRoleFromInstanceProfile" {
		// moto crashes if the instance profile does not have the role.
		if err := c.refresh(); err != nil || c.snapshot.Load().profiles[r.form.Get("InstanceProfileName")] != r.form.Get("RoleName") {
			return nil, cmp.Or[error](err, &apiError{http.StatusNotFound, "NoSuchEntity", "The role cannot be found in the instance profile."})
		}
	}
	return c.moto.call(r.service, r.form)
}

// asAWS returns a batch for the calls that AWS services make to each other.
func (c *Cloud) asAWS() *batch {
	return &batch{call: func(s service, form url.Values) (*element, error) {
		return c.query(&request{service: s, action: form.Get("Action"), form: form})
	}}
}
