package pin

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/windows"
)

var seed = flag.Uint64("seed", 1, "The seed of the random files")

// generator writes random pods in many styles.
type generator struct {
	*rand.Rand
	// anchors has the nodes that a later one of the same field may refer to.
	anchors map[string][]*yamlv3.Node
	count   int
}

func pick[T any](s *generator, items ...T) T { return items[s.IntN(len(items))] }

func (s *generator) pod(name int) string {
	image := pick(s, "app:1", "app:1", "mcr.microsoft.com/windows/nanoserver:ltsc2022", "mcr.microsoft.com/windows/servercore:1809")
	fields := []string{`containers: [{name: a, image: "` + image + `", args: ["größer # }", "it's", "two\nlines\n\n"]}]`}
	for _, options := range [][]string{
		{"nodeSelector: {}", "nodeSelector: null", "nodeSelector: {disk: ssd}", "nodeSelector: {disk: ssd, zone: a}"},
		{"tolerations: []", "tolerations: ~", `tolerations: [{key: "a]'", operator: Exists}]`, "tolerations: [{key: a}, {key: b}]"},
		{
			"affinity: {}", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"{nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {}]}}}",
		},
	} {
		if s.IntN(3) > 0 {
			fields = append(fields, pick(s, options...))
		}
	}
	s.Shuffle(len(fields), func(i, a int) { fields[i], fields[a] = fields[a], fields[i] })
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d, annotations: {dormer.dev/leave-alone: "%t"}}, spec: {%s}}`,
		name, s.IntN(6) == 0, strings.Join(fields, ", "))
}

func (s *generator) restyle(node *yamlv3.Node, inFlow, share bool) {
	if node.Kind == yamlv3.ScalarNode {
		if node.Tag == "!!str" && !inFlow {
			node.Style, node.LineComment = pick(s, 0, 0, yamlv3.SingleQuotedStyle, yamlv3.DoubleQuotedStyle), pick(s, "", "", "", "# ü: [")
		} else if node.Tag == "!!null" && !inFlow {
			node.Value = pick(s, "", "~", "null")
		}
		return
	}
	inFlow = inFlow || s.IntN(6) == 0
	if !inFlow {
		node.Style = 0
	}
	for i, child := range node.Content {
		if node.Kind != yamlv3.MappingNode {
			s.restyle(child, inFlow, share)
			continue
		}
		if i%2 == 0 {
			if !inFlow && s.IntN(8) == 0 {
				child.HeadComment = "# nodeSelector: {}"
			}
			continue
		}
		name := node.Content[i-1].Value
		sharable := share && child.Kind != yamlv3.ScalarNode && slices.Contains([]string{"nodeSelector", "tolerations", "spec"}, name)
		if sharable && s.anchors[name] != nil && s.IntN(2) == 0 {
			anchor := pick(s, s.anchors[name]...)
			alias := &yamlv3.Node{Kind: yamlv3.AliasNode, Value: anchor.Anchor, Alias: anchor}
			node.Content[i] = alias
			if anchor.Kind == yamlv3.MappingNode && s.IntN(2) == 0 {
				node.Content[i] = &yamlv3.Node{Kind: yamlv3.MappingNode, Content: []*yamlv3.Node{{Kind: yamlv3.ScalarNode, Value: "<<"}, alias}}
			}
			continue
		}
		s.restyle(child, inFlow, share)
		if sharable {
			s.count++
			child.Anchor = fmt.Sprint("a", s.count)
			s.anchors[name] = append(s.anchors[name], child)
		}
	}
}

func (s *generator) file(t *testing.T) string {
	var pods []string
	for i := range 1 + s.IntN(4) {
		pods = append(pods, s.pod(i))
	}
	list := []byte("{apiVersion: v1, kind: List, items: [" + strings.Join(pods, ", ") + "]}")
	var out bytes.Buffer
	if s.IntN(5) == 0 {
		compact, err := yaml.YAMLToJSON(list)
		must(t, err)
		must(t, json.Indent(&out, compact, "", pick(s, "  ", "\t", "    ")))
		return pick(s, out.String(), out.String(), string(compact))
	}
	var document yamlv3.Node
	must(t, yamlv3.Unmarshal(list, &document))
	s.anchors = map[string][]*yamlv3.Node{}
	s.restyle(document.Content[0], false, s.IntN(2) == 0)
	encoder := yamlv3.NewEncoder(&out)
	encoder.SetIndent(2 + s.IntN(3))
	if s.IntN(2) == 0 {
		encoder.CompactSeqIndent()
	}
	must(t, encoder.Encode(&document))
	return pick(s, "", "---\n", "# head\n\n") + pick(s, out.String(), strings.TrimSuffix(out.String(), "\n"))
}

// podsIn reads as kubectl does, and not as the product does.
func podsIn(t *testing.T, text string) []corev1.Pod {
	var list corev1.PodList
	if err := yaml.Unmarshal([]byte(text), &list); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return list.Items
}

// removeFix removes what a fix adds, and counts how often it found the OS label.
func removeFix(spec *corev1.PodSpec, w *Workload) (found int) {
	isAdded := func(key, value string) bool {
		if key == corev1.LabelOSStable && w.Selector[key] == value {
			found++
		}
		return w.Selector[key] == value
	}
	maps.DeleteFunc(spec.NodeSelector, isAdded)
	spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool { return slices.Contains(w.Tolerations, t) })
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		terms := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		terms[0].MatchExpressions = slices.DeleteFunc(terms[0].MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return len(r.Values) == 1 && isAdded(r.Key, r.Values[0]) || len(w.Builds) > 0 && slices.Equal(r.Values, w.Builds)
		})
		if len(terms[0].MatchExpressions) == 0 {
			spec.Affinity.NodeAffinity = nil
		}
	}
	return found
}

func isSubsequence(part, whole string) bool {
	for i := range len(whole) {
		if part != "" && part[0] == whole[i] {
			part = part[1:]
		}
	}
	return part == ""
}

func TestAnEditChangesOnlyPlacement(t *testing.T) {
	s := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	null := regexp.MustCompile(`null|~`)
	noAffinity := cmpopts.AcyclicTransformer("", func(a *corev1.Affinity) corev1.Affinity {
		if a == nil {
			return corev1.Affinity{}
		}
		return *a
	})
	// The pods select labels of which nothing is known, so the image has to decide their OS.
	options := defaultOptions()
	options.Images = map[string]windows.Variants{"app:1": {Linux: true}}
	outcomes, count := map[string]int{}, 1000
	if testing.Short() {
		count = 200
	}
	for range count {
		ending := pick(s, "\n", "\r\n")
		before := strings.ReplaceAll(s.file(t), "\n", ending)
		codec := pick[encoding.Encoding](s, unicode.UTF8, unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
			unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM), unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM))
		saved, err := codec.NewEncoder().Bytes([]byte(before))
		must(t, err)
		edited, result, err := Stream(t.Context(), saved, options)
		if err != nil {
			t.Fatalf("with -seed %d: %v:\n%s", *seed, err, before)
		}
		after, err := codec.NewDecoder().String(string(edited))
		must(t, err)
		fail := func(what string) { t.Fatalf("with -seed %d, %s:\n%s\nbecame\n%s", *seed, what, before, after) }
		if again, _ := codec.NewEncoder().String(after); again != string(edited) {
			fail("the encoding changed")
		}
		if !isSubsequence(null.ReplaceAllString(before, ""), after) || strings.Count(after, "\n") != strings.Count(after, ending) {
			fail("text was lost, or line ends are mixed")
		}
		if again, _, _ := Stream(t.Context(), edited, options); !bytes.Equal(again, edited) {
			fail("a second run changed it again")
		}
		pods := podsIn(t, after)
		for i, w := range result.Workloads {
			switch {
			case w.SkipReason != "" && !strings.Contains(before, "*a"):
				fail(w.Ref.Name + " was skipped, but shares nothing")
			case w.SkipReason != "" || !w.IsNeeded():
				outcomes[fmt.Sprint("skipped ", w.SkipReason != "")]++
			case !slices.Equal(w.Tolerations, pods[i].Spec.Tolerations[max(len(pods[i].Spec.Tolerations)-len(w.Tolerations), 0):]) ||
				removeFix(&pods[i].Spec, w) != 1:
				fail(w.Ref.Name + " is not pinned")
			default:
				outcomes[string(w.OS)]++
			}
		}
		if diff := cmp.Diff(podsIn(t, before), pods, cmpopts.EquateEmpty(), noAffinity); diff != "" {
			fail("more changed: " + diff)
		}
	}
	t.Log(outcomes)
	if len(outcomes) != 4 {
		t.Error("the files are too much alike")
	}
}
