package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
)

func (c chunk) parseJSON() parsed {
	// The splitter has checked the syntax.
	var compact bytes.Buffer
	_ = json.Compact(&compact, c.text)
	v := newValue(compact.Bytes(), c.source, c.list)
	if v.isList() && v.hasItems() && string(v.fields["items"]) != "[]" {
		return c.parseInnerList()
	}
	// An object in a large dump comes from an API server, which repeats no key.
	if c.smallFile || !bytes.Contains(c.text, []byte(`"uid":`)) {
		v.problems = c.duplicateJSONKeys()
		if templateAction.Match(c.text) {
			// JSON is also YAML, and only the tree of nodes shows whether the action is in a name or an image.
			v.problems = append(v.problems, lists.Where(c.lint(parseValue(c.text)), Problem.IsError)...)
		}
		v.json = normalize(v.json)
	}
	if v.isList() {
		// The splitter has emitted the items.
		return parsed{problems: v.problems, isManifest: v.APIVersion != ""}
	}
	return c.object(v)
}

// parseInnerList reads a list that is an item of another list.
func (c chunk) parseInnerList() (all parsed) {
	if c.depth >= maxListDepth {
		return c.failure(c.source, tooDeep)
	}
	_, _ = splitJSON(c.source, bufio.NewReaderSize(bytes.NewReader(c.text), smallFileLimit), func(item chunk) {
		item.depth = c.depth + 1
		all.add(item.parse())
	})
	return all
}

func (c chunk) duplicateJSONKeys() (problems []Problem) {
	decoder := json.NewDecoder(bytes.NewReader(c.text))
	decoder.UseNumber()
	at, counted := c.source, int64(0)
	var walk func()
	walk = func() {
		start, _ := decoder.Token()
		if start != json.Delim('{') && start != json.Delim('[') {
			return
		}
		lines := map[string]int{}
		for decoder.More() {
			if start == json.Delim('{') {
				token, _ := decoder.Token()
				key, _ := token.(string)
				at.Line += countLines(c.text[counted:decoder.InputOffset()])
				counted = decoder.InputOffset()
				if earlier, repeats := lines[key]; repeats {
					problems = append(problems, duplicateKey(key, at, earlier))
				}
				lines[key] = at.Line
			}
			walk()
		}
		_, _ = decoder.Token()
	}
	walk()
	return problems
}

// normalize rewrites JSON as kubectl would send it: a repeated key has only its last value, and 80.0 becomes 80.
func normalize(data json.RawMessage) json.RawMessage {
	var value any
	if kubejson.Unmarshal(data, &value) != nil {
		return data
	}
	return cluster.JSON(value)
}
