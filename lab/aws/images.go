package aws

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"dormer.dev/dormer/lab/awsquery"
)

const (
	amazon          = "801119661308"
	eksAccount      = "602401143452"
	parameterFolder = "/aws/service/ami-windows-latest/"
	linuxImage      = "ami-0000000000001a2b3"
)

// linuxTypes gives the image for each AMI type.
var linuxTypes = map[string]string{
	"AL2023_x86_64_STANDARD": "amazon-eks-node-al2023-x86_64-standard-v20251110",
	"AL2023_ARM_64_STANDARD": "amazon-eks-node-al2023-arm64-standard-v20251110",
}

var builds = map[int]string{2019: "10.0.17763", 2022: "10.0.20348", 2025: "10.0.26100"}

// image is an AMI. moto knows none of them.
type image struct {
	id, name, owner string
	// year is zero for Linux.
	year       int
	kubernetes string
	// family is the name of its SSM parameter, and empty for a custom image.
	family       string
	date         time.Time
	private, arm bool
}

func family(year int, flavor, kubernetes string) string {
	return fmt.Sprintf("Windows_Server-%d-English-%s-EKS_Optimized-%s", year, flavor, kubernetes)
}

func (i *image) architecture() string { return map[bool]string{false: "x86_64", true: "arm64"}[i.arm] }

func (i *image) root() (device string, gib int) {
	if i.year == 0 {
		return "/dev/xvda", 20
	}
	return "/dev/sda1", 50
}

func (i *image) release() string { return i.kubernetes + i.date.Format("-2006.01.02") }

func (c *Cloud) addImage(i image) string {
	i.id = fmt.Sprintf("ami-%x", sha256.Sum256([]byte(i.name)))[:21]
	c.images = append(c.images, &i)
	return i.id
}

// firstImageDate is fixed, because an image's ID is derived from its name, which contains the date.
var firstImageDate = time.Date(2025, time.November, 11, 0, 0, 0, 0, time.UTC)

// creationOf dates Amazon's images a few weeks back, whatever the date in their names, because Amazon makes old images private.
func (c *Cloud) creationOf(i *image) time.Time {
	if i.owner == accountID {
		return i.date
	}
	return c.created.UTC().Truncate(24*time.Hour).AddDate(0, 0, -21).Add(i.date.Sub(firstImageDate))
}

// PublishImages gives every SSM parameter a newer AMI.
func (c *Cloud) PublishImages() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	date := firstImageDate
	if last := c.newest(func(i *image) bool { return i.family != "" }); last != nil {
		date = last.date.AddDate(0, 0, 1)
	} else {
		c.images = []*image{{id: linuxImage, name: "amazon-eks-node-al2023-x86_64-standard", owner: eksAccount, date: date}}
		for kind, name := range linuxTypes {
			c.addImage(image{name: name, owner: eksAccount, date: date, arm: strings.Contains(kind, "ARM")})
		}
	}
	for minor := 29; minor <= 35; minor++ {
		for _, year := range []int{2019, 2022, 2025} {
			for _, flavor := range []string{"Core", "Full"} {
				if version := fmt.Sprint("1.", minor); year < 2025 || minor >= 35 {
					name := family(year, flavor, version)
					c.addImage(image{name: name + date.Format("-2006.01.02"), owner: amazon, year: year, kubernetes: version, family: name, date: date})
				}
			}
		}
	}
}

// MakePrivate withdraws an AMI, as Amazon does after four months.
func (c *Cloud) MakePrivate(ami string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := c.image(ami); i != nil {
		i.private = true
	}
}

// CustomAMI creates an AMI that the account owns, for the cluster's Kubernetes version, and returns its ID.
func (c *Cloud) CustomAMI(year int) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.addImage(image{
		name: fmt.Sprint("golden-", len(c.images)), owner: accountID, year: year, kubernetes: c.site.Release, date: time.Now().UTC(),
	})
}

func (c *Cloud) newest(matches func(*image) bool) *image {
	for _, i := range slices.Backward(c.images) {
		if matches(i) {
			return i
		}
	}
	return nil
}

func (c *Cloud) image(id string) *image { return c.newest(func(i *image) bool { return i.id == id }) }

// parameter is nil for a name that SSM does not have.
func (c *Cloud) parameter(name string) object {
	if release := c.linuxParameter(name); release != "" {
		return c.parameterOf(name, release, firstImageDate)
	}
	rest, public := strings.CutPrefix(name, parameterFolder)
	wanted, idOnly := strings.CutSuffix(rest, "/image_id")
	i := c.newest(func(i *image) bool { return i.family != "" && i.family == wanted })
	if !public || i == nil {
		return nil
	}
	value := i.id
	if !idOnly {
		value = fmt.Sprintf(`{"schema_version":"2","image_id":%q,"image_name":%q,"release_version":%q}`, i.id, i.name, i.release())
	}
	return c.parameterOf(name, value, i.date)
}

func (c *Cloud) parameterOf(name, value string, date time.Time) object {
	return object{
		"Name": name, "Type": "String", "Value": value, "Version": 1, "DataType": "text", "LastModifiedDate": date.Unix(),
		"ARN": "arn:aws:ssm:" + c.Region + "::parameter" + name,
	}
}

func (c *Cloud) getParameters(r *request) (any, error) {
	var in struct {
		Name  string
		Names []string
	}
	if err := json.Unmarshal(r.body, &in); err != nil {
		return nil, err
	}
	switch r.action {
	case "GetParameter":
		if found := c.parameter(in.Name); found != nil {
			return object{"Parameter": found}, nil
		}
		return nil, refuse("ParameterNotFound", "")
	case "GetParameters":
		found, invalid := []object{}, []string{}
		for _, name := range in.Names {
			if parameter := c.parameter(name); parameter != nil {
				found = append(found, parameter)
			} else {
				invalid = append(invalid, name)
			}
		}
		return object{"Parameters": found, "InvalidParameters": invalid}, nil
	}
	return nil, errors.New("the lab has no ssm:" + r.action)
}

// describeImages leaves out an image that has gone private, without an error.
func (c *Cloud) describeImages(form url.Values) (*element, error) {
	ids := awsquery.Values(form, "ImageId")
	owners := awsquery.Values(form, "Owner")
	set := tree("imagesSet")
	for _, id := range ids {
		if c.image(id) == nil {
			return nil, refuse("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", id)
		}
	}
	for _, i := range c.images {
		alias, platform := "amazon", "windows"
		root, gib := i.root()
		if i.owner == accountID {
			alias = "self"
		}
		if i.year == 0 {
			platform = ""
		}
		shown := !i.private && (ids == nil || slices.Contains(ids, i.id)) &&
			(owners == nil || slices.Contains(owners, i.owner) || slices.Contains(owners, alias))
		fields := map[string]string{
			"image-id": i.id, "name": i.name, "owner-id": i.owner, "platform": platform, "state": "available", "architecture": i.architecture(),
		}
		for _, filter := range structures(form, "Filter") {
			field, known := fields[filter.Get("Name")]
			if !known {
				return nil, errors.New("the lab has no image filter " + filter.Get("Name"))
			}
			shown = shown && slices.ContainsFunc(awsquery.Values(filter, "Value"), func(pattern string) bool {
				matches, _ := path.Match(pattern, field)
				return matches
			})
		}
		if shown {
			item := record("item", "imageId", i.id, "name", i.name, "imageOwnerId", i.owner, "imageState", "available", "isPublic", alias != "self",
				"architecture", i.architecture(), "creationDate", c.creationOf(i).Format("2006-01-02T15:04:05.000Z"),
				"rootDeviceType", "ebs", "rootDeviceName", root,
				"blockDeviceMapping/item/deviceName", root, "blockDeviceMapping/item/ebs/volumeSize", gib)
			set.Children = append(set.Children, i.withPlatform(item))
		}
	}
	return tree("DescribeImagesResponse", set), nil
}

func (i *image) withPlatform(e *element) *element {
	e.At("platformDetails").Text = "Linux/UNIX"
	if i.year != 0 {
		e.At("platform").Text, e.At("platformDetails").Text = "windows", "Windows"
	}
	return e
}
