package journey

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// interruption is how a write is interrupted.
type interruption string

const (
	killedBefore interruption = "killed before it lands"
	killedAfter  interruption = "killed with its reply lost"
)

// writeID identifies a write across runs. It is counted among those of its own kind,
// so that a retry of one, which only some runs need, does not renumber the others.
type writeID struct {
	// kind is the method and the resource, such as "POST pods".
	kind string
	nth  int
}

// trip is a write that was interrupted.
type trip struct {
	id   writeID
	name string
	// eventful is set if dormer waited, or a host changed, between this write and the previous one.
	eventful bool
}

// tripwire stands between dormer and the API server, and interrupts one write.
type tripwire struct {
	*world
	// before, if set, is called with each write before the API server gets it.
	before func(method, path string)
	// hides, if set, is the suffix of the paths that are answered with Not Found.
	hides string

	mutex   sync.Mutex
	how     interruption
	chosen  func(writeID) bool
	counts  map[string]int
	victim  *run
	tripped *trip
	gap     gap
}

// gap is what has happened since dormer's last write.
type gap struct {
	mutex  sync.Mutex
	read   map[string]bool
	waited bool
	hosts  state
}

func (g *gap) open(hosts state) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.read, g.waited, g.hosts = map[string]bool{}, false, hosts
}

// noteRead treats a second read of the same URI as a wait.
func (g *gap) noteRead(uri string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.waited, g.read[uri] = g.waited || g.read[uri], true
}

func (g *gap) isEventful(hosts state) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.waited || !maps.Equal(g.hosts, hosts)
}

func newTripwire(w *world) *tripwire {
	wire := &tripwire{}
	wire.gap.open(nil)
	wire.world = w.through(wire.serve)
	return wire
}

func (wire *tripwire) serve(w http.ResponseWriter, r *http.Request, api http.Handler) {
	if wire.hides != "" && strings.HasSuffix(r.URL.Path, wire.hides) {
		http.NotFound(w, r)
		return
	}
	if r.Method == http.MethodGet {
		wire.gap.noteRead(r.RequestURI)
	}
	if !isStep(r) {
		api.ServeHTTP(w, r)
		return
	}
	wire.mutex.Lock()
	defer wire.mutex.Unlock()
	if wire.before != nil {
		wire.before(r.Method, r.URL.Path)
	}
	if wire.victim == nil {
		api.ServeHTTP(w, r)
		return
	}
	if wire.tripped != nil {
		panic(http.ErrAbortHandler)
	}
	name := nameOfWrite(r)
	kind, _, _ := strings.Cut(name, "/")
	wire.counts[kind]++
	id := writeID{kind: kind, nth: wire.counts[kind]}
	if !wire.chosen(id) {
		wire.gap.open(wire.machines())
		api.ServeHTTP(w, r)
		return
	}
	wire.tripped = &trip{id: id, name: name, eventful: wire.gap.isEventful(wire.machines())}
	if wire.how != killedBefore {
		api.ServeHTTP(httptest.NewRecorder(), r)
	}
	_ = wire.victim.cmd.Process.Kill()
	panic(http.ErrAbortHandler)
}

// interrupt runs dormer up to the first chosen write. It returns nil if dormer got to its end.
func (wire *tripwire) interrupt(line string, how interruption, chosen func(writeID) bool) *trip {
	wire.mutex.Lock()
	wire.how, wire.chosen, wire.counts, wire.tripped = how, chosen, map[string]int{}, nil
	wire.gap.open(nil)
	victim := wire.begin(line + " --parallel 1")
	wire.victim = victim
	wire.mutex.Unlock()
	err := victim.cmd.Wait()
	wire.mutex.Lock()
	defer wire.mutex.Unlock()
	if wire.tripped == nil && err != nil {
		wire.t.Fatalf("it failed by itself: %s", victim)
	}
	wire.expireLock()
	return wire.tripped
}

// trips are the writes that a sweep has interrupted so far.
type trips []*trip

func (t *trips) lacks(id writeID) bool {
	return !slices.ContainsFunc(*t, func(earlier *trip) bool { return earlier.id == id })
}

func (t *trips) names() (names []string) {
	for _, tripped := range *t {
		names = append(names, tripped.name)
	}
	return names
}
