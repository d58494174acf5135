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
	// leastMemoryMB admits a machine of 4 GB, of which the firmware keeps some.
	leastMemoryMB    = 3584
	leastPodMemoryMB = platform.MinPodMemory >> 20
	// mostClockSkew is how far back Kubernetes dates a new certificate. It is Kerberos' limit too.
	mostClockSkew = 5 * time.Minute
)

// checks is what the script tests a pool's new hosts against.
func (k *Cluster) checks(c *config.Config, pool config.Pool) host.Checks {
	// The file has been validated.
	reserved, _ := resource.ParseQuantity(cmp.Or(pool.ReservedMemory, config.DefaultReservedMemory))
	return host.Checks{
		Skip: append([]string{}, pool.SkipHostChecks...), BadUpdates: windows.BadUpdatesOf(pool.Windows.BuildNumber()),
		MinMemoryMB: max(leastMemoryMB, reserved.Value()>>20+leastPodMemoryMB), NeedsProviderID: k.needsProviderID(c),
	}
}

// serverClock learns from the API server's answers how far its clock is ahead of this machine's.
type serverClock struct {
	http.RoundTripper
	ahead *time.Duration
}

// RoundTrip reads the header Date.
func (c serverClock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		*c.ahead = time.Until(date)
	}
	return response, nil
}

// judgeClock compares a host's clock with the API server's, which is ahead of this machine's by the given time.
func judgeClock(p *plan.Plan, m member, said answer, ahead time.Duration) {
	if said.Clock.IsZero() || slices.Contains(m.pool.SkipHostChecks, config.ClockCheck) {
		return
	}
	// The host read its clock at some moment between the question and the answer.
	skew, direction := said.Clock.Sub(said.answered.Add(ahead)), "ahead of"
	if skew < 0 {
		skew, direction = said.asked.Add(ahead).Sub(said.Clock), "behind"
	}
	if skew <= mostClockSkew {
		return
	}
	problem := fmt.Sprintf("Host %s: its clock is %s %s the API server's, so certificates and tokens may count as not valid.",
		m.Host.Address, skew.Round(time.Second), direction)
	const fix = "Correct its time and time zone, and run: w32tm /resync"
	if said.Joined {
		p.Note(problem + " " + fix)
		return
	}
	p.Block(problem, fix+"\nTo go on without that, add "+config.ClockCheck+" to the pool's skipHostChecks.")
}

// noteChangedAddresses names the hosts for which the file has another address than their nodes.
func noteChangedAddresses(p *plan.Plan, members []member) {
	for _, m := range members {
		if m.node == nil || m.Host.NodeIP == "" {
			continue
		}
		if own := snapshot.InternalIP(m.node); differ(own, m.Host.NodeIP) {
			p.Note(fmt.Sprintf("Node %s joined with the address %s, which cannot change. The nodeIP %s takes effect only if the host is removed and joins again.",
				m.node.Name, own, m.Host.NodeIP))
		}
	}
}
