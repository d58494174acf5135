package config

import (
	"encoding/json"
	"errors"
	"testing"
)

// A valid configuration must also be valid as JSON, because a saved plan stores it in that form.
func FuzzParse(f *testing.F) {
	const head = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"
	for _, seed := range []string{
		"pools: [{name: a, windows: 2022, hosts: [one, {address: 'two:22'}], labels: {a: b}}]",
		"pools: [&p {name: a, windows: 2019, eks: {size: 0}}, {<<: *p, name: b}]\n" +
			"eks: {cluster: c, new: {serviceCIDR: 10.0.0.0/16}, linuxPools: [{name: l}]}",
		"pools: [{name: a, windows: 2025, prePull: [a]}]\nmirror: {registry: r.example.com/a}\nproxy: {url: 'http://p:1', except: [.a]}",
		"platform: eks\npools: []", "pools: &a [*a]", "pools: {", "",
	} {
		f.Add([]byte(head + seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseTree("f", data)
		c, err := Parse("f", data)
		if invalid, ok := errors.AsType[*Error](err); ok && len(invalid.Problems) > 0 {
			return
		}
		if err != nil {
			t.Fatalf("%v names no problem", err)
		}
		written, _ := json.Marshal(c)
		if _, err := Parse("saved", written); err != nil {
			t.Errorf("%v in %s", err, written)
		}
	})
}
