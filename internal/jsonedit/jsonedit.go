// Package jsonedit adds a member to JSON that a user has laid out. sjson would put it on the line of the closing brace.
package jsonedit

import "github.com/tidwall/gjson"

// Append inserts the text of a member right after the last member of an object, and changes no other byte.
// The object must have been parsed from text.
func Append(text string, object gjson.Result, member string) string {
	end, comma := object.Index+1, ""
	for _, value := range object.ForEach {
		end, comma = value.Index+len(value.Raw), ","
	}
	return text[:end] + comma + member + text[end:]
}
