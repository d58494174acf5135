package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"golang.org/x/term"

	"dormer.dev/dormer/internal/report"
)

// terminal asks on standard error, and reads the answer from standard input.
type terminal struct {
	*os.File
	errOut *report.Printer
}

func (t terminal) Interactive() bool { return term.IsTerminal(int(t.Fd())) }

func (t terminal) Say(text string) { t.errOut.Line(text) }

func (t terminal) Confirm(ctx context.Context, question string) (bool, error) {
	t.errOut.Prompt(question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		t.errOut.Line("")
		return false, context.Cause(ctx)
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	}
}
