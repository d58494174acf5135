package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

var remoteDesktop = traffic{"tcp", check.RemoteDesktopPort}

// rule is one to add. An empty firewall or source stands for the security group that is being set up.
type rule struct {
	opening
	firewall, why string
}

func (t traffic) from(source string) opening { return opening{t.protocol, t.port, t.port, source} }

func (o opening) ports() string {
	if o.Protocol == anyProtocol {
		return "all traffic"
	}
	return fmt.Sprintf("%s %d", strings.ToUpper(o.Protocol), o.From)
}

// rulesFor lists the rules that a pool lacks, and blocks the plan for those that someone else must add.
func (k *Cluster) rulesFor(p *plan.Plan, one pool) []rule {
	own := cmp.Or(k.ownFirewall(one.Name), &firewall{})
	var rules []rule
	add := func(r rule) {
		same := func(other rule) bool { return other.opening == r.opening && other.firewall == r.firewall }
		if !slices.ContainsFunc(rules, same) && (r.firewall != "" || !slices.Contains(own.Ingress, r.opening)) {
			rules = append(rules, r)
		}
	}
	add(rule{opening: everything.from(k.Cluster.Firewall), why: "the control plane and other nodes"})
	linux := k.linuxPeers(func(instance) bool { return true })
	for _, peer := range linux {
		// A rule keeps the security group that it names from being deleted, so none is added without need.
		if !k.admitsAll(append(k.sharedFirewalls(one), own.ID), peer.firewalls) {
			add(rule{opening: everything.from(k.sourceFor(peer, linux)), why: "Linux nodes"})
		}
	}
	for _, source := range one.EKS.RDPFrom {
		add(rule{opening: remoteDesktop.from(source), why: "Remote Desktop"})
	}
	from := origin{append(k.sharedFirewalls(one), own.ID), rangesOf(one.subnets)}
	for _, peer := range slices.Concat([]peer{k.controlPlane()}, linux, k.endpointPeers(one.services())) {
		switch door := k.door(peer); {
		case k.admits(peer.firewalls, from, peer.wanted):
		case !k.settings.Elsewhere(config.SecurityGroups):
			add(rule{peer.wanted.from(""), door, "Nodes of pool " + one.Name})
		case !k.admits(peer.firewalls, from, peer.floor...) && !slices.ContainsFunc(p.Blockers, func(b plan.Blocker) bool { return strings.HasPrefix(b.Problem, door) }):
			handOver(p, fmt.Sprintf("%s keeps Windows nodes from %s, and is managed elsewhere. They will carry the cluster's security group.", door, peer.what),
				terraformRule(door, peer.wanted.from(k.Cluster.Firewall)))
		}
	}
	return rules
}

// sharedFirewalls lists those that a pool's instances carry beside its own.
func (k *Cluster) sharedFirewalls(one pool) []string {
	return distinct(append([]string{k.Cluster.Firewall}, one.EKS.SecurityGroups...), same)
}

func terraformRule(firewall string, o opening) string {
	ports := ""
	if o.Protocol != anyProtocol {
		ports = fmt.Sprintf("  from_port                    = %d\n  to_port                      = %d\n", o.From, o.To)
	}
	return fmt.Sprintf("resource \"aws_vpc_security_group_ingress_rule\" \"windows_%s\" {\n  security_group_id            = %q\n  referenced_security_group_id = %q\n  ip_protocol                  = %q\n%s}",
		strings.ReplaceAll(firewall, "-", "_"), firewall, o.Source, o.Protocol, ports)
}

func (k *Cluster) planFirewall(p *plan.Plan, one pool) {
	rules := k.rulesFor(p, one)
	closing := slices.DeleteFunc(slices.Clone(k.rules), func(r ownRule) bool {
		return r.Pool != one.Name || r.opening != remoteDesktop.from(r.Source) || slices.Contains(one.EKS.RDPFrom, r.Source)
	})
	k.noteUnusedRules(p, one)
	step := &plan.Step{ID: "security-group/" + one.Name, Description: "Let pool " + one.Name + " and the rest of the cluster reach each other"}
	step.Housekeeping = len(rules) == 0
	if needless := k.needlessRules(one); len(needless) > 0 {
		closing = append(closing, needless...)
		step.Reason = "The pool admits these Linux nodes through another security group, and a rule that names theirs keeps it from being deleted."
	}
	show := func(firewall string) *plan.Change {
		object := "Security group " + cmp.Or(firewall, one.own)
		if first(step.Changes, func(c plan.Change) bool { return c.Object == object }) == nil {
			step.Changes = append(step.Changes, plan.Change{Object: object})
		}
		return first(step.Changes, func(c plan.Change) bool { return c.Object == object })
	}
	for _, r := range rules {
		show(r.firewall).After += fmt.Sprintf("%s from %s (%s)\n", r.ports(), cmp.Or(r.Source, one.own), r.why)
	}
	for _, r := range closing {
		show("").Before += fmt.Sprintf("%s from %s\n", r.ports(), r.Source)
	}
	p.Satisfied(step.ID)
	if len(step.Changes) == 0 {
		return
	}
	then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run) error {
		if _, err := k.ensureFirewall(ctx, run, k.securityGroup(one.own, one.tags, rules)); err != nil {
			return err
		}
		return k.revoke(ctx, run, closing)
	})
}

// needlessRules lists dormer's rules for Linux nodes that every instance of the pool, present or to come, admits without them.
func (k *Cluster) needlessRules(one pool) []ownRule {
	own := k.ownFirewall(one.Name)
	if own == nil {
		return nil
	}
	carrying := func(id string) []instance {
		return k.instances(func(i instance) bool { return slices.Contains(i.Firewalls, id) })
	}
	others := [][]string{k.sharedFirewalls(one)}
	for _, i := range carrying(own.ID) {
		others = append(others, slices.DeleteFunc(slices.Clone(i.Firewalls), func(id string) bool { return id == own.ID }))
	}
	needsRule := func(i instance) bool {
		return slices.ContainsFunc(others, func(firewalls []string) bool { return !k.admitsAll(firewalls, i.Firewalls) })
	}
	return slices.DeleteFunc(slices.Clone(k.rules), func(r ownRule) bool {
		forLinux := r.firewall == own.ID && r.Protocol == anyProtocol && r.Source != k.Cluster.Firewall
		sources := carrying(r.Source)
		return !forLinux || len(sources) == 0 || slices.ContainsFunc(sources, needsRule)
	})
}

// noteUnusedRules leaves them in place, since a Linux group may only be scaled to zero.
func (k *Cluster) noteUnusedRules(p *plan.Plan, one pool) {
	for _, r := range k.rules {
		carried := slices.ContainsFunc(k.Instances, func(i instance) bool { return slices.Contains(i.Firewalls, r.Source) })
		if own := k.ownFirewall(one.Name); own != nil && r.firewall == own.ID && r.Protocol == anyProtocol && r.Source != k.Cluster.Firewall && !carried {
			p.Note(fmt.Sprintf("No node has the security group %s now, and a rule of pool %s keeps it from being deleted. If it is to go: %s --group-id %s --security-group-rule-ids %s",
				r.Source, one.Name, k.Cluster.cli("ec2 revoke-security-group-ingress"), own.ID, r.id))
		}
	}
}

func (k *Cluster) securityGroup(name string, own tags, rules []rule) securityGroup {
	return securityGroup{name: name, vpc: k.Cluster.VPC, description: "Made by dormer for " + k.Cluster.Name, tags: own, rules: rules}
}

// ensureFirewall creates a security group unless one has its tags, and adds its rules.
func (k *Cluster) ensureFirewall(ctx context.Context, run *plan.Run, wall securityGroup) (id string, err error) {
	if k.ownFirewall(wall.tags[poolTag]) == nil {
		if _, err := wall.create(ctx, run, k.api); err != nil && !awsapi.Exists(err) {
			return "", err
		}
	}
	id, err = k.firewallOf(ctx, run, wall.tags[poolTag])
	if err != nil {
		return "", err
	}
	return id, wall.authorize(ctx, run, k.api, id)
}

// firewallOf finds a pool's security group, which an earlier step may have made.
func (k *Cluster) firewallOf(ctx context.Context, run *plan.Run, pool string) (id string, err error) {
	err = run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		all, err := describeFirewalls(ctx, k.api, k.Cluster, filter("tag:"+clusterTag, k.Cluster.ARN))
		if own := (&facts{Firewalls: all}).ownFirewall(pool); own != nil {
			id = own.ID
			return wait.Done, nil
		}
		return wait.For("EC2 to list the security group that has dormer's tags"), err
	})
	return id, err
}

func (k *Cluster) revoke(ctx context.Context, run *plan.Run, rules []ownRule) error {
	for _, r := range rules {
		if err := discard(ctx, run, r.firewall, k.api.EC2.RevokeSecurityGroupIngress, &ec2.RevokeSecurityGroupIngressInput{GroupId: &r.firewall, SecurityGroupRuleIds: []string{r.id}}); err != nil {
			return err
		}
	}
	return nil
}

func (k *Cluster) removeFirewall(p *plan.Plan, pool string) {
	own := cmp.Or(k.ownFirewall(pool), &firewall{})
	rules := slices.DeleteFunc(slices.Clone(k.rules), func(r ownRule) bool { return r.Pool != pool || r.firewall == own.ID })
	if own.ID == "" && len(rules) == 0 {
		return
	}
	step := &plan.Step{ID: "delete/security-group/" + pool, Description: "Delete the security group of pool " + pool + ", and its rules in others"}
	for _, r := range rules {
		step.Changes = append(step.Changes, plan.Change{Object: "Security group " + r.firewall, Before: r.ports() + " from " + r.Source})
	}
	for _, other := range k.Firewalls {
		for _, o := range other.Ingress {
			ours := func(r ownRule) bool { return r.firewall == other.ID && r.opening == o }
			if o.Source == own.ID && other.ID != own.ID && !slices.ContainsFunc(rules, ours) {
				p.Block(fmt.Sprintf("%s has a rule for %s, which is pool %s's, and dormer did not add that rule.", other.ID, own.ID, pool), "Delete the rule first; AWS deletes no security group that a rule names.")
			}
		}
	}
	if own.ID != "" {
		step.Changes = append(step.Changes, plan.Change{Object: "Security group " + own.ID})
	}
	then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error {
		if err := cmp.Or(run.Ledger.Finish(ctx, groupStep+pool, scaleStep+pool, shrinkStep+pool), k.revoke(ctx, run, rules)); err != nil || own.ID == "" {
			return err
		}
		if own.tags[linuxTag] != "" {
			if err := k.deleteLeaked(ctx, run, own.ID); err != nil {
				return err
			}
		}
		return discard(ctx, run, own.ID, k.api.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: &own.ID})
	})
}
