package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

// collect returns when a garbage collection has ended and the runtime has got to its cleanups.
func collect() {
	cleaned := make(chan struct{})
	runtime.AddCleanup(new([32]byte), func(done chan struct{}) { close(done) }, cleaned)
	runtime.GC()
	<-cleaned
}

func TestCollectorFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	tuneCollector()
	await := func(what string, holds func(percent uint64) bool) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		// Cleanups run in no fixed order, so the pace may be some collections behind.
		for range 1000 {
			collect()
			metrics.Read(percent)
			if holds(percent[0].Value.Uint64()) {
				return
			}
		}
		t.Fatalf("%s may grow by %d%%", what, percent[0].Value.Uint64())
	}
	large := make([]byte, 2*smallHeap)
	await("a large heap", func(percent uint64) bool { return percent == leastGrowth })
	runtime.KeepAlive(large)
	await("a small heap", func(percent uint64) bool { return percent > 100 })
}
