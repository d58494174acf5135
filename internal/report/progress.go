package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

const (
	frames    = `|/-\`
	frameTime = 120 * time.Millisecond
	maxShown  = 10
)

// Progress shows work under way: on a terminal a line for each running step,
// redrawn in place, and in a log a line for each event.
type Progress struct {
	printer *Printer
	mutex   sync.Mutex
	running []*activity
	drawn   int
	timer   *time.Timer
}

type activity struct {
	step, message string
	since         time.Time
}

// NewProgress writes to p.
func NewProgress(p *Printer) *Progress { return &Progress{printer: p} }

// Started is part of plan.Observer.
func (p *Progress) Started(step *plan.Step) {
	p.Aside(func() {
		p.running = append(p.running, &activity{step.ID, step.Description, time.Now()})
		p.log(step.ID, step.Description)
	})
}

// Progress is part of plan.Observer.
func (p *Progress) Progress(step, message string) {
	p.Aside(func() {
		if i := p.find(step); i >= 0 {
			p.running[i].message = message
		} else if p.printer.terminal != nil {
			p.printer.styled(faint, message)
		}
		p.log(step, message)
	})
}

// Ended is part of plan.Observer.
func (p *Progress) Ended(step *plan.Step, err error) {
	p.Aside(func() {
		i := p.find(step.ID)
		took := time.Since(p.running[i].since).Round(time.Second / 10)
		p.running = slices.Delete(p.running, i, i+1)
		word := cell{green, "done"}
		if err != nil {
			word = cell{red, "failed"}
		}
		p.log(step.ID, fmt.Sprintf("%s after %s", word.text, took))
		if p.printer.terminal != nil {
			p.printer.write(fmt.Sprintf("%s %s %s\n", p.printer.paint(word.style, word.text),
				escapeControls(step.ID), p.printer.paint(faint, took.String())))
		}
	})
}

// Aside erases the running steps from the screen while work runs, so that work can print.
func (p *Progress) Aside(work func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.drawn > 0 {
		p.printer.write(fmt.Sprintf("\x1b[%dA\r\x1b[J", p.drawn))
		p.drawn = 0
	}
	work()
	p.draw()
}

func (p *Progress) find(step string) int {
	return slices.IndexFunc(p.running, func(a *activity) bool { return a.step == step })
}

func (p *Progress) log(step, message string) {
	if p.printer.terminal == nil {
		p.printer.Line(time.Now().Format(time.TimeOnly) + " " + strings.TrimPrefix(step+": ", ": ") + words.OneLine(message))
	}
}

func (p *Progress) draw() {
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.printer.terminal == nil || len(p.running) == 0 {
		return
	}
	for _, a := range p.running[:min(len(p.running), maxShown)] {
		elapsed := time.Since(a.since)
		line := []rune(escapeControls(fmt.Sprintf("  %c  %s %s: %s",
			frames[int(elapsed/frameTime)%len(frames)], a.step, elapsed.Round(time.Second), words.OneLine(a.message))))
		// A wrapped line would make the count of lines to erase wrong.
		if width := p.printer.width(); width > 0 {
			line = line[:min(len(line), width-1)]
		}
		p.printer.Line(string(line))
		p.drawn++
	}
	p.timer = time.AfterFunc(frameTime, func() { p.Aside(func() {}) })
}
