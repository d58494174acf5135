package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/providers"
	"dormer.dev/dormer/internal/workflow"
)

// manual holds the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	dormerCall  = regexp.MustCompile(`(?m)(?:^|\| |&& )(?:kubectl )?dormer ([^#|&>\n]*)`)
	inlineCall  = regexp.MustCompile("`dormer ([a-z][^`]*)`")
	quotedRow   = regexp.MustCompile(`(?m)^\| "([^"]+)"`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// commandLines lists what follows "dormer " in a page's shell blocks and in its running text.
func commandLines(page string) (lines []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for _, call := range dormerCall.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
			lines = append(lines, call[1])
		}
	}
	for _, call := range inlineCall.FindAllStringSubmatch(page, -1) {
		// The text also names a group of commands, and leaves parts out.
		if call[1] != "eksctl" && !strings.Contains(call[1], "...") {
			lines = append(lines, call[1])
		}
	}
	return lines
}

func TestTheManualsCommandLinesAreAccepted(t *testing.T) {
	count := 0
	for path, text := range manual(t) {
		for _, line := range commandLines(text) {
			count++
			cmd, args, err := rootCommand().Find(strings.Fields(line))
			if strings.HasPrefix(line, "completion") {
				// Cobra adds it as it runs.
				continue
			} else if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil || cmd.HasSubCommands() {
				t.Errorf("%s: dormer %s: %v", path, line, err)
			}
		}
	}
	if count < 100 {
		t.Errorf("only %d command lines were found", count)
	}
}

// wrappedString matches the seam between two parts of a string that is split over two lines.
var wrappedString = regexp.MustCompile(`" ?\+\n\s*"`)

// People search the page for the words of their error.
func TestTroubleshootingQuotesWhatDormerSays(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			source.WriteString(wrappedString.ReplaceAllString(readFile(t, path), ""))
		}
		return err
	})
	quotes := quotedRow.FindAllStringSubmatch(manual(t)["../../docs/troubleshooting.md"], -1)
	if err != nil || len(quotes) == 0 {
		t.Fatalf("found %d quotes: %v", len(quotes), err)
	}
	for _, quote := range quotes {
		if !strings.Contains(source.String(), quote[1]) {
			t.Errorf("docs/troubleshooting.md quotes %q, which dormer does not say", quote[1])
		}
	}
}

func TestTheManualNamesEveryCommand(t *testing.T) {
	page := manual(t)["../../docs/commands.md"]
	commands := rootCommand().Commands()
	if export := slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == "export" }); export >= 0 {
		commands = slices.Replace(slices.Clone(commands), export, export+1, commands[export].Commands()...)
	}
	for _, cmd := range commands {
		if name := strings.TrimPrefix(cmd.CommandPath(), "dormer "); !strings.Contains(page, "| `"+name) {
			t.Errorf("docs/commands.md has no row for %s", name)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, text := range pages {
		if name := strings.TrimPrefix(path, "../../"); name != "README.md" && !strings.Contains(pages["../../README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), match[1]))
			}
			_, err := os.Stat(target)
			if err != nil || match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), func(found []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
	}
}

func rootCommand() *cobra.Command {
	a := &app{Env: &workflow.Env{Providers: providers.All()}}
	return a.root()
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
