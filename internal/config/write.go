package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// Document is a configuration with the comments that its file gets.
type Document struct {
	Config
	// Header is the comment on the first line.
	Header   string
	Comments Comments
}

// Comments maps the path of a field, such as pools.hosts, to its comment. A path has no list indexes:
// only the first item of a list that has the field gets the comment.
type Comments map[string]Comment

// Comment explains a field. A field that is not set is left out with its comment, unless the comment has an Example.
type Comment struct {
	// Above goes on the lines before the field, and Inline at the end of the field's own line.
	Above, Inline string
	// Example is a YAML value. It is written commented out where the field is not set. A block starts with a newline.
	Example string
}

// AddComments adds to the document's comments, and replaces those of the same fields.
func (d *Document) AddComments(comments Comments) {
	if d.Comments == nil {
		d.Comments = Comments{}
	}
	maps.Copy(d.Comments, comments)
}

// Render returns the text of the file. It leaves out the default images, so that a later dormer can update them.
func (d Document) Render() (string, error) {
	if d.Images == Empty().Images {
		d.Images = Images{}
	}
	w := writer{pending: maps.Clone(d.Comments)}
	root := w.node(reflect.ValueOf(d.Config), "")

	var text strings.Builder
	text.WriteString("# " + words.OneLine(strings.Map(printableOrSpace, d.Header)) + "\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return text.String(), err
}

// Validate reports the errors that the file would have. They have no line numbers, since the user has not seen the file.
func (d Document) Validate() error {
	text, err := d.Render()
	if err != nil {
		return err
	}
	_, err = Parse(DefaultFile, []byte(text))
	invalid, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	return errors.New(strings.Join(lists.Map(invalid.Problems, Problem.String), "\n"))
}

// printableOrSpace replaces the characters that YAML does not allow in a comment.
func printableOrSpace(r rune) rune {
	if r < ' ' || r >= 0x7f && r < 0xa0 || r >= 0xfffe {
		return ' '
	}
	return r
}

// writer converts a Config to YAML nodes.
type writer struct {
	// pending has the comments that are not written yet.
	pending Comments
}

// simpleWord matches the values that are easy to read in a list on one line.
var simpleWord = regexp.MustCompile(`^[A-Za-z0-9/][A-Za-z0-9._/:-]*$`)

func (w writer) node(value reflect.Value, path string) *yaml.Node {
	switch value.Kind() {
	case reflect.Pointer:
		return w.node(value.Elem(), path)
	case reflect.Struct:
		return w.structNode(value, path)
	case reflect.Map:
		node := &yaml.Node{Kind: yaml.MappingNode}
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			node.Content = append(node.Content, stringNode(key.String()), w.node(value.MapIndex(key), path))
		}
		return node
	case reflect.Slice:
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for i := range value.Len() {
			item := w.node(value.Index(i), path)
			node.Content = append(node.Content, item)
			if !simpleWord.MatchString(item.Value) {
				node.Style = 0
			}
		}
		return node
	case reflect.String:
		return stringNode(value.String())
	case reflect.Int:
		// Int skips the String method of a type such as windows.Release.
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value.Int())}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

// structNode writes the fields that are set. It also writes a required string that is empty, for the user to fill in.
func (w writer) structNode(value reflect.Value, parent string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	// A YAML comment belongs to a key, so examples wait here for the next field that is set.
	var commentLines []string
	for field, content := range value.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		path := strings.TrimPrefix(parent+"."+name, ".")
		comment := w.pending[path]
		unset := content.IsZero() && (optional || content.Kind() != reflect.String)
		if unset && comment.Example == "" {
			continue
		}
		delete(w.pending, path)
		commentLines = slices.AppendSeq(commentLines, strings.Lines(comment.Above))
		if unset {
			commentLines = append(commentLines, comment.exampleLines(name)...)
			continue
		}

		key, item := stringNode(name), w.node(content, path)
		key.HeadComment = commentOut(commentLines)
		commentLines = nil
		if item.Kind == yaml.ScalarNode || item.Style == yaml.FlowStyle || len(item.Content) == 0 {
			item.LineComment = comment.Inline
		} else {
			key.LineComment = comment.Inline
		}
		node.Content = append(node.Content, key, item)
	}
	if len(node.Content) > 0 {
		lastKey := node.Content[len(node.Content)-2]
		lastKey.FootComment = commentOut(commentLines)
	}
	return node
}

func (c Comment) exampleLines(name string) []string {
	lines := strings.Split(name+": "+c.Example, "\n")
	lines[0] = strings.TrimSpace(lines[0])
	if c.Inline != "" {
		lines[0] += " # " + c.Inline
	}
	return lines
}

func commentOut(lines []string) string {
	var commented []string
	for _, line := range lines {
		commented = append(commented, "# "+strings.TrimSuffix(line, "\n"))
	}
	return strings.Join(commented, "\n")
}

// stringNode quotes and escapes text that a terminal, another code page or the indentation of a block could change.
func stringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	startsBlank := strings.IndexAny(text, " \n") == 0
	unusual := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') })
	if startsBlank || unusual || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
