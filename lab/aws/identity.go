package aws

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"
)

const (
	ec2Linux, ec2Windows, standard = "EC2_LINUX", "EC2_WINDOWS", "STANDARD"

	nodeUser   = "system:node:{{EC2PrivateDNSName}}"
	proxyGroup = "eks:kube-proxy-windows"
)

type accessEntry struct {
	Cluster   string            `json:"clusterName"`
	ARN       string            `json:"accessEntryArn"`
	Principal string            `json:"principalArn"`
	Type      string            `json:"type"`
	Username  string            `json:"username"`
	Groups    []string          `json:"kubernetesGroups"`
	Tags      map[string]string `json:"tags"`
	Created   timestamp         `json:"createdAt"`

	// roleID identifies the role. A new role with the same name has another ID, so the entry does not apply to it.
	roleID string
}

// mapping is an item of mapRoles.
type mapping struct {
	Role     string   `json:"rolearn"`
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
}

func nodeGroups(kind string) []string {
	if kind == ec2Windows {
		return []string{"system:bootstrappers", "system:nodes", proxyGroup}
	}
	return []string{"system:bootstrappers", "system:nodes"}
}

func (c *Cloud) withEntries(serve func(*request) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		if c.options.AuthMode == ConfigMap {
			return nil, refuse("InvalidRequestException",
				"The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.")
		}
		return serve(r)
	}
}

// findRole looks up a role as services other than IAM do, which see a new role only after a delay.
func (c *Cloud) findRole(r *request, arn string) (role, bool) {
	found := c.snapshot.Load().roles[lastPart(arn)]
	return found, arn != "" && found.arn == arn && c.hasPropagated(r, "Role", found.name)
}

func (c *Cloud) createEntry(r *request) (any, error) {
	entry := &accessEntry{Type: standard, Tags: map[string]string{}}
	if err := cmp.Or(json.Unmarshal(r.body, entry), c.refresh()); err != nil {
		return nil, err
	}
	switch role, found := c.findRole(r, entry.Principal); {
	case !slices.Contains([]string{standard, ec2Linux, ec2Windows, "EC2", "FARGATE_LINUX", "HYBRID_LINUX", "HYPERPOD_LINUX"}, entry.Type):
		return nil, invalid("The specified type is invalid: %s", entry.Type)
	case entry.Type != standard && (entry.Username != "" || len(entry.Groups) > 0):
		return nil, invalid("The specified username or kubernetesGroups is invalid: setting them is not allowed when the type is %q.", entry.Type)
	case c.entries[entry.Principal] != nil:
		return nil, refuse("ResourceInUseException", "The specified access entry resource is already in use on this cluster.")
	case !found:
		return nil, invalid("The specified principalArn is invalid: invalid principal.")
	default:
		c.addEntry(entry, role)
		return object{"accessEntry": entry}, nil
	}
}

func (c *Cloud) addEntry(entry *accessEntry, r role) {
	entry.Cluster = c.ClusterName
	entry.Principal = r.arn
	entry.roleID = r.id
	entry.Created = now()
	entry.ARN = c.eksARN("access-entry", "role/"+accountID+"/"+r.name+"/"+c.newID())
	if entry.Type == ec2Linux || entry.Type == ec2Windows {
		entry.Username, entry.Groups = nodeUser, nodeGroups(entry.Type)[1:]
	}
	c.entries[r.arn] = entry
}

func (c *Cloud) describeEntry(r *request) (any, error) {
	if entry := c.entries[r.PathValue("arn")]; entry != nil {
		return object{"accessEntry": entry}, nil
	}
	return nil, refuse("ResourceNotFoundException",
		"The specified principalArn could not be found. You can view your available access entries with 'list-access-entries'.")
}

func (c *Cloud) deleteEntry(r *request) (any, error) {
	_, err := c.describeEntry(r)
	delete(c.entries, r.PathValue("arn"))
	return object{}, err
}

// mapNodeRole maps a managed node group's role, as EKS does. It keeps an existing access entry,
// but replaces an existing item of aws-auth, even if the new item lacks the Windows group.
func (c *Cloud) mapNodeRole(r role, kind string) error {
	if c.options.AuthMode == ConfigMap {
		return c.replaceMapping(r.name, mapping{roleARN(r.name), nodeUser, nodeGroups(kind)})
	}
	if c.entries[r.arn] == nil {
		c.addEntry(&accessEntry{Type: kind, Tags: map[string]string{}}, r)
	}
	return nil
}

// replaceMapping replaces a role's items in aws-auth. It leaves the ConfigMap unchanged if it cannot parse mapRoles.
func (c *Cloud) replaceMapping(role string, with ...mapping) error {
	configMaps := c.site.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		auth, err := c.configMap("aws-auth")
		items, readable := parseMappings(auth)
		others := slices.DeleteFunc(slices.Clone(items), func(m mapping) bool { return m.Role == roleARN(role) })
		if err != nil || !readable || len(with) == 0 && len(others) == len(items) {
			return err
		}
		text, err := yaml.Marshal(append(others, with...))
		if err != nil {
			return err
		}
		auth.Data["mapRoles"] = string(text)
		if auth.UID == "" {
			_, err = configMaps.Create(c.life, auth, metav1.CreateOptions{FieldManager: "vpcLambda"})
		} else {
			_, err = configMaps.Update(c.life, auth, metav1.UpdateOptions{FieldManager: "vpcLambda"})
		}
		return err
	})
}

// configMap reads a ConfigMap in kube-system. If it does not exist, the result is empty and has no UID.
func (c *Cloud) configMap(name string) (*corev1.ConfigMap, error) {
	found, err := c.site.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(c.life, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		found, err = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
	}
	if found.Data == nil {
		found.Data = map[string]string{}
	}
	return found, err
}

func parseMappings(auth *corev1.ConfigMap) (items []mapping, readable bool) {
	if yaml.Unmarshal([]byte(auth.Data["mapRoles"]), &items) != nil {
		return nil, false
	}
	return items, true
}

// groupsOf returns the Kubernetes groups of a node with this role, or nil if the role is not mapped as a node.
// An access entry takes precedence over aws-auth, where the last matching item counts.
func (c *Cloud) groupsOf(r role, items []mapping) []string {
	var found mapping
	for _, item := range items {
		if c.options.AuthMode != API && strings.EqualFold(item.Role, roleARN(r.name)) {
			found = item
		}
	}
	if entry := c.entries[r.arn]; entry != nil && entry.roleID == r.id {
		found = mapping{Username: entry.Username, Groups: entry.Groups}
	}
	if found.Username != nodeUser || !slices.Contains(found.Groups, "system:nodes") {
		return nil
	}
	return found.Groups
}
