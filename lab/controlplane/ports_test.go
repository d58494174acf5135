//go:build full

package controlplane

import (
	"net"
	"slices"
	"testing"
)

func TestReservedPortIsNotAssignedToOthers(t *testing.T) {
	reserved, err := reservePorts(t.Context(), 100)
	if err != nil {
		t.Fatal(err)
	}
	listen := func(port string) string {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		_, port, _ = net.SplitHostPort(listener.Addr().String())
		return port
	}
	for range 2000 {
		if port := listen("0"); slices.Contains(reserved, port) {
			t.Fatalf("%s was given away", port)
		}
	}
	listen(reserved[0])
}
