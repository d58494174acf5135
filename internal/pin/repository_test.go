package pin

import (
	"os"
	"os/exec"
	"testing"
)

func runGit(t *testing.T, args ...string) {
	t.Helper()
	// Under a hook, the variable names the repository of these tests.
	t.Setenv("GIT_DIR", ".git")
	if out, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestFilesThatGitAttributesMarkAsGenerated(t *testing.T) {
	const file, marked = "out/eu west/a.yaml", ".gitattributes marks it"
	for name, test := range map[string]struct {
		top, nearer string
		isGenerated bool
	}{
		"by name":                  {top: "a.yaml linguist-generated", isGenerated: true},
		"by folder, with CRLF":     {top: "out/**/* linguist-generated=true\r\n", isGenerated: true},
		"by a quoted path":         {top: `"/` + file + `" linguist-generated`, isGenerated: true},
		"by a macro":               {top: "[attr]made linguist-generated", nearer: "*.yaml made", isGenerated: true},
		"for GitLab":               {nearer: "*.yaml gitlab-generated", isGenerated: true},
		"over a negation above":    {top: "* -linguist-generated", nearer: "* linguist-generated", isGenerated: true},
		"another folder":           {top: "vendor/** linguist-generated"},
		"negated by a later line":  {top: "* linguist-generated\na.yaml -linguist-generated"},
		"negated by a nearer file": {top: "* linguist-generated", nearer: "a.yaml linguist-generated=false"},
		"made unspecified":         {top: "* linguist-generated", nearer: "a.yaml !linguist-generated"},
	} {
		t.Run(name, func(t *testing.T) {
			folder(t, files{file: deployment, ".gitattributes": test.top, "out/.gitattributes": test.nearer})
			runGit(t, "init")
			t.Chdir("out")
			if test.isGenerated {
				expect(t, ".", "", marked)
			} else {
				expect(t, ".", "eu west/a.yaml", "")
			}
		})
	}
	contents := func() files {
		return files{"out/a.yaml": deployment, "out/.gitattributes": "a.yaml linguist-generated", "own/a.yaml": deployment}
	}
	t.Run("outside a repository", func(t *testing.T) {
		folder(t, contents())
		runGit(t, "version")
		must(t, os.Remove(".git"))
		expect(t, ".", "own/a.yaml", marked)
	})
	t.Run("above the repository", func(t *testing.T) {
		folder(t, files{".gitattributes": "* linguist-generated", "inner/.git/HEAD": "", "inner/a.yaml": deployment})
		expect(t, "inner", "inner/a.yaml", "")
	})
	t.Run("without Git", func(t *testing.T) {
		folder(t, contents())
		t.Setenv("PATH", "")
		expect(t, ".", "own/a.yaml", "Git could not tell")
	})
}

func TestOverlaysThatNameTheirBaseByURL(t *testing.T) {
	const base, edited, differently = "apps/base", "apps/base/a.yaml", "the kustomization win builds on it and places it differently"
	repository := func(t *testing.T, url, field string) {
		folder(t, files{
			base + "/" + k: "resources: [a.yaml]", edited: deployment, k: "resources: [apps/base]",
			"win/" + k: "resources: ['" + url + "']\npatches: [{path: p.yaml}]", "win/p.yaml": patchOf(field),
		})
		runGit(t, "init")
		runGit(t, "remote", "add", "origin", "git@git.example.com:me/Fleet.git")
	}
	const windows, others = "runtimeClassName: windows-2022", "https://git.example.com/others/tools//apps/base"
	for _, url := range []string{
		"https://git.example.com/corp/fleet//apps/base?ref=v1", "github.com/corp/fleet/apps/base", "git@git.example.com:corp/fleet.git/apps/base",
		"ssh://git@git.example.com:22/corp/fleet.git//apps/base/", "https://git.example.com/corp/_git/fleet//apps/base?version=a/b",
		"https://raw.example.com/corp/fleet/main/apps/base/a.yaml", "file:///srv/fleet//apps/base",
	} {
		t.Run(url, func(t *testing.T) {
			repository(t, url, windows)
			expect(t, base, "", differently)
		})
	}
	t.Run("the root, which kustomize treats as a cycle", func(t *testing.T) {
		repository(t, "https://git.example.com/corp/fleet.git?ref=v1", windows)
		expect(t, base, "", "the kustomization win uses it")
	})
	t.Run("a harmless overlay", func(t *testing.T) {
		repository(t, "github.com/corp/fleet/apps/base", "priorityClassName: high")
		expect(t, base, edited, "")
	})
	t.Run("the same path in another repository", func(t *testing.T) {
		repository(t, others, windows)
		expect(t, base, edited, "")
	})
	t.Run("a repository without a name", func(t *testing.T) {
		repository(t, others, windows)
		runGit(t, "remote", "remove", "origin")
		expect(t, base, "", differently)
		must(t, os.RemoveAll(".git"))
		expect(t, base, "", differently)
	})
}
