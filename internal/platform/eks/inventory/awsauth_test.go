package inventory

import (
	"strings"
	"testing"
)

const (
	someRole  = "arn:aws:iam::111122223333:role/windows"
	linuxItem = "- rolearn: arn:aws:iam::111122223333:role/linux # theirs\n" +
		"  username: 'system:node:{{EC2PrivateDNSName}}'\n  groups: [system:nodes]\n  future: kept\n"
)

func indented(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ") + "\n"
}

func replaced(t *testing.T, text, item string) string {
	t.Helper()
	roles, err := ParseRoleMap(text)
	if err == nil {
		text, err = roles.Replace(someRole, item)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAddingAndRemovingAMappingRestoresTheText(t *testing.T) {
	for name, text := range map[string]string{
		"empty": "", "a comment": "# none yet\n", "plain": linuxItem, "indented": indented(linuxItem), "a marker": "---\n" + linuxItem,
		"CRLF":     strings.ReplaceAll(linuxItem, "\n", "\r\n"),
		"comments": "# a\n" + linuxItem + "\n# b\n", "an anchor": "- &a {rolearn: x}\n- *a\n",
	} {
		t.Run(name, func(t *testing.T) {
			added := replaced(t, text, WindowsMapping(someRole))
			if roles, _ := ParseRoleMap(added); !strings.HasPrefix(added, text) || !roles.MapsAsWindows(someRole) {
				t.Errorf("added:\n%s", added)
			}
			if back := replaced(t, added, ""); back != text {
				t.Errorf("removed again:\n%s", back)
			}
		})
	}
}

func TestOtherLayoutsKeepTheirMappings(t *testing.T) {
	for name, text := range map[string]string{
		"JSON":         `[{"rolearn":"x","groups":["a"],"future":1}]`,
		"no line end":  "- {rolearn: x, groups: [a], future: 1}",
		"an end mark":  "- {rolearn: x, groups: [a], future: 1}\n...\n",
		"one line":     "[{rolearn: x, groups: [a], future: 1}, {rolearn: '" + someRole + "'}]",
		"a lone dash":  "-\n  rolearn: " + someRole + "\n- {rolearn: x, groups: [a], future: 1}\n",
		"folded":       "- rolearn: " + someRole + "\n  username: >\n    a\n    b\n- {rolearn: x, groups: [a], future: 1}\n",
		"mapped twice": "- rolearn: " + someRole + "\n- {rolearn: x, groups: [a], future: 1}\n- rolearn: " + strings.ToUpper(someRole) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			roles, err := ParseRoleMap(replaced(t, text, WindowsMapping(someRole)))
			if err != nil || len(roles.items) != 2 ||
				string(roles.exact[0]) != `{"future":1,"groups":["a"],"rolearn":"x"}` || !roles.MapsAsWindows(someRole) {
				t.Errorf("got %+v, %v", roles, err)
			}
		})
	}
}

func TestAnAmbiguousRoleMapIsRejected(t *testing.T) {
	for name, text := range map[string]string{
		"run together": linuxItem + "  rolearn: other\n", "no list": "rolearn: x\n", "text": "- x\n", "a tab": "- a: 1\n\tb: 2\n",
		"groups as text": "- {rolearn: x, groups: a}\n",
		"two documents":  linuxItem + "---\n" + linuxItem, "a broken second document": linuxItem + "---\n- [\n",
	} {
		if _, err := ParseRoleMap(text); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
