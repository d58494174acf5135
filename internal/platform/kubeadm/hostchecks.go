package kubeadm

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

const (
	// minMemoryMB accepts a machine with 4 GB, some of which the firmware reserves.
	minMemoryMB    = 3584
	minPodMemoryMB = platform.MinPodMemory >> 20
	// maxClockSkew is how far Kubernetes backdates a new certificate. Kerberos has the same limit.
	maxClockSkew = 5 * time.Minute
)

// hostChecks returns the requirements that the script checks on a pool's new hosts.
func (c *Cluster) hostChecks(cfg *config.Config, pool config.Pool) host.Checks {
	// The configuration has been validated, so parsing cannot fail.
	reserved, _ := resource.ParseQuantity(cmp.Or(pool.ReservedMemory, config.DefaultReservedMemory))
	return host.Checks{
		Skip: append([]string{}, pool.SkipHostChecks...), BadUpdates: windows.BadUpdatesOf(pool.Windows.BuildNumber()),
		MinMemoryMB: max(minMemoryMB, reserved.Value()>>20+minPodMemoryMB), NeedsProviderID: c.needsProviderID(cfg),
	}
}

// clockTransport measures from the API server's responses how far its clock is ahead of the local clock.
type clockTransport struct {
	http.RoundTripper
	ahead *time.Duration
}

// RoundTrip sends the request and reads the Date header of the response.
func (t clockTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		*t.ahead = time.Until(date)
	}
	return response, nil
}

// checkClock compares a host's clock with the API server's. ahead is how far the API server's clock is ahead of the local clock.
func checkClock(p *plan.Plan, h poolHost, response hostResponse, ahead time.Duration) {
	if response.Clock.IsZero() || slices.Contains(h.pool.SkipHostChecks, config.ClockCheck) {
		return
	}
	// The host read its clock at some moment between the request and the response.
	skew, direction := response.Clock.Sub(response.received.Add(ahead)), "ahead of"
	if skew < 0 {
		skew, direction = response.sent.Add(ahead).Sub(response.Clock), "behind"
	}
	if skew <= maxClockSkew {
		return
	}
	problem := fmt.Sprintf("Host %s: its clock is %s %s the API server's, so certificates and tokens may be rejected.",
		h.Host.Address, skew.Round(time.Second), direction)
	const fix = "Correct its time and time zone, and run: w32tm /resync"
	if response.Joined {
		p.Note(problem + " " + fix)
		return
	}
	p.Block(problem, fix+"\nTo skip this check, add "+config.ClockCheck+" to the pool's skipHostChecks.")
}

// noteChangedAddresses adds a note for each host whose nodeIP in the file differs from the address of its Node.
func noteChangedAddresses(p *plan.Plan, hosts []poolHost) {
	for _, h := range hosts {
		if h.node == nil || h.Host.NodeIP == "" {
			continue
		}
		if own := snapshot.InternalIP(h.node); differ(own, h.Host.NodeIP) {
			p.Notef("Node %s joined with the address %s, which cannot change. "+
				"The nodeIP %s takes effect only if the host is removed and joins again.",
				h.node.Name, own, h.Host.NodeIP)
		}
	}
}
