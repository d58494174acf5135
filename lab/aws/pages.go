package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const pagePrefix = "lab-page-"

var unpaged = []string{
	"DescribeKeyPairs", "DescribeAvailabilityZones", "DescribeRegions",
	"DescribeAddresses", "DescribeVpcAttribute", "DescribeInstanceAttribute", "DescribeTags",
}

// tokenFields maps each service to the response field that has the token for the next page.
var tokenFields = map[service]string{ec2: "nextToken", autoscaling: "NextToken", iam: "Marker", elb: "NextMarker"}

// paged serves a query. With Faults.OneItemPages it returns one item, and keeps the rest for the next call.
func (c *Cloud) paged(r *request) (answer *element, err error) {
	token, ours := strings.CutPrefix(cmp.Or(r.form.Get("NextToken"), r.form.Get("Marker")), pagePrefix)
	switch number, _ := strconv.Atoi(token); {
	case ours && number >= 0 && number < len(c.pages):
		answer = c.pages[number]
	case !r.faults.OneItemPages || isWrite(r.action) || strings.HasPrefix(r.action, "Get") || slices.Contains(unpaged, r.action):
		return c.query(r)
	default:
		r.form = without(r.form, "MaxResults", "MaxItems", "MaxRecords")
		answer, err = c.query(r)
		if err != nil {
			return nil, err
		}
	}
	result := func(e *element) *element {
		if r.service == ec2 {
			return e
		}
		return e.At(r.action + "Result")
	}
	at := slices.IndexFunc(result(answer).Children, func(e *element) bool { return len(e.All("item"))+len(e.All("member")) > 1 })
	if at < 0 {
		return answer, nil
	}
	list := result(answer).Children[at]
	part := func(items []*element) *element {
		page := tree(answer.XMLName.Local)
		result(page).At(list.XMLName.Local).Children = items
		return page
	}
	page := part(list.Children[:1])
	result(page).At(tokenFields[r.service]).Text = pagePrefix + strconv.Itoa(len(c.pages))
	if r.service == iam {
		result(page).At("IsTruncated").Text = "true"
	}
	c.pages = append(c.pages, part(list.Children[1:]))
	return page, nil
}

// namesPage returns a page of one of EKS's lists. Its token is the last name on the page.
func namesPage(r *request, field string, names []string) object {
	names = slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return name <= r.URL.Query().Get("nextToken") })
	slices.Sort(names)
	if r.faults.OneItemPages && len(names) > 1 {
		return object{field: names[:1], "nextToken": names[0]}
	}
	return object{field: names}
}
