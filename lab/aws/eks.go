package aws

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Status is the status of a cluster, a node group or an add-on.
type Status string

// The statuses. Faults.Degrade accepts the first two.
const (
	Degraded     Status = "DEGRADED"
	CreateFailed Status = "CREATE_FAILED"
	creating     Status = "CREATING"
	active       Status = "ACTIVE"
	updating     Status = "UPDATING"
	updateFailed Status = "UPDATE_FAILED"
	deleting     Status = "DELETING"
)

// timestamp is sent as seconds.
type timestamp struct{ time.Time }

func now() timestamp { return timestamp{time.Now()} }

func (t timestamp) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(t.UnixMilli())/1000, 'f', 3, 64), nil
}

type issue struct {
	Code      string   `json:"code"`
	Message   string   `json:"message"`
	Resources []string `json:"resourceIds,omitempty"`
}

type health struct {
	Issues []issue `json:"issues"`
}

type update struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Type    string    `json:"type"`
	Created timestamp `json:"createdAt"`
	Errors  []object  `json:"errors"`

	// target is the name of the add-on or node group. DescribeUpdate does not find the update without it.
	target string
}

func (c *Cloud) newUpdate(kind, of string) *update {
	u := &update{ID: c.newID(), Status: "InProgress", Type: kind, Created: now(), target: of}
	c.updates[u.ID] = u
	return u
}

func (u *update) due() bool {
	return u != nil && u.Status == "InProgress" && time.Since(u.Created.Time) > transitionTime
}

func invalid(format string, args ...any) error {
	return refuse("InvalidParameterException", format, args...)
}

func (c *Cloud) eksARN(kind, rest string) string {
	return "arn:aws:eks:" + c.Region + ":" + accountID + ":" + kind + "/" + c.ClusterName + "/" + rest
}

type route struct {
	action, pattern string
	serve           func(*request) (any, error)
}

func (c *Cloud) eksRoutes() []route {
	const cluster = " /clusters/{cluster}"
	return []route{
		{"ListClusters", "GET /clusters", c.listClusters},
		{"CreateCluster", "POST /clusters", c.createCluster},
		{"DeleteCluster", "DELETE" + cluster, c.deleteCluster},
		{"DescribeCluster", "GET" + cluster, c.describeCluster},
		{"DescribeClusterVersions", "GET /cluster-versions", c.describeVersions},
		{"DescribeUpdate", "GET" + cluster + "/updates/{id}", c.describeUpdate},
		{"TagResource", "POST /tags/{arn}", c.tagResource},

		{"CreateAccessEntry", "POST" + cluster + "/access-entries", c.withEntries(c.createEntry)},
		{"ListAccessEntries", "GET" + cluster + "/access-entries", c.withEntries(func(r *request) (any, error) {
			return namesPage(r, "accessEntries", slices.Collect(maps.Keys(c.entries))), nil
		})},
		{"DescribeAccessEntry", "GET" + cluster + "/access-entries/{arn}", c.withEntries(c.describeEntry)},
		{"DeleteAccessEntry", "DELETE" + cluster + "/access-entries/{arn}", c.withEntries(c.deleteEntry)},

		{"ListAddons", "GET" + cluster + "/addons", func(r *request) (any, error) {
			return namesPage(r, "addons", slices.Collect(maps.Keys(c.addons))), nil
		}},
		{"CreateAddon", "POST" + cluster + "/addons", c.createAddon},
		{"DeleteAddon", "DELETE" + cluster + "/addons/{name}", c.withAddon(deleteAddon)},
		{"DescribeAddon", "GET" + cluster + "/addons/{name}", c.withAddon(describeAddon)},
		{"UpdateAddon", "POST" + cluster + "/addons/{name}/update", c.withAddon(c.updateAddon)},
		{"DescribeAddonConfiguration", "GET /addons/configuration-schemas", describeAddonConfiguration},

		{"ListFargateProfiles", "GET" + cluster + "/fargate-profiles", func(r *request) (any, error) {
			var names []string
			if c.faults.FargateProfile {
				names = []string{"theirs"}
			}
			return namesPage(r, "fargateProfileNames", names), nil
		}},
		{"CreateNodegroup", "POST" + cluster + "/node-groups", c.createNodegroup},
		{"ListNodegroups", "GET" + cluster + "/node-groups", func(r *request) (any, error) {
			return namesPage(r, "nodegroups", slices.Collect(maps.Keys(c.nodegroups))), nil
		}},
		{"DescribeNodegroup", "GET" + cluster + "/node-groups/{name}", c.withNodegroup(describeNodegroup)},
		{"UpdateNodegroupConfig", "POST" + cluster + "/node-groups/{name}/update-config", c.withNodegroup(c.updateNodegroup)},
		{"DeleteNodegroup", "DELETE" + cluster + "/node-groups/{name}", c.withNodegroup(c.deleteNodegroup)},
	}
}

func (c *Cloud) describeUpdate(r *request) (any, error) {
	u := c.updates[r.PathValue("id")]
	if u == nil || u.target != r.URL.Query().Get("addonName")+r.URL.Query().Get("nodegroupName") {
		return nil, refuse("ResourceNotFoundException", "No update found for ID: %s", r.PathValue("id"))
	}
	return object{"update": u}, nil
}

func (c *Cloud) tagResource(r *request) (any, error) {
	tagged := map[string]map[string]string{}
	for _, g := range c.nodegroups {
		tagged[g.ARN] = g.Tags
	}
	for _, entry := range c.entries {
		tagged[entry.ARN] = entry.Tags
	}
	for _, a := range c.addons {
		tagged[a.ARN] = a.Tags
	}
	if c.cluster != nil {
		tagged[c.ARN] = c.cluster.Tags
	}
	in := struct{ Tags map[string]string }{tagged[r.PathValue("arn")]}
	if in.Tags == nil {
		return nil, refuse("NotFoundException", "Resource was not found")
	}
	// Decoding adds the new tags to the resource's existing map.
	return object{}, json.Unmarshal(r.body, &in)
}
