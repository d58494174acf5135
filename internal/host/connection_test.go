package host

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"dormer.dev/dormer/internal/wait"
)

// slowServer answers each request after a delay, unless the connection is closed first.
type slowServer struct {
	ssh.Conn
	connected context.Context
	delay     time.Duration
}

func (s slowServer) SendRequest(string, bool, []byte) (bool, []byte, error) {
	if wait.Sleep(s.connected, s.delay) != nil {
		return false, nil, io.EOF
	}
	return true, nil, nil
}

func TestKeepAliveDisconnectsOnlyASilentHost(t *testing.T) {
	// The first request is sent after 5 seconds.
	for delay, want := range map[time.Duration]time.Duration{29 * time.Second: time.Hour, 31 * time.Second: 35 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			connected, disconnect := context.WithTimeout(t.Context(), time.Hour)
			defer disconnect()
			login := &connection{&ssh.Client{Conn: slowServer{connected: connected, delay: delay}}, disconnect}
			login.keepAlive(connected)
			if lasted := time.Since(start); lasted != want {
				t.Errorf("with answers after %s the connection lasted %s, want %s", delay, lasted, want)
			}
		})
	}
}
