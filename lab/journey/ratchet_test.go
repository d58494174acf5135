package journey

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
)

// ratchet kills dormer at the first write that no earlier run has made, before dormer gets the response.
// Over many runs it interrupts every write of a job, at the cost of doing the job about once.
type ratchet struct {
	*world

	mutex  sync.Mutex
	seen   map[string]bool
	victim *run
	// killed names the write at which the victim was killed.
	killed string
}

func newRatchet(w *world) *ratchet {
	r := &ratchet{}
	r.world = w.through(r.serve)
	return r
}

var (
	// variesByRun matches what differs between two attempts at one write: generated names and resource versions.
	variesByRun = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b|resourceVersion"[^}]*`)
	// distinguishing matches the parts of a body that tell the ledger's writes, or a node's, apart. The rest is ignored.
	distinguishing = regexp.MustCompile(`\{"version":\d.*\}|dormer\.dev/upgrading`)
)

func (r *ratchet) serve(w http.ResponseWriter, request *http.Request, api http.Handler) {
	if !isStep(request) {
		api.ServeHTTP(w, request)
		return
	}
	body := bodyOf(request)
	if request.Method != http.MethodPatch {
		body = distinguishing.FindString(body)
	}
	write := variesByRun.ReplaceAllString(request.Method+" "+request.Host+request.URL.Path+" "+body, "")
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.victim == nil || r.seen[write] && r.killed == "":
		api.ServeHTTP(w, request)
		return
	case r.killed == "":
		api.ServeHTTP(httptest.NewRecorder(), request)
		r.seen[write], r.killed = true, nameOfWrite(request)
		_ = r.victim.cmd.Process.Kill()
	}
	panic(http.ErrAbortHandler)
}

// maxKills ends the sweep of a command that never finishes.
const maxKills = 200

// kill runs a command until it ends by itself or has been killed at enough writes, and names those.
func (r *ratchet) kill(line string, enough func(writes []string) bool) (writes []string) {
	r.t.Helper()
	seen := map[string]bool{}
	for stale := 0; !enough(writes); {
		if len(writes) == maxKills {
			r.t.Fatalf("%s does not get to its end: %q", line, writes)
		}
		r.mutex.Lock()
		victim := r.begin(line + " --parallel 1")
		r.seen, r.victim, r.killed = seen, victim, ""
		r.mutex.Unlock()
		_ = victim.cmd.Wait()
		r.mutex.Lock()
		killed := r.killed
		r.victim = nil
		r.mutex.Unlock()
		r.expireLock()
		switch {
		case killed != "":
			writes, stale = append(writes, killed), 0
		case stale < 3 && strings.Contains(victim.String(), "the plan is out of date"):
			// A controller has just finished what the last run began.
			stale++
		default:
			victim.ends(0)
			return writes
		}
	}
	return writes
}

// killUpTo kills a command at each write up to the named one, and leaves the job there.
func (r *ratchet) killUpTo(line, last string) {
	r.t.Helper()
	r.wantWrites(line, r.kill(line, func(writes []string) bool { return hasWrite(writes, last) }), last)
}

// killThroughout fails unless the command gets to its end, and was killed at the named writes among others.
func (r *ratchet) killThroughout(line string, want ...string) {
	r.t.Helper()
	r.wantWrites(line, r.kill(line, func([]string) bool { return false }), want...)
}
