package export

import (
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	first  = []File{{"class.yaml", "old\n"}, {"pool.yaml", "pool\n"}, {"patches/agent.yaml", "patch\n"}, {"same.yaml", "same\n"}}
	second = []File{{"class.yaml", "new\n"}, {"management/pool.yaml", "moved\n"}, {"policy.yaml", "policy\n"}, {"same.yaml", "same\n"}}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// exported enters a folder that holds the first export, and then the user's own text.
func exported(t *testing.T, own map[string]string) {
	t.Chdir(t.TempDir())
	_, err := Refresh(".", "shop", first)
	must(t, err)
	for name, text := range own {
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func contents(t *testing.T) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		all[name] = string(data)
		return err
	}))
	return all
}

func TestARefreshChangesOnlyWhatTheExportWrote(t *testing.T) {
	// Git has changed the line ends of two files, and a run that was killed has written another.
	exported(t, map[string]string{"dormer.yaml": "mine", "class.yaml": "old\r\n", "same.yaml": "same\r\n", "policy.yaml": "policy\n"})
	must(t, os.Chmod("class.yaml", 0o600))
	deleted, err := Refresh(".", "shop", second)
	must(t, err)
	got := contents(t)
	delete(got, recordName)
	want := map[string]string{
		"dormer.yaml": "mine", "class.yaml": "new\n", "same.yaml": "same\r\n", "policy.yaml": "policy\n",
		"management/pool.yaml": "moved\n", "patches/agent.yaml": "patch\n",
	}
	if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(deleted, []string{"pool.yaml"}) {
		t.Errorf("it deletes %q; -want +got:\n%s", deleted, diff)
	}
	if info, _ := os.Stat("class.yaml"); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is now %v", info.Mode())
	}
	_, err = Refresh(".", "shop", append(slices.Clone(second), File{"patches/agent.yaml", "another patch\n"}))
	must(t, err)
}

func TestARefusedRefreshChangesNothing(t *testing.T) {
	for name, test := range map[string]struct{ file, text, readOnly, subject, want string }{
		"an edited file":           {file: "class.yaml", text: "mine", want: "did not write in class.yaml"},
		"an edited file to delete": {file: "pool.yaml", text: "mine", want: "did not write in pool.yaml"},
		"a file of the same name":  {file: "policy.yaml", want: "did not write in policy.yaml"},
		"a read-only file":         {readOnly: recordName, want: "read-only"},
		"another cluster":          {subject: " 2", want: "contains the export for shop, and this one is for shop 2"},
		"a damaged record":         {file: recordName, text: "<<<<<<< HEAD", want: "damaged"},
		"a record that leads out":  {file: recordName, text: `{"subject": "shop", "files": {"../a": ""}}`, want: "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			exported(t, nil)
			if test.file != "" {
				must(t, os.WriteFile(test.file, []byte(test.text), 0o600))
			}
			if test.readOnly != "" {
				must(t, os.Chmod(test.readOnly, 0o400))
			}
			before := contents(t)
			if _, err := Refresh(".", "shop"+test.subject, second); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
			if after := contents(t); !maps.Equal(before, after) {
				t.Errorf("-before +after:\n%s", cmp.Diff(before, after))
			}
		})
	}
}
