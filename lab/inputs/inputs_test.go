package inputs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	top := t.TempDir()
	checkout := filepath.Join(top, "dormer")
	shared := filepath.Join(top, "shared", "corpus")
	own := filepath.Join(top, "own")
	file := filepath.Join(top, "file")
	if err := errors.Join(os.MkdirAll(shared, 0o700), os.Mkdir(own, 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name        string
		input       Input
		value, want string
		fails       bool
	}{
		{name: "beside the checkout", input: Corpus, want: shared},
		{name: "not beside the checkout", input: CRDs},
		{name: "never beside the checkout", input: Charts},
		{name: "the variable comes first", input: Corpus, value: own, want: own},
		{name: "a relative path starts at the checkout", input: Eksctl, value: "../own", want: own},
		{name: "a missing folder", input: Corpus, value: filepath.Join(top, "typo"), fails: true},
		{name: "a file", input: Charts, value: file, fails: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(c.input.variable, c.value)
			got, err := c.input.find(checkout)
			if got != c.want || (err != nil) != c.fails {
				t.Errorf("got %q and the error %v, want %q", got, err, c.want)
			}
		})
	}
}

func TestDescribe(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("DORMER_CORPUS", folder)
	t.Setenv("DORMER_CHARTS", "")
	want := "Real add-ons: using " + folder + "\nPublic Helm charts: NOT USED (no DORMER_CHARTS). " + Charts.without + "\n"
	got, err := Describe(Corpus, Charts)
	if got != want || err != nil {
		t.Errorf("got %q and the error %v, want %q", got, err, want)
	}
	t.Setenv("DORMER_CHARTS", filepath.Join(folder, "typo"))
	_, err = Describe(Corpus, Charts)
	if err == nil || !strings.Contains(err.Error(), "DORMER_CHARTS") {
		t.Errorf("want an error that names the variable, got %v", err)
	}
}
