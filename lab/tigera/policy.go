package tigera

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Endpoint is where traffic starts, as Calico's selectors see it.
type Endpoint bool

// The endpoints.
const (
	Pod  Endpoint = true
	Host Endpoint = false
)

type tier struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Order         *float64
		DefaultAction string
	}
}

type policy struct {
	Spec struct {
		Tier, Selector string
		Egress         []struct {
			Action, Protocol string
			Destination      struct {
				Nets  []netip.Prefix
				Ports []uint16
			}
		}
	}
}

// action returns the action of the first rule that matches, or "".
func (p policy) action(to netip.AddrPort) string {
	for _, rule := range p.Spec.Egress {
		nets, ports := rule.Destination.Nets, rule.Destination.Ports
		if cmp.Or(rule.Protocol, "TCP") == "TCP" && (len(ports) == 0 || slices.Contains(ports, to.Port())) &&
			(len(nets) == 0 || slices.ContainsFunc(nets, func(net netip.Prefix) bool { return net.Contains(to.Addr()) })) {
			return rule.Action
		}
	}
	return ""
}

func listOf[T any](ctx context.Context, o *Operator, plural string) ([]T, error) {
	list, err := o.stored(plural).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var typed struct{ Items []T }
	data, err := list.MarshalJSON()
	err = errors.Join(err, json.Unmarshal(data, &typed))
	return typed.Items, err
}

// Allows evaluates, as Felix does, whether the GlobalNetworkPolicies allow outbound TCP to an address. It makes no connection.
func (o *Operator) Allows(ctx context.Context, from Endpoint, to netip.AddrPort) (bool, error) {
	tiers, err := listOf[tier](ctx, o, "tiers")
	policies, failed := listOf[policy](ctx, o, "globalnetworkpolicies")
	if err := errors.Join(err, failed); err != nil {
		return false, err
	}
	byTier := map[string][]policy{}
	for _, p := range policies {
		selects, known := map[string]bool{"": true, "all()": true, "projectcalico.org/orchestrator == 'k8s'": from == Pod}[p.Spec.Selector]
		name := cmp.Or(p.Spec.Tier, "default")
		if !known {
			return false, fmt.Errorf("the lab does not know the selector %q", p.Spec.Selector)
		}
		if selects {
			byTier[name] = append(byTier[name], p)
		}
		// A tier that does not exist still denies by default.
		if !slices.ContainsFunc(tiers, func(t tier) bool { return t.Metadata.Name == name }) {
			tiers = append(tiers, tier{Metadata: metav1.ObjectMeta{Name: name}})
			if name == "default" {
				tiers[len(tiers)-1].Spec.Order = ptr.To(1e6)
			}
		}
	}
	slices.SortFunc(tiers, func(a, b tier) int {
		return cmp.Compare(ptr.Deref(a.Spec.Order, math.Inf(1)), ptr.Deref(b.Spec.Order, math.Inf(1)))
	})
	for _, t := range tiers {
		var action string
		for _, p := range byTier[t.Metadata.Name] {
			action = cmp.Or(action, p.action(to))
		}
		action = cmp.Or(action, t.Spec.DefaultAction, "Deny")
		if len(byTier[t.Metadata.Name]) > 0 && action != "Pass" {
			return action == "Allow", nil
		}
	}
	// A pod's profile allows all traffic.
	return true, nil
}
