package winhost

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// autodetect simulates calico-node's IP autodetection, which runs after the virtual switch has renamed the adapter.
func (h *Host) autodetect(method string) error {
	name, argument, _ := strings.Cut(method, "=")
	found := slices.ContainsFunc(h.State().Addresses, func(a Address) bool {
		matches := slices.ContainsFunc(strings.Split(argument, ","), func(item string) bool {
			item = strings.TrimSpace(item)
			cidr, notCIDR := netip.ParsePrefix(item)
			if name == "cidr" {
				return notCIDR == nil && cidr.Contains(netip.MustParseAddr(a.IPAddress))
			}
			matched, _ := regexp.MatchString(item, "vEthernet ("+a.InterfaceAlias+")")
			return matched
		})
		switch name {
		case "interface", "cidr":
			return matches
		case "skip-interface":
			return !matches
		}
		return true
	})
	if !found {
		return errors.New("couldn't autodetect an IPv4 address")
	}
	return nil
}
