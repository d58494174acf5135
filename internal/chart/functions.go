package chart

import (
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"
)

// certificate has the fields that templates read from a generated certificate.
type certificate struct{ Cert, Key string }

// deterministicFuncs replaces the template functions that return a different result each time.
// Two renderings then differ only because of their values. The rendered output is never shown or installed.
var deterministicFuncs = func() template.FuncMap {
	const text = "c3RlYWR5"
	functions := template.FuncMap{
		"now":     func() time.Time { return time.Unix(1<<30, 0) },
		"uuidv4":  func() string { return "00000000-0000-4000-8000-000000000000" },
		"randInt": func(lowest, _ int) int { return lowest },
		"shuffle": func(s string) string { return s },
		// The original functions follow the random order of a Go map.
		"keys": func(tables ...values) (keys []string) {
			for _, table := range tables {
				keys = append(keys, slices.Sorted(maps.Keys(table))...)
			}
			return keys
		},
		"values": func(table values) (all []any) {
			for _, key := range slices.Sorted(maps.Keys(table)) {
				all = append(all, table[key])
			}
			return all
		},
		"randNumeric": func(n int) string { return strings.Repeat("1", n) },
	}
	for name := range strings.FieldsSeq("randAlphaNum randAlpha randAscii") {
		functions[name] = func(n int) string { return strings.Repeat("a", n) }
	}
	for name := range strings.FieldsSeq("randBytes genPrivateKey htpasswd bcrypt encryptAES") {
		functions[name] = func(...any) string { return text }
	}
	for name := range strings.FieldsSeq(
		"genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey buildCustomCert") {
		functions[name] = func(...any) certificate { return certificate{text, text} }
	}
	return functions
}()
