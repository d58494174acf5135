package host

import (
	"context"
	"slices"
)

// Expected says which machine an address must lead to. The script refuses to act on any other.
type Expected struct {
	HostID string
	// NodeName and SystemUUID are empty if they are not known.
	NodeName, SystemUUID string
}

// Identity is what a machine says about itself.
type Identity struct {
	// NodeName is the node name of the machine's kubelet. It is empty if there is no kubelet.
	NodeName   string    `json:"nodeName"`
	SystemUUID string    `json:"systemUUID"`
	Addresses  []string  `json:"addresses"`
	Adapters   []Adapter `json:"adapters"`
}

// Adapter is an IPv4 address of a machine, and the name of its network adapter.
type Adapter struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

// SameMachine reports whether two answers came from one machine. Clones can share a name,
// a host key and even a UUID, but two machines cannot work with the same addresses.
func (i Identity) SameMachine(other Identity) bool {
	sameAddresses := slices.Equal(slices.Sorted(slices.Values(i.Addresses)), slices.Sorted(slices.Values(other.Addresses)))
	return len(i.Addresses) > 0 && sameAddresses && i.SystemUUID == other.SystemUUID
}

// Identify runs the part of Check that a reset needs: that this is the expected machine, and that dormer set it up.
func (m Machine) Identify(ctx context.Context) (Facts, error) { return m.inspect(ctx, "Identify") }
