package journey

import (
	"encoding/json"
	"slices"
)

func asJSON[T any](object T) string {
	text, _ := json.Marshal(object)
	return string(text) + "\n"
}

// lands is check's word on a workload, where the input has one Windows node or none.
func (a answer) lands(kind, name string, forWindows bool) bool {
	has := func(rules ...string) bool {
		return slices.ContainsFunc(a.Findings, func(f finding) bool {
			return f.Object.Kind == kind && f.Object.Name == name && slices.Contains(rules, f.Rule)
		})
	}
	return has("may-land-on-windows") || forWindows && !has("locked-out-of-windows", "placement-contradicts-itself")
}
