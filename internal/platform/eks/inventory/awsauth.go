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

const (
	RolesKey = "mapRoles"
	NodeUser = "system:node:{{EC2PrivateDNSName}}"
)

var RolesPath = []string{"data", RolesKey}

func DataOf(configMap *cluster.Object, key string) (text string) {
	value, _ := configMap.Lookup([]string{"data", key})
	_ = json.Unmarshal(value, &text)
	return text
}

// WithoutPath is a role's ARN as aws-auth must have it.
func WithoutPath(arn string) string {
	account, _, _ := strings.Cut(arn, "/")
	return account + "/" + LastPart(arn)
}

// WindowsMapping is the item of mapRoles for a Windows node's role.
func WindowsMapping(arn string) string {
	return fmt.Sprintf("- rolearn: %s\n  username: %s\n  groups:\n    - system:bootstrappers\n    - system:nodes\n    - %s\n", arn, NodeUser, KubeProxyGroup)
}

// RoleMap is the text of mapRoles, and what it says.
type RoleMap struct {
	text  string
	items []RoleMapping
	// exact holds each item whole, with the fields that dormer does not know.
	exact []json.RawMessage
	list  *yamlnode.Node
}

// ParseRoleMap accepts only what leaves no doubt, since a mistake here locks people out.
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
		return nil, fmt.Errorf("%s of %s holds a second document, which EKS does not read", RolesKey, snapshot.AWSAuth)
	}
	return m, nil
}

// Find finds the item that counts for a role, which is the last.
func (m *RoleMap) Find(arn string) *RoleMapping {
	for i, item := range slices.Backward(m.items) {
		if strings.EqualFold(item.RoleARN, arn) {
			return &m.items[i]
		}
	}
	return nil
}

func (m *RoleMap) MapsAsWindows(arn string) bool {
	item := m.Find(arn)
	return item != nil && item.IsWindows() && item.Username == NodeUser && slices.Contains(item.Groups, "system:nodes")
}

// Replace drops a role's items and adds item, which may be empty. The other lines stay as
// they are where the list has one item to a line, and its result is proved by reading it back.
func (m *RoleMap) Replace(arn, item string) (string, error) {
	added, err := ParseRoleMap(item)
	if err != nil {
		return "", err
	}
	var kept []json.RawMessage
	lines, indent := strings.SplitAfter(m.text, "\n"), ""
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
	wanted := cluster.JSON(slices.Concat([]json.RawMessage{}, kept, added.exact))
	if after, err := ParseRoleMap(text); err == nil && bytes.Equal(cluster.JSON(slices.Concat([]json.RawMessage{}, after.exact)), wanted) {
		return text, nil
	}
	if len(kept)+len(added.exact) == 0 {
		return "[]\n", nil
	}
	return cluster.YAML(wanted), nil
}

func lastLine(node *yamlnode.Node) int {
	if len(node.Content) == 0 {
		return node.Line
	}
	return lastLine(node.Content[len(node.Content)-1])
}

// KubeProxyGroup lets a Windows node's kube-proxy, which signs in as the node, read Services.
const KubeProxyGroup = "eks:kube-proxy-windows"

type RoleMapping struct {
	RoleARN  string   `json:"rolearn"`
	Username string   `json:"username"`
	Groups   []string `json:"groups"`
}

func (m RoleMapping) IsWindows() bool { return slices.Contains(m.Groups, KubeProxyGroup) }

func (inv *Inventory) RoleMap() (*RoleMap, error) {
	if inv.AWSAuth == nil {
		return ParseRoleMap("")
	}
	return ParseRoleMap(DataOf(inv.AWSAuth, RolesKey))
}

// AWSAuthOwner names who else writes aws-auth, or is empty.
func (inv *Inventory) AWSAuthOwner() string {
	if inv.Settings.Elsewhere(config.AWSAuth) {
		return "is managed elsewhere"
	} else if inv.AWSAuth == nil {
		return ""
	} else if owner, owned := OwnerOf(inv.AWSAuth, RolesPath); owned {
		return "belongs to " + owner.String()
	}
	return ""
}

// OwnerOf passes over kubectl: a manifest that someone once applied has no controller to change it through.
func OwnerOf(configMap *cluster.Object, path []string) (cluster.Owner, bool) {
	owner, owned := configMap.FieldOwner(path)
	return owner, owned && owner != cluster.Owner{Tool: cluster.ServerSide, Name: "kubectl"}
}

// EditsAWSAuth reports whether the mapping is in aws-auth, and dormer's to keep there.
func (inv *Inventory) EditsAWSAuth() bool {
	return inv.Cluster.AuthMode == AuthConfigMap && inv.AWSAuthOwner() == ""
}

// NeedsStockImage reports whether EKS would map a managed group with a named image as Linux, in an aws-auth that dormer may not correct.
func (inv *Inventory) NeedsStockImage() bool {
	return inv.Cluster.AuthMode == AuthConfigMap && inv.AWSAuthOwner() != ""
}
