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

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// fileResult is the result of reading a file.
type fileResult struct {
	objects    int
	isManifest bool
	problems   []Problem
	// nonObjects counts the documents that are not Kubernetes objects, and firstNonObject is the place of the first.
	nonObjects     int
	firstNonObject Source
}

// stoppable is a stream that another goroutine can end.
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

// readStream keeps only a few chunks at a time, so its memory use does not grow with the file.
func readStream(name string, in io.Reader, handle Handler) fileResult {
	decoded, err := decode(in)
	if err != nil {
		return fileResult{isManifest: true, problems: []Problem{unreadable(Source{name, 1}, err)}}
	}
	source := &stoppable{Reader: decoded}
	text, split := bufio.NewReaderSize(source, smallFileLimit), splitYAML
	if start, _ := text.Peek(smallFileLimit); jsonStart.Match(start) {
		split = splitJSON
	}
	var result fileResult
	pending := make(chan chan func(), 8*runtime.GOMAXPROCS(0))
	// Parsing needs up to a hundred times the size of the text, so large chunks are parsed one at a time.
	parsing := semaphore.NewWeighted(splitSize / 2)
	emit := func(c chunk) {
		if source.stopped.Load() {
			return
		}
		done, weight := make(chan func(), 1), int64(min(len(c.text), splitSize/2))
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
		source.stopped.Store(len(result.problems) > maxProblems)
	}
	if source.stopped.Load() {
		end, err = result.problems[maxProblems].Source, errAbandoned
		result.problems = result.problems[:maxProblems]
	}
	result.finish(end, err)
	return result
}

func (f *fileResult) prepare(p parsed, handle Handler) func() {
	takes := lists.Map(p.items, handle)
	return func() {
		f.objects += len(p.items)
		f.isManifest = f.isManifest || p.isManifest
		f.problems = append(f.problems, p.problems...)
		if f.nonObjects == 0 && len(p.nonObjects) > 0 {
			f.firstNonObject = p.nonObjects[0]
		}
		f.nonObjects += len(p.nonObjects)
		for _, take := range takes {
			take()
		}
	}
}

// finish adds the problems of the file as a whole. err is set if the reading stopped early, at end.
func (f *fileResult) finish(end Source, err error) {
	if f.nonObjects > 0 && f.objects > 0 {
		message := "this is not a Kubernetes object, so it is skipped"
		if f.nonObjects > 1 {
			message += fmt.Sprintf("; the same goes for %s", words.Count(f.nonObjects-1, "later document"))
		}
		f.problems = append(f.problems, Problem{Source: f.firstNonObject, Message: message, Harmless: true})
	}
	if err != nil {
		// A folder may contain large files that are not manifests.
		f.isManifest = f.isManifest || !errors.Is(err, errAbandoned)
		f.problems = append(f.problems, unreadable(end, err))
	}
}
