package words

import "testing"

func TestSentence(t *testing.T) {
	for text, want := range map[string]string{
		"it ends": "It ends.", "it ends.": "It ends.", "was it cut off?": "Was it cut off?", "try: dormer check -": "Try: dormer check -",
	} {
		if got := Sentence(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOr(t *testing.T) {
	for want, choices := range map[string][]string{"": nil, "a": {"a"}, "a or b": {"a", "b"}, "a, b or c": {"a", "b", "c"}} {
		if got := Or(choices); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestShell(t *testing.T) {
	for text, want := range map[string]string{
		"kube-system/a.b": "kube-system/a.b", "": "''", "a; $(id)": "'a; $(id)'", "a'; id '": "'a?; id ?'", "a’\nid": "'a??id'",
	} {
		if got := Shell(text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
