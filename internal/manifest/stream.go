package manifest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"dormer.dev/dormer/internal/words"
)

// file is what came of a file.
type file struct {
	objects   int
	resembles bool
	problems  []Problem
	// strays counts the documents that are no objects, and firstStray is where one stands.
	strays     int
	firstStray Source
}

// stoppable ends a stream from another goroutine.
type stoppable struct {
	io.Reader
	stopped atomic.Bool
}

func (s *stoppable) Read(p []byte) (int, error) {
	if s.stopped.Load() {
		return 0, errAbandoned
	}
	return s.Reader.Read(p)
}

// readStream holds only a few chunks at a time, so memory does not grow with the file.
func readStream(name string, in io.Reader, handle Handler) file {
	decoded, err := decode(in)
	if err != nil {
		return file{resembles: true, problems: []Problem{{Source: Source{name, 1}, Message: unreadable(err)}}}
	}
	source := &stoppable{Reader: decoded}
	text, split := bufio.NewReaderSize(source, smallFileLimit), splitYAML
	if start, _ := text.Peek(smallFileLimit); jsonStart.Match(start) {
		split = splitJSON
	}
	var result file
	pending := make(chan chan func(), 8*runtime.GOMAXPROCS(0))
	// Parsing takes up to a hundred times the text, so large chunks take turns.
	parsing := semaphore.NewWeighted(wholeLimit / 2)
	emit := func(c chunk) {
		if source.stopped.Load() {
			return
		}
		done, weight := make(chan func(), 1), int64(min(len(c.text), wholeLimit/2))
		pending <- done
		_ = parsing.Acquire(context.Background(), weight)
		go func() {
			defer parsing.Release(weight)
			done <- result.prepare(c.parse(), handle)
		}()
	}
	var end Source
	go func() {
		defer close(pending)
		end, err = split(Source{name, 1}, text, emit)
	}()
	for done := range pending {
		(<-done)()
		source.stopped.Store(len(result.problems) > mostProblems)
	}
	if source.stopped.Load() {
		end, err = result.problems[mostProblems].Source, errAbandoned
		result.problems = result.problems[:mostProblems]
	}
	result.finish(end, err)
	return result
}

func (f *file) prepare(p parsed, handle Handler) func() {
	var takes []func()
	for _, item := range p.items {
		takes = append(takes, handle(item))
	}
	return func() {
		f.objects, f.resembles, f.problems = f.objects+len(p.items), f.resembles || p.resembles, append(f.problems, p.problems...)
		if f.strays == 0 && len(p.strays) > 0 {
			f.firstStray = p.strays[0]
		}
		f.strays += len(p.strays)
		for _, take := range takes {
			take()
		}
	}
}

// finish takes why the reading stopped, if it did so before the end.
func (f *file) finish(end Source, err error) {
	if f.strays > 0 && f.objects > 0 {
		message := "this is not a Kubernetes object, so it is skipped"
		if f.strays > 1 {
			message += fmt.Sprintf(", as is the case for %s", words.Count(f.strays-1, "later document"))
		}
		f.problems = append(f.problems, Problem{Source: f.firstStray, Message: message, Harmless: true})
	}
	if err != nil {
		// A folder may hold large files of other sorts.
		f.resembles = f.resembles || !errors.Is(err, errAbandoned)
		f.problems = append(f.problems, Problem{Source: end, Message: unreadable(err)})
	}
}
