package workflow

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const planted = ";$(id)"

var (
	printedCommand = regexp.MustCompile("(?:^|[\\s`])(?:echo|kubectl|helm|aws|az|eksctl|clusterctl|calicoctl|crane|dormer) [^`\n]*")
	singleQuoted   = regexp.MustCompile(`'[^']*'`)
)

// scalars lists the keys and values of a fixture's documents.
func scalars(text string) (documents, all []*yaml.Node) {
	var gather func(*yaml.Node)
	gather = func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
			all = append(all, node)
		}
		for _, child := range node.Content {
			gather(child)
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := &yaml.Node{}
		if decoder.Decode(document) != nil {
			return documents, all
		}
		documents = append(documents, document)
		gather(document)
	}
}

func (f fixture) commands(t *testing.T) (commands []string) {
	for _, finding := range f.run(t).Findings {
		commands = append(commands, printedCommand.FindAllString(finding.Fix, -1)...)
	}
	return commands
}

// Each text of each fixture that shows in a printed command is given a tail that a shell would run.
func TestNoTextBecomesACommandInAFix(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every rule hundreds of times")
	}
	tried := 0
	for _, rule := range rules {
		if rule.Find == nil {
			continue
		}
		for _, f := range fixturesOf(t, rule.Name) {
			if f.verdict != "fires" {
				continue
			}
			printed, done := strings.Join(f.commands(t), "\n"), []string{}
			documents, all := scalars(f.text)
			for _, node := range all {
				text := node.Value
				if slices.Contains(done, text) || !regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(text)+`($|[^\w-])`).MatchString(printed) {
					continue
				}
				done, tried = append(done, text), tried+1
				f.text = withTail(t, documents, all, text)
				for _, command := range f.commands(t) {
					if strings.Contains(singleQuoted.ReplaceAllString(command, ""), planted) {
						t.Errorf("%s: %s", rule.Name, command)
					}
				}
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d texts were tried", tried)
	}
}

func withTail(t *testing.T, documents, all []*yaml.Node, text string) string {
	for _, node := range all {
		if node.Value == text {
			node.Value += planted
			defer func() { node.Value = text }()
		}
	}
	var changed strings.Builder
	encoder := yaml.NewEncoder(&changed)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			t.Fatal(err)
		}
	}
	return changed.String()
}
