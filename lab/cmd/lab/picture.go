package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The picture is two panes of text, in pixels and columns of a 12-pixel monospaced font.
const (
	pictureFile                = "docs/plan-and-verify.svg"
	planColumns, verifyColumns = 76, 41
	columnWidth, lineHeight    = 7.25, 15
	margin                     = 16
	stepsShown                 = 3
)

var (
	painted = regexp.MustCompile("\x1b\\[(\\d+)m(.*?)\x1b\\[0m")
	styles  = map[string]string{
		"1": `font-weight="bold" fill="#fff"`, "2": `fill="#9198a1"`, "31": `fill="#ff7b72"`, "32": `fill="#56d364"`, "33": `fill="#e3b341"`,
	}
)

// picture draws the README's picture from what plan and verify print on a terminal.
func (s scene) picture(ctx context.Context) error {
	if err := s.initialize(ctx); err != nil {
		return err
	}
	plan, err := s.onTerminal(ctx, "plan")
	if err != nil {
		return err
	}
	if err := s.command(ctx, "apply --yes --allow-outage"); err != nil {
		return err
	}
	verify, err := s.onTerminal(ctx, "verify")
	if err != nil {
		return err
	}
	// The plan has a line about the cluster, a paragraph for each step, and a summary.
	parts := strings.Split(plan, "\n\n")
	cut := fmt.Sprintf("\x1b[2m[... %d more steps ...]\x1b[0m", len(parts)-stepsShown-2)
	plan = strings.Join(slices.Replace(parts, 1+stepsShown, len(parts)-1, cut), "\n\n")

	right := 2*margin + planColumns*columnWidth
	width := right + verifyColumns*columnWidth + margin
	height := 2*margin + lineHeight*max(strings.Count(plan, "\n"), strings.Count(verify, "\n"))
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%[2]d" viewBox="0 0 %.0[1]f %[2]d" ` +
		`font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12" fill="#d1d7e0">
<rect width="%.0[1]f" height="%[2]d" rx="6" fill="#151b23"/>
%[3]s%[4]s</svg>
`
	return os.WriteFile(pictureFile, fmt.Appendf(nil, svg, width, height, pane(margin, plan), pane(right, verify)), 0o644)
}

func pane(left float64, text string) string {
	var drawn strings.Builder
	for i, line := range strings.Split(text, "\n") {
		if line == "" {
			continue
		}
		// Some viewers collapse consecutive spaces, so the picture uses non-breaking ones.
		line = painted.ReplaceAllStringFunc(strings.ReplaceAll(html.EscapeString(line), " ", "\u00a0"), func(span string) string {
			found := painted.FindStringSubmatch(span)
			return "<tspan " + styles[found[1]] + ">" + found[2] + "</tspan>"
		})
		fmt.Fprintf(&drawn, "<text x=\"%.0f\" y=\"%d\">%s</text>\n", left, margin+lineHeight*(i+1)-4, line)
	}
	return drawn.String()
}

// onTerminal returns a command line and its output. It uses a pseudo-terminal, so that dormer colours and wraps the output.
func (s scene) onTerminal(ctx context.Context, line string) (string, error) {
	reader, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	fd := int(reader.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0),
		unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: planColumns})); err != nil {
		return "", err
	}
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	cmd := s.prepare(ctx, line)
	cmd.Stdout, cmd.Env = terminal, append(cmd.Env, "TERM=xterm", "NO_COLOR=")
	if err := errors.Join(cmd.Start(), terminal.Close()); err != nil {
		return "", err
	}
	// Once the last writer has closed a terminal, a read returns EIO instead of EOF.
	shown, _ := io.ReadAll(reader)
	return "$ dormer " + line + "\n" + strings.ReplaceAll(string(shown), "\r\n", "\n"), cmd.Wait()
}
