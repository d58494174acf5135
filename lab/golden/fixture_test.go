package golden

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"dormer.dev/dormer/lab/recording"
)

// fixture is a file under testdata. Its header has comments, the fixture that it starts from, and commands:
//
//	# A larger pool only scales its group.
//	from recorded/eks-applied
//	dormer plan
//	! dormer remove --pool other
//
// A command that must be refused starts with "!". The files of the archive are patches: see recording.State.
type fixture struct {
	state    recording.State
	commands []command
}

type command struct {
	args    []string
	refused bool
}

// testdata is absolute, since a test enters its user's folder.
var testdata, _ = filepath.Abs("testdata")

// fixtures caches the fixtures that have been read, because many start from the same recording.
type fixtures map[string]*fixture

func (all fixtures) load(name string) (*fixture, error) {
	if known := all[name]; known != nil {
		return known, nil
	}
	archive, err := txtar.ParseFile(filepath.Join(testdata, name+".txtar"))
	if err != nil {
		return nil, err
	}
	f := &fixture{}
	for line := range strings.Lines(string(archive.Comment)) {
		rest, refused := strings.CutPrefix(line, "! ")
		switch words := strings.Fields(rest); {
		case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		case len(words) == 2 && words[0] == "from" && f.state == nil:
			base, err := all.load(words[1])
			if err != nil {
				return nil, err
			}
			f.state = base.state
		case len(words) > 1 && words[0] == "dormer":
			f.commands = append(f.commands, command{words[1:], refused})
		default:
			return nil, fmt.Errorf("%s: %q is not a comment, the one `from NAME` or a dormer command", name, line)
		}
	}
	f.state, err = f.state.Patched(archive.Files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	all[name] = f
	return f, nil
}
