package aws

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
)

var processes = []string{
	"Launch", "Terminate", "AddToLoadBalancer", "AlarmNotification", "AZRebalance",
	"HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions",
}

// setProcesses suspends or resumes processes. An empty list means all of them, as in Auto Scaling.
func (g *scalingGroup) setProcesses(names []string, suspend bool) error {
	if len(names) == 0 {
		names = processes
	}
	for _, name := range names {
		if !slices.Contains(processes, name) {
			return refuse("ValidationError", "The process %s is not valid", name)
		}
	}
	g.suspended = slices.DeleteFunc(g.suspended, func(name string) bool { return slices.Contains(names, name) })
	if suspend {
		g.suspended = append(g.suspended, names...)
	}
	return nil
}

// describeSettings adds the settings that moto loses when a group is updated.
func (g *scalingGroup) describeSettings(e *element) {
	e.At("CapacityRebalance").Text = cmp.Or(g.form.Get("CapacityRebalance"), "false")
	for _, name := range g.suspended {
		list := e.At("SuspendedProcesses")
		list.Children = append(list.Children, record("member", "ProcessName", name, "SuspensionReason", "User suspended"))
	}
}

// tagGroups tags Auto Scaling groups, and stores the tags for later launches. A group's tag overrides its launch template's.
func (c *Cloud) tagGroups(form url.Values) (*element, error) {
	for _, tag := range structures(form, "Tags.member") {
		g := c.groups[tag.Get("ResourceId")]
		if g == nil {
			return nil, refuse("ValidationError", "Group %s not found", tag.Get("ResourceId"))
		}
		had := structures(g.form, "Tags.member")
		i := slices.IndexFunc(had, func(other url.Values) bool { return other.Get("Key") == tag.Get("Key") })
		if i < 0 {
			i = len(had)
		}
		for _, field := range []string{"Key", "Value", "PropagateAtLaunch"} {
			g.form.Set(fmt.Sprintf("Tags.member.%d.%s", i+1, field), tag.Get(field))
		}
	}
	return c.moto.call(autoscaling, form)
}

// checkCapacity fails a launch in the zone that Faults.NoCapacityIn names. The group then tries its next subnet.
func (c *Cloud) checkCapacity(g *scalingGroup, l launch) error {
	zone := c.snapshot.Load().subnets[l.subnet].zone
	if zone == "" || zone != c.faults.NoCapacityIn {
		return nil
	}
	g.capacityErrors++
	return refuse("InsufficientInstanceCapacity",
		"We currently do not have sufficient %s capacity in the Availability Zone you requested (%s)",
		l.rest.Get("InstanceType"), zone)
}

// checkOfferings refuses a node group unless the zone of each subnet has each instance type.
func (c *Cloud) checkOfferings(types, subnets []string) error {
	for _, name := range types {
		answer, err := c.moto.call(ec2, params("DescribeInstanceTypeOfferings",
			"LocationType", "availability-zone", "Filter.1.Name", "instance-type", "Filter.1.Value.1", name))
		if err != nil {
			return err
		}
		zones := answer.Texts("instanceTypeOfferingSet/item/location")
		for _, id := range subnets {
			// A type that no zone has is refused later, as an unknown one.
			if zone := c.snapshot.Load().subnets[id].zone; len(zones) > 0 && !slices.Contains(zones, zone) {
				return refuse("InvalidRequestException",
					"Your requested instance type (%s) is not supported in your requested Availability Zone (%s).", name, zone)
			}
		}
	}
	return nil
}

// updateConfig limits how many nodes EKS replaces at once.
type updateConfig struct {
	MaxUnavailable           int `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage int `json:"maxUnavailablePercentage,omitempty"`
}

func (u *updateConfig) check(size sizes) error {
	if (u.MaxUnavailable > 0) == (u.MaxUnavailablePercentage > 0) || max(u.MaxUnavailable, u.MaxUnavailablePercentage) > 100 {
		return invalid("Exactly one of maxUnavailable and maxUnavailablePercentage must be given, from 1 to 100")
	}
	if u.MaxUnavailable > size.Max {
		return invalid("max-unavailable must be within the range 1 and max size of the node group")
	}
	return nil
}

var linuxParameterName = regexp.MustCompile(
	`^/aws/service/eks/optimized-ami/(1\.\d+)/amazon-linux-2023/(?:x86_64|arm64)/standard/recommended/release_version$`)

// linuxParameter returns the newest Amazon Linux 2023 release for an SSM parameter, or "" for any other parameter.
func (c *Cloud) linuxParameter(name string) string {
	match := linuxParameterName.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	releases := c.linuxReleases(match[1])
	return releases[len(releases)-1]
}

// linuxReleases lists one release for each call of PublishImages, oldest first. They all use the same image.
func (c *Cloud) linuxReleases(kubernetes string) (releases []string) {
	last := c.newest(func(i *image) bool { return i.family != "" }).date
	for date := firstImageDate; !date.After(last); date = date.AddDate(0, 0, 1) {
		releases = append(releases, kubernetes+".0-"+date.AddDate(0, 0, -1).Format("20060102"))
	}
	return releases
}
