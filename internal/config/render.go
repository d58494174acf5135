package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/words"
)

// remarks explain a field where it first stands.
var remarks = map[string]string{
	"pools":                    "Windows nodes. A pool that is not listed here is left alone.",
	"pools.taints":             "With no taint, every workload needs a nodeSelector. dormer's own default is " + DefaultTaint + ".",
	"pools.eks.publicSubnets":  "Leave it out for private subnets.",
	"pools.eks.ssm":            "Lets Session Manager reach the nodes.",
	"pools.eks.disablePodIMDS": "With false, every pod can take its node's AWS role. dormer's own default is true.",
	"eks.connect":              "By your AWS credentials, with no kubeconfig.",
	"eks.new":                  "Lets apply create the cluster if there is none.",
	"eks.linuxPools":           "Managed groups of Amazon Linux 2023.",
}

// Render writes the configuration as a commented file, without the default images.
func (c *Config) Render(about string) (string, error) {
	short := *c
	if short.Images == Empty().Images {
		short.Images = Images{}
	}
	// JSON knows the fields' names and order, and which to leave out.
	data, err := json.Marshal(short)
	if err != nil {
		return "", err
	}
	w := &renderer{tokens: json.NewDecoder(bytes.NewReader(data)), explained: map[string]bool{}}
	w.tokens.UseNumber()
	root, err := w.node("")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString("# " + words.OneLine(strings.Map(printableOrSpace, about)) + "\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return "", err
	}
	err = encoder.Close()
	return text.String(), err
}

func printableOrSpace(r rune) rune {
	if r < ' ' || r >= 0x7f && r < 0xa0 || r >= 0xfffe {
		return ' '
	}
	return r
}

type renderer struct {
	tokens    *json.Decoder
	explained map[string]bool
}

func (w *renderer) node(field string) (*yaml.Node, error) {
	token, err := w.tokens.Token()
	if err != nil {
		return nil, err
	} else if text, isText := token.(string); isText {
		return textNode(text), nil
	} else if _, opens := token.(json.Delim); !opens {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if token == json.Delim('{') {
		node.Kind = yaml.MappingNode
	}
	for w.tokens.More() {
		inner := field
		if node.Kind == yaml.MappingNode {
			key, err := w.node("")
			if err != nil {
				return nil, err
			}
			inner = strings.TrimPrefix(field+"."+key.Value, ".")
			if !w.explained[inner] {
				key.HeadComment, w.explained[inner] = remarks[inner], true
			}
			node.Content = append(node.Content, key)
		}
		item, err := w.node(inner)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, item)
	}
	long := func(item *yaml.Node) bool {
		return item.Kind != yaml.ScalarNode || !plainScalar.MatchString(item.Value)
	}
	if node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, long) {
		node.Style = yaml.FlowStyle
	}
	_, err = w.tokens.Token()
	return node, err
}

// textNode has escapes for whatever a terminal, another code page or a block's indentation could change.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.IndexAny(text, " \n") == 0 || text == "<<" || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
