package aws

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"dormer.dev/dormer/lab/awsquery"
)

const maxUserData = 16 << 10

// launch is a launch template's data or a RunInstances request, which use the same parameter names.
type launch struct {
	// name is set only for a launch template.
	name                  string
	profile, subnet       string
	groups                []string
	instanceTags, volumes map[string]string
	// rest has the other parameters, which are passed to moto unchanged.
	rest url.Values
}

func readLaunch(form url.Values) launch {
	l := launch{
		profile: lastPart(cmp.Or(form.Get("IamInstanceProfile.Name"), form.Get("IamInstanceProfile.Arn"))),
		subnet:  cmp.Or(form.Get("SubnetId"), form.Get("NetworkInterface.1.SubnetId")),
		groups:  append(awsquery.Values(form, "SecurityGroupId"), awsquery.Values(form, "NetworkInterface.1.SecurityGroupId")...),
		rest: without(form, "IamInstanceProfile.", "SubnetId", "NetworkInterface.",
			"SecurityGroupId.", "TagSpecification.", "LaunchTemplate."),

		instanceTags: map[string]string{}, volumes: map[string]string{},
	}
	for _, specification := range structures(form, "TagSpecification") {
		if tags := l.tags()[specification.Get("ResourceType")]; tags != nil {
			for _, tag := range structures(specification, "Tag") {
				tags[tag.Get("Key")] = tag.Get("Value")
			}
		}
	}
	return l
}

func (l launch) tags() map[string]map[string]string {
	return map[string]map[string]string{"instance": l.instanceTags, "volume": l.volumes}
}

// form returns a new map each time, so readLaunch(l.form()) is a deep copy.
func (l launch) form() url.Values {
	form := maps.Clone(l.rest)
	for name, value := range map[string]string{"IamInstanceProfile.Name": l.profile, "SubnetId": l.subnet} {
		if value != "" {
			form.Set(name, value)
		}
	}
	setValues(form, "SecurityGroupId", l.groups)
	n := 0
	for kind, tags := range l.tags() {
		if len(tags) > 0 {
			n++
			setTags(form, fmt.Sprint("TagSpecification.", n), kind, tags)
		}
	}
	return form
}

func setTags(form url.Values, specification, kind string, tags map[string]string) {
	form.Set(specification+".ResourceType", kind)
	for i, key := range slices.Sorted(maps.Keys(tags)) {
		form.Set(fmt.Sprintf("%s.Tag.%d.Key", specification, i+1), key)
		form.Set(fmt.Sprintf("%s.Tag.%d.Value", specification, i+1), tags[key])
	}
}

// template finds a launch template by ID or by name, and returns its ID and a copy of its data.
func (c *Cloud) template(id, name, version string) (string, launch, error) {
	for found, l := range c.templates {
		if found != id && l.name != name {
			continue
		}
		if !slices.Contains([]string{"", "1", "$Latest", "$Default"}, version) {
			return "", l, refuse("InvalidLaunchTemplateId.VersionNotFound", "Launch template version %s does not exist.", version)
		}
		clone := readLaunch(l.form())
		clone.name = l.name
		clone.instanceTags["aws:ec2launchtemplate:id"] = found
		clone.instanceTags["aws:ec2launchtemplate:version"] = "1"
		return found, clone, nil
	}
	code := "InvalidLaunchTemplateId.NotFound"
	if id == "" {
		code = "InvalidLaunchTemplateName.NotFoundException"
	}
	return "", launch{}, refuse(code, "The specified launch template, %s, does not exist.", id+name)
}

func checkUserData(encoded string) error {
	switch data, err := base64.StdEncoding.DecodeString(encoded); {
	case err != nil:
		return refuse("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.")
	case len(data) > maxUserData:
		return refuse("InvalidUserData.Malformed", "User data is limited to %d bytes.", maxUserData)
	}
	return nil
}

// checkLaunch validates a launch, as a dry run of RunInstances does.
func (c *Cloud) checkLaunch(r *request, l launch) error {
	if err := cmp.Or(c.refresh(), checkUserData(l.rest.Get("UserData"))); err != nil {
		return err
	}
	id := l.rest.Get("ImageId")
	_, profiled := c.snapshot.Load().profiles[l.profile]
	kind, err := c.instanceType(cmp.Or(l.rest.Get("InstanceType"), "m1.small"))
	switch image := c.image(id); {
	case err != nil:
		return err
	case image == nil:
		return refuse("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", id)
	case image.private:
		return refuse("AuthFailure", "Not authorized for images: [%s]", id)
	case kind.x86 == image.arm:
		return refuse("InvalidParameterValue",
			"The architecture of the specified instance type does not match the architecture '%s' of the specified AMI.", image.architecture())
	case l.profile != "" && (!profiled || !c.hasPropagated(r, "InstanceProfile", l.profile)):
		return refuse("InvalidParameterValue",
			"Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name", l.profile)
	}
	root, gib := c.image(id).root()
	for _, device := range structures(l.rest, "BlockDeviceMapping") {
		if size, err := strconv.Atoi(device.Get("Ebs.VolumeSize")); err == nil && size < gib && device.Get("DeviceName") == root {
			return refuse("InvalidBlockDeviceMapping", "Volume of size %dGB is smaller than snapshot, expect size >= %dGB", size, gib)
		}
	}
	s := &batch{call: c.moto.call}
	if key := l.rest.Get("KeyName"); key != "" {
		s.do(ec2, "DescribeKeyPairs", "KeyName.1", key)
	}
	for _, group := range l.groups {
		s.do(ec2, "DescribeSecurityGroups", "GroupId.1", group)
	}
	return s.err
}

// launchInstances passes every setting explicitly, because moto ignores most settings of a launch template.
func (c *Cloud) launchInstances(r *request, l launch) (*element, error) {
	if err := c.checkLaunch(r, l); err != nil {
		return nil, err
	}
	form := l.form()
	maps.Copy(form, params("RunInstances", "MinCount", cmp.Or(form.Get("MinCount"), "1"), "MaxCount", cmp.Or(form.Get("MaxCount"), "1")))
	return c.moto.call(ec2, form)
}

type instanceType struct {
	addresses  int64
	nitro, x86 bool
}

func (c *Cloud) instanceType(name string) (instanceType, error) {
	if kind, found := c.types[name]; found {
		return kind, nil
	}
	answer, err := c.moto.call(ec2, params("DescribeInstanceTypes", "InstanceType.1", name))
	if err != nil {
		return instanceType{}, err
	}
	e := answer.At("instanceTypeSet/item")
	kind := instanceType{
		nitro: e.Get("hypervisor") != "xen", x86: strings.Contains(fmt.Sprint(e.Texts("processorInfo/supportedArchitectures/item")), "x86_64"),
	}
	kind.addresses, err = strconv.ParseInt(e.Get("networkInfo/ipv4AddressesPerInterface"), 10, 64)
	c.types[name] = kind
	return kind, err
}
