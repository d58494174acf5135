package config

import "dormer.dev/dormer/internal/words"

// suspendable lists the Auto Scaling processes that dormer does not need to scale or replace a group.
var suspendable = []string{
	"AddToLoadBalancer", "AlarmNotification", "AZRebalance", "HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions",
}

// validateGroupSettings checks the fields that only one kind of group has.
func (r *reader) validateGroupSettings(p EKSPool, parent string) {
	onlyIn := func(kind, field string, isSet bool) {
		if isSet && p.WithDefaults().Group != kind {
			r.fail(parent+"."+field, "only a "+kind+" group has this field; remove it")
		}
	}
	limit := func(field string, value int) {
		onlyIn(Managed, field, value != 0)
		r.between(1, 100, parent+"."+field, value, "use 1 to 100")
	}
	limit("maxUnavailable", p.MaxUnavailable)
	limit("maxUnavailablePercentage", p.MaxUnavailablePercentage)
	if p.MaxUnavailable != 0 && p.MaxUnavailablePercentage != 0 {
		r.fail(parent+".maxUnavailablePercentage", "the group also has maxUnavailable; keep one of the two")
	}
	onlyIn(SelfManaged, "capacityRebalance", p.CapacityRebalance != nil)
	onlyIn(SelfManaged, "suspendProcesses", len(p.SuspendProcesses) > 0)
	r.each(parent+".suspendProcesses", p.SuspendProcesses, isOneOf(suspendable),
		"use "+words.Or(suspendable)+". dormer needs Launch and Terminate to scale the group")
}
