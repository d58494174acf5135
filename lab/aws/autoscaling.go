package aws

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"dormer.dev/dormer/lab/awsquery"
)

// scalingGroup is the runtime state of an Auto Scaling group. moto stores only the definition,
// at size zero, because moto's own launches lose settings and cannot fail.
type scalingGroup struct {
	name string
	// form is the request that created the group, merged with later updates.
	form      url.Values
	size      sizes
	instances []string
	// activities are newest first.
	activities []*element
	// failure is why the last launch failed. If injectedFailure is set, every launch fails with it.
	failure, injectedFailure string
	// next is the earliest time for another launch, or for the deletion.
	next     time.Time
	deleting bool
	// suspended lists the processes that do not run.
	suspended []string
	// capacityErrors counts the launches that found no capacity. After each, the group tries the next subnet.
	capacityErrors int
}

type sizes struct {
	Min     int `json:"minSize"`
	Max     int `json:"maxSize"`
	Desired int `json:"desiredSize"`
}

func (s sizes) valid() bool { return 0 <= s.Min && s.Min <= s.Desired && s.Desired <= s.Max }

// resized applies the sizes in a request. If it has no desired capacity, the current one is moved within the new limits.
func (s sizes) resized(form url.Values) (sizes, error) {
	read := func(name string, size *int) {
		if n, err := strconv.Atoi(form.Get(name)); err == nil {
			*size = n
		}
	}
	read("MinSize", &s.Min)
	read("MaxSize", &s.Max)
	s.Desired = min(max(s.Desired, s.Min), s.Max)
	read("DesiredCapacity", &s.Desired)
	if !s.valid() {
		return s, refuse("ValidationError",
			"Desired capacity:%d must be between the specified min size:%d and max size:%d", s.Desired, s.Min, s.Max)
	}
	return s, nil
}

func (c *Cloud) serveAutoScaling(r *request) (*element, error) {
	done, name := tree(r.action+"Response"), r.form.Get("AutoScalingGroupName")
	result, g := done.At(r.action+"Result"), c.groups[name]
	switch r.action {
	case "CreateAutoScalingGroup":
		if g != nil {
			return nil, refuse("AlreadyExists", "AutoScalingGroup by this name already exists - A group with the name %s already exists", name)
		}
		return done, c.defineGroup(r, &scalingGroup{name: name, form: url.Values{}})
	case "DescribeAutoScalingGroups":
		return c.describeGroups(r)
	case "DescribeScalingActivities":
		for _, g := range sorted(c.groups) {
			if name == "" || g.name == name {
				result.At("Activities").Children = append(result.At("Activities").Children, g.activities...)
			}
		}
		return done, nil
	case "TerminateInstanceInAutoScalingGroup":
		activity, err := c.terminateInstance(r.form.Get("InstanceId"), r.form.Get("ShouldDecrementDesiredCapacity") == "true")
		result.At("Activity").Children = activity
		return done, err
	case "CreateOrUpdateTags":
		return c.tagGroups(r.form)
	case "UpdateAutoScalingGroup", "SetDesiredCapacity", "DeleteAutoScalingGroup", "SuspendProcesses", "ResumeProcesses":
	default:
		return c.moto.call(autoscaling, r.form)
	}
	switch {
	case g == nil:
		return nil, refuse("ValidationError", "AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
	case r.action != "DeleteAutoScalingGroup" && g.deleting:
		return nil, refuse("ValidationError", "AutoScalingGroup %s is pending delete.", name)
	case strings.HasSuffix(r.action, "Processes"):
		return done, g.setProcesses(awsquery.Values(r.form, "ScalingProcesses.member"), r.action == "SuspendProcesses")
	case r.action != "DeleteAutoScalingGroup":
		return done, c.defineGroup(r, g)
	case len(g.instances) > 0 && r.form.Get("ForceDelete") != "true":
		return nil, refuse("ResourceInUse",
			"You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.")
	case !g.deleting:
		g.deleting = true
		g.size = sizes{}
		g.next = time.Now().Add(transitionTime)
	}
	return done, nil
}

func (c *Cloud) defineGroup(r *request, g *scalingGroup) error {
	size, err := g.size.resized(r.form)
	if err != nil {
		return err
	}
	changes := without(r.form, "Action", "Version", "AutoScalingGroupName", "MinSize", "MaxSize", "DesiredCapacity", "HonorCooldown")
	if len(changes) > 0 {
		form := g.form
		if len(under(changes, "LaunchTemplate."))+len(under(changes, "MixedInstancesPolicy.")) > 0 {
			form = without(form, "LaunchTemplate.", "MixedInstancesPolicy.")
		}
		form = maps.Clone(form)
		maps.Copy(form, changes)
		maps.Copy(form, params(r.action, "AutoScalingGroupName", g.name, "MinSize", "0", "MaxSize", "0", "DesiredCapacity", "0"))
		l, err := c.groupLaunch(form, 0)
		if err == nil {
			err = c.checkLaunch(r, l)
		}
		if err != nil {
			return refuse("ValidationError", "You must use a valid fully-formed launch template. %s", asAPIError(err).message)
		}
		if _, err := c.moto.call(autoscaling, form); err != nil {
			return err
		}
		g.form = form
	}
	g.size = size
	c.groups[g.name] = g
	return nil
}

// groupLaunch returns the launch parameters for a group's nth instance.
func (c *Cloud) groupLaunch(form url.Values, n int) (launch, error) {
	mixed, named := under(form, "MixedInstancesPolicy."), under(form, "LaunchTemplate.")
	maps.Copy(named, under(mixed, "LaunchTemplate.LaunchTemplateSpecification."))
	_, l, err := c.template(named.Get("LaunchTemplateId"), named.Get("LaunchTemplateName"), named.Get("Version"))
	if err != nil {
		return l, err
	}
	if len(mixed) > 0 && l.rest.Has("InstanceMarketOptions.MarketType") {
		return l, errors.New("a template that requests Spot Instances cannot be used with a mixed instances policy")
	}
	if kind := mixed.Get("LaunchTemplate.Overrides.member.1.InstanceType"); kind != "" {
		l.rest.Set("InstanceType", kind)
	}
	if mixed.Get("InstancesDistribution.OnDemandPercentageAboveBaseCapacity") == "0" {
		l.rest.Set("InstanceMarketOptions.MarketType", "spot")
	}
	subnets := strings.Split(form.Get("VPCZoneIdentifier"), ",")
	l.subnet = subnets[n%len(subnets)]
	l.instanceTags[groupTag] = form.Get("AutoScalingGroupName")
	for _, tag := range structures(form, "Tags.member") {
		if tag.Get("PropagateAtLaunch") == "true" {
			l.instanceTags[tag.Get("Key")] = tag.Get("Value")
		}
	}
	return l, nil
}

const groupTag = "aws:autoscaling:groupName"

func (c *Cloud) describeGroups(r *request) (*element, error) {
	answer, err := c.moto.call(autoscaling, r.form)
	if err := cmp.Or(err, c.refresh()); err != nil {
		return nil, err
	}
	for _, e := range answer.All("DescribeAutoScalingGroupsResult/AutoScalingGroups/member") {
		g := c.groups[e.Get("AutoScalingGroupName")]
		for name, size := range map[string]int{"MinSize": g.size.Min, "MaxSize": g.size.Max, "DesiredCapacity": g.size.Desired} {
			e.At(name).Text = strconv.Itoa(size)
		}
		g.describeSettings(e)
		if g.deleting {
			e.At("Status").Text = "Delete in progress"
		}
		if len(e.All("MixedInstancesPolicy/LaunchTemplate")) > 0 {
			e.Children = slices.DeleteFunc(e.Children, func(child *element) bool { return child.XMLName.Local == "LaunchTemplate" })
		}
		for _, id := range g.instances {
			i, list := c.snapshot.Load().instances[id], e.At("Instances")
			list.Children = append(list.Children, record("member", "InstanceId", id, "InstanceType", i.instanceType, "AvailabilityZone", i.zone,
				"LifecycleState", "InService", "HealthStatus", "Healthy", "ProtectedFromScaleIn", false,
				"LaunchTemplate/LaunchTemplateId", i.tags["aws:ec2launchtemplate:id"], "LaunchTemplate/Version", 1))
		}
	}
	return answer, nil
}

func (c *Cloud) terminateInstance(id string, decrement bool) ([]*element, error) {
	for _, g := range c.groups {
		switch {
		case !slices.Contains(g.instances, id):
			continue
		case decrement && g.size.Desired == g.size.Min:
			return nil, refuse("ValidationError", "Currently, desiredSize equals minSize (%d). Terminating instance without replacement will "+
				"violate group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.", g.size.Min)
		case decrement:
			g.size.Desired--
		}
		err := c.terminate(g, id)
		return g.activities[0].Children, err
	}
	return nil, refuse("ValidationError", "Instance Id not found - No managed instance found for instance ID: %s", id)
}

func (c *Cloud) terminate(g *scalingGroup, id string) error {
	c.addActivity(g, "Terminating EC2 instance: "+id, "Successful")
	g.instances = slices.DeleteFunc(g.instances, func(member string) bool { return member == id })
	_, err := c.moto.call(ec2, params("TerminateInstances", "InstanceId.1", id))
	return err
}

func (c *Cloud) addActivity(g *scalingGroup, description, status string) *element {
	activity := record("member", "ActivityId", c.newID(), "AutoScalingGroupName", g.name, "Description", description, "StatusCode", status,
		"Cause", "A difference between desired and actual capacity.", "Progress", 100, "StartTime", time.Now().UTC().Format(time.RFC3339Nano))
	g.activities = slices.Insert(g.activities, 0, activity)
	return activity
}

// reconcileScalingGroups launches or terminates one instance in each group that is not at its desired capacity.
// It terminates the oldest instance first, and does not drain it.
func (c *Cloud) reconcileScalingGroups() (err error) {
	for _, g := range sorted(c.groups) {
		err = errors.Join(err, c.refresh())
		g.instances = slices.DeleteFunc(g.instances, func(id string) bool { return c.snapshot.Load().instances[id].id == "" })
		switch {
		case time.Now().Before(g.next):
		case len(g.instances) > g.size.Desired:
			err = errors.Join(err, c.terminate(g, g.instances[0]))
		case len(g.instances) < g.size.Desired:
			c.scaleOut(g)
		case g.deleting:
			_, failed := c.moto.call(autoscaling, params("DeleteAutoScalingGroup", "AutoScalingGroupName", g.name))
			err = errors.Join(err, failed)
			delete(c.groups, g.name)
		default:
			g.failure = ""
		}
	}
	return err
}

func (c *Cloud) scaleOut(g *scalingGroup) {
	var answer *element
	l, err := c.groupLaunch(g.form, len(g.instances)+g.capacityErrors)
	if err == nil {
		err = c.checkCapacity(g, l)
	}
	if g.injectedFailure != "" {
		err = errors.New(g.injectedFailure)
	}
	if err == nil {
		answer, err = c.launchInstances(&request{}, l)
	}
	if err != nil {
		g.failure = asAPIError(err).message + ". Launching EC2 instance failed."
		g.next = time.Now().Add(2 * transitionTime)
		c.addActivity(g, "Launching a new EC2 instance.  Status Reason: "+g.failure, "Failed").At("StatusMessage").Text = g.failure
		return
	}
	id := answer.Get("instancesSet/item/instanceId")
	g.failure, g.instances = "", append(g.instances, id)
	c.addActivity(g, "Launching a new EC2 instance: "+id, "Successful")
}
