package inventory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// RolesKey is the key of aws-auth that maps IAM roles. NodeUser is the username in the mapping of an EC2 node.
const (
	RolesKey = "mapRoles"
	NodeUser = "system:node:{{EC2PrivateDNSName}}"
)

// RolesPath is the path of RolesKey in the ConfigMap.
var RolesPath = []string{"data", RolesKey}

// DataOf returns the value of a key in a ConfigMap, or "".
func DataOf(configMap *cluster.Object, key string) (text string) {
	value, _ := configMap.Lookup([]string{"data", key})
	_ = json.Unmarshal(value, &text)
	return text
}

// WithoutPath removes the path from a role's ARN, as aws-auth requires.
func WithoutPath(arn string) string {
	account, _, _ := strings.Cut(arn, "/")
	return account + "/" + LastPart(arn)
}

// WindowsMapping returns the entry of mapRoles for the role of Windows nodes.
func WindowsMapping(arn string) string {
	return fmt.Sprintf("- rolearn: %s\n  username: %s\n  groups:\n    - system:bootstrappers\n    - system:nodes\n    - %s\n",
		arn, NodeUser, KubeProxyGroup)
}

// RoleMap is mapRoles, both as text and parsed.
type RoleMap struct {
	text  string
	items []RoleMapping
	// exact has each entry in full, including the fields that dormer does not know.
	exact []json.RawMessage
	list  *yamlnode.Node
}

// ParseRoleMap parses mapRoles. It rejects anything ambiguous, because a mistake here locks people out of the cluster.
func ParseRoleMap(text string) (*RoleMap, error) {
	m := &RoleMap{text: text, list: &yamlnode.Node{Kind: yamlnode.SequenceNode}}
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err == nil {
		err = errors.Join(json.Unmarshal(data, &m.exact), json.Unmarshal(data, &m.items))
	}
	var document yamlnode.Node
	if yamlnode.Unmarshal([]byte(text), &document) == nil && len(m.items) > 0 {
		m.list = document.Content[0]
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s of %s is not a valid list of roles (%s)", RolesKey, snapshot.AWSAuth, words.OneLine(err.Error()))
	case snapshot.HasSecondDocument(text):
		return nil, fmt.Errorf("%s of %s contains a second YAML document, which EKS does not read", RolesKey, snapshot.AWSAuth)
	}
	return m, nil
}

// Find returns the entry that applies to a role, which is its last one, or nil.
func (m *RoleMap) Find(arn string) *RoleMapping {
	for i, item := range slices.Backward(m.items) {
		if strings.EqualFold(item.RoleARN, arn) {
			return &m.items[i]
		}
	}
	return nil
}

// MapsAsWindows reports whether the role is mapped with everything that a Windows node needs.
func (m *RoleMap) MapsAsWindows(arn string) bool {
	item := m.Find(arn)
	return item != nil && item.IsWindows() && item.Username == NodeUser && slices.Contains(item.Groups, "system:nodes")
}

// Replace removes a role's entries and adds item, which may be empty.
// It keeps the text of all other lines if parsing the result confirms the edit. Otherwise it formats the whole list again.
func (m *RoleMap) Replace(arn, item string) (string, error) {
	added, err := ParseRoleMap(item)
	if err != nil {
		return "", err
	}
	var kept []json.RawMessage
	lines := strings.SplitAfter(m.text, "\n")
	indent := ""
	for i, node := range m.list.Content {
		if i == 0 {
			indent = strings.Repeat(" ", m.list.Column-1)
		}
		if !strings.EqualFold(m.items[i].RoleARN, arn) {
			kept = append(kept, m.exact[i])
		} else {
			clear(lines[node.Line-1 : lastLine(node)])
		}
	}
	text := strings.Join(lines, "")
	if item != "" && text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	for line := range strings.Lines(item) {
		text += indent + line
	}
	expected := cluster.JSON(slices.Concat([]json.RawMessage{}, kept, added.exact))
	if after, err := ParseRoleMap(text); err == nil && bytes.Equal(cluster.JSON(slices.Concat([]json.RawMessage{}, after.exact)), expected) {
		return text, nil
	}
	if len(kept)+len(added.exact) == 0 {
		return "[]\n", nil
	}
	return cluster.YAML(expected), nil
}

func lastLine(node *yamlnode.Node) int {
	if len(node.Content) == 0 {
		return node.Line
	}
	return lastLine(node.Content[len(node.Content)-1])
}

// KubeProxyGroup lets kube-proxy on a Windows node, which authenticates as the node, read Services.
const KubeProxyGroup = "eks:kube-proxy-windows"

// RoleMapping is one entry of mapRoles.
type RoleMapping struct {
	RoleARN  string   `json:"rolearn"`
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
}

// IsWindows reports whether the entry has the RBAC group that Windows nodes need.
func (m RoleMapping) IsWindows() bool { return slices.Contains(m.Groups, KubeProxyGroup) }

// RoleMap parses the cluster's mapRoles. The result is empty if there is no aws-auth.
func (inv *Inventory) RoleMap() (*RoleMap, error) {
	if inv.AWSAuth == nil {
		return ParseRoleMap("")
	}
	return ParseRoleMap(DataOf(inv.AWSAuth, RolesKey))
}

// AWSAuthOwner says who else manages aws-auth, as the rest of a sentence about it. It returns "" if nobody does.
func (inv *Inventory) AWSAuthOwner() string {
	if inv.Settings.Elsewhere(config.AWSAuth) {
		return "is managed elsewhere"
	}
	if inv.AWSAuth == nil {
		return ""
	}
	if owner, owned := OwnerOf(inv.AWSAuth, RolesPath); owned {
		return "belongs to " + owner.String()
	}
	return ""
}

// OwnerOf returns the tool that owns a field.
// It ignores kubectl, because no controller would revert a change to a manifest that was applied once.
func OwnerOf(configMap *cluster.Object, path []string) (cluster.Owner, bool) {
	owner, owned := configMap.FieldOwner(path)
	return owner, owned && owner != cluster.Owner{Tool: cluster.ServerSide, Name: "kubectl"}
}

// EditsAWSAuth reports whether roles are mapped in aws-auth and dormer may edit it.
func (inv *Inventory) EditsAWSAuth() bool {
	return inv.Cluster.AuthMode == AuthConfigMap && inv.AWSAuthOwner() == ""
}

// NeedsStockImage reports whether a managed node group must let EKS choose its AMI.
// With a custom AMI, EKS maps the role as Linux in aws-auth, and here dormer may not correct that.
func (inv *Inventory) NeedsStockImage() bool {
	return inv.Cluster.AuthMode == AuthConfigMap && inv.AWSAuthOwner() != ""
}
