// Package report shows findings, plans, progress, matrices and status, as text, JSON, SARIF or JUnit.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"dormer.dev/dormer/internal/lists"
)

type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// Printer writes to a terminal or a log. All text goes through it, because object names, pod output and hosts' responses are untrusted.
type Printer struct {
	out      io.Writer
	terminal *os.File
	colour   bool
	err      error
}

// NewPrinter uses colour only on a terminal, and never under NO_COLOR.
func NewPrinter(out io.Writer) *Printer {
	p := &Printer{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file) {
		p.terminal = file
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

// Err is the first failure to write.
func (p *Printer) Err() error { return p.err }

func (p *Printer) write(text string) {
	if _, err := io.WriteString(p.out, text); p.err == nil {
		p.err = err
	}
}

// escapeControls escapes the characters that a terminal would interpret.
func escapeControls(text string) string {
	var clean strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&clean, `\u%04x`, r)
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func (p *Printer) paint(s style, text string) string {
	text = escapeControls(text)
	if p.colour && s != plain && text != "" {
		return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	return text
}

// Line writes text and a line break.
func (p *Printer) Line(text string) { p.styled(plain, text) }

// Prompt writes text and stays on the line.
func (p *Printer) Prompt(text string) { p.write(p.paint(bold, text)) }

func (p *Printer) styled(s style, text string) { p.write(p.paint(s, text) + "\n") }

func (p *Printer) width() int {
	if p.terminal != nil {
		if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 0
}

// paragraph indents text. It wraps lines only on a terminal, so that a log can be searched.
func (p *Printer) paragraph(s style, lead, text string) {
	indent, limit := strings.Repeat(" ", len(lead)), min(p.width(), 120)
	for line := range strings.SplitSeq(text, "\n") {
		for limit > len(lead)+20 && len(lead)+len(line) >= limit {
			cut := strings.LastIndex(line[:limit-len(lead)-1], " ")
			if cut <= 0 {
				break
			}
			p.styled(s, lead+line[:cut])
			lead, line = indent, line[cut+1:]
		}
		p.styled(s, lead+line)
		lead = indent
	}
}

// Notes writes what the user should know, if anything.
func (p *Printer) Notes(notes []string) {
	if len(notes) > 0 {
		p.styled(bold, "\nNotes")
	}
	for _, note := range notes {
		p.paragraph(plain, "  - ", note)
	}
}

// Error writes the message that ends a command.
func (p *Printer) Error(err error) {
	p.write(p.paint(red, "error: ") + escapeControls(err.Error()) + "\n")
}

type cell struct {
	style style
	text  string
}

func cells(s style, texts ...string) []cell {
	return lists.Map(texts, func(text string) cell { return cell{s, text} })
}

// table pads by hand, since text/tabwriter counts colour codes as width.
func (p *Printer) table(rows [][]cell) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], len(escapeControls(c.text)))
		}
	}
	for _, row := range rows {
		var line string
		for i, c := range row {
			line += p.paint(c.style, c.text) + strings.Repeat(" ", widths[i]-len(escapeControls(c.text))+2)
		}
		p.write(strings.TrimRight(line, " ") + "\n")
	}
}

// JSON writes one document.
func JSON[T any](p *Printer, document T) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); p.err == nil {
		p.err = err
	}
	// The encoder leaves some control characters unescaped. Escaping them does not change the JSON's meaning.
	p.write(escapeControls(text.String()))
}

// orEmpty makes a nil slice encode as [] instead of null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }
