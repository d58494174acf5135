package plan

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/wait"
)

// leaseServer is an API server for one Lease. It is a transport, because synctest's clock does not advance while a socket is read.
type leaseServer struct {
	mutex  sync.Mutex
	lease  *coordinationv1.Lease
	writes []time.Time
	// The server answers nothing from awayFrom until awayUntil.
	awayFrom, awayUntil time.Time
	// refusesUpdates makes the server return Forbidden at once, as it does when the user has lost the permission.
	refusesUpdates bool
}

func (s *leaseServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if !time.Now().Before(s.awayFrom) && time.Now().Before(s.awayUntil) {
		if err := wait.Sleep(request.Context(), time.Until(s.awayUntil)); err != nil {
			return nil, err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	status := s.serve(request)
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", runtime.ContentTypeJSON)
	answer.WriteHeader(status)
	if status == http.StatusOK {
		if err := json.NewEncoder(answer).Encode(s.lease); err != nil {
			return nil, err
		}
	}
	return answer.Result(), nil
}

func (s *leaseServer) serve(request *http.Request) (status int) {
	switch {
	case s.lease == nil && request.Method != http.MethodPost:
		return http.StatusNotFound
	case request.Method == http.MethodGet:
		return http.StatusOK
	case request.Method == http.MethodPut && s.refusesUpdates:
		return http.StatusForbidden
	case request.Method == http.MethodDelete:
		s.lease = nil
		return http.StatusOK
	}
	var sent coordinationv1.Lease
	if json.NewDecoder(request.Body).Decode(&sent) != nil {
		return http.StatusBadRequest
	}
	if s.lease != nil && sent.ResourceVersion != s.lease.ResourceVersion {
		return http.StatusConflict
	}
	s.writes = append(s.writes, time.Now())
	sent.ResourceVersion = strconv.Itoa(len(s.writes))
	s.lease = &sent
	return http.StatusOK
}

func (s *leaseServer) replace(lease *coordinationv1.Lease) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lease = lease
}

// work holds the lock for a while, and returns how long it waited for it and how long it then kept it.
func (s *leaseServer) work(ctx context.Context, lasts time.Duration) (waited, kept time.Duration, err error) {
	config := &rest.Config{Host: "http://cluster.invalid", Transport: s}
	config.ContentType = runtime.ContentTypeJSON
	client, err := cluster.NewClient(config)
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	err = holdLock(ctx, client, LockRef, func(string) {}, func(ctx context.Context) error {
		waited = time.Since(start)
		defer func() { kept = time.Since(start) - waited }()
		return wait.Sleep(ctx, lasts)
	})
	return waited, kept, err
}

func foreignLease(renewed *metav1.MicroTime) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: LockRef.Name, ResourceVersion: "foreign"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("another machine"), RenewTime: renewed},
	}
}

func TestTheLockIsRenewedEveryThreeSecondsAndThenReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, start := &leaseServer{}, time.Now()
		waited, kept, err := server.work(t.Context(), 61*time.Second)
		if err != nil || waited != 0 || kept != 61*time.Second || server.lease != nil {
			t.Errorf("waited %s, kept it %s, left %v, error %v", waited, kept, server.lease, err)
		}
		var want []time.Time
		for at := time.Duration(0); at <= time.Minute; at += 3 * time.Second {
			want = append(want, start.Add(at))
		}
		if !slices.EqualFunc(server.writes, want, time.Time.Equal) {
			t.Errorf("it was written at %v", server.writes)
		}
	})
}

func TestALockThatIsNotRenewedIsTakenOver(t *testing.T) {
	for name, test := range map[string]struct {
		// age is that of the last renewal, by the clock of the run that wants the lock.
		age          time.Duration
		neverRenewed bool
		waits        time.Duration
	}{
		"its holder has just died":         {waits: 30 * time.Second},
		"its holder's clock may be behind": {age: 4 * time.Minute, waits: 30 * time.Second},
		"its holder's clock is ahead":      {age: -time.Hour, waits: 30 * time.Second},
		"it is older than any clock skew":  {age: 5*time.Minute + time.Second},
		"it was never renewed":             {neverRenewed: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &leaseServer{lease: foreignLease(&metav1.MicroTime{Time: time.Now().Add(-test.age)})}
				if test.neverRenewed {
					server.lease.Spec.RenewTime = nil
				}
				waited, _, err := server.work(t.Context(), time.Minute)
				// The Lease is read every 2 seconds.
				if err != nil || waited < test.waits || waited > test.waits+2*time.Second {
					t.Errorf("it waited %s, want %s; error %v", waited, test.waits, err)
				}
			})
		})
	}
}

func TestASecondRunIsRefusedAtTheFirstRenewalThatItSees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, first := &leaseServer{}, make(chan error, 1)
		go func() {
			_, _, err := server.work(t.Context(), time.Minute)
			first <- err
		}()
		synctest.Wait()

		start := time.Now()
		_, kept, err := server.work(t.Context(), time.Minute)
		if err == nil || !strings.Contains(err.Error(), "another dormer is running") || kept != 0 {
			t.Errorf("the second run kept the lock %s, error %v", kept, err)
		}
		if took := time.Since(start); took < 3*time.Second || took > 4*time.Second {
			t.Errorf("the refusal took %s", took)
		}
		if err := <-first; err != nil {
			t.Errorf("the first run: %v", err)
		}
	})
}

func TestARunWhoseRenewalsAreRefusedStopsBeforeItsLeaseExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, kept, err := (&leaseServer{refusesUpdates: true}).work(t.Context(), time.Minute)
		// That is the first try after 20 seconds.
		if !errors.Is(err, ErrLockLost) || kept != 21*time.Second {
			t.Errorf("it kept the lock %s; error %v", kept, err)
		}
	})
}

func TestARunStopsTwentySecondsAfterItsLastRenewal(t *testing.T) {
	// The last renewal before the server goes away is at 9 seconds.
	for name, test := range map[string]struct {
		back, kept time.Duration
		want       error
	}{
		"the server is back just in time": {back: 28 * time.Second, kept: time.Minute},
		"the server is back too late":     {back: 30 * time.Second, kept: 29 * time.Second, want: ErrLockLost},
		"the server stays away":           {back: time.Hour, kept: 29 * time.Second, want: ErrLockLost},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				server := &leaseServer{awayFrom: start.Add(10 * time.Second), awayUntil: start.Add(test.back)}
				_, kept, err := server.work(t.Context(), time.Minute)
				if !errors.Is(err, test.want) || kept != test.kept {
					t.Errorf("it kept the lock %s, want %s; error %v", kept, test.kept, err)
				}
				if release := time.Since(start) - kept; release > 20*time.Second {
					t.Errorf("it tried for %s to release the lock", release)
				}
			})
		})
	}
}

func TestARunStopsAtTheNextRenewalIfItsLockIsGone(t *testing.T) {
	for name, lease := range map[string]*coordinationv1.Lease{"deleted": nil, "taken": foreignLease(nil)} {
		synctest.Test(t, func(t *testing.T) {
			server := &leaseServer{}
			time.AfterFunc(10*time.Second, func() { server.replace(lease) })
			_, kept, err := server.work(t.Context(), time.Minute)
			if !errors.Is(err, ErrLockLost) || kept != 12*time.Second || server.lease != lease {
				t.Errorf("%s: it kept the lock %s and left %v, error %v", name, kept, server.lease, err)
			}
		})
	}
}
