package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
)

var remoteDesktop = inventory.Traffic{Protocol: "tcp", Port: check.RemoteDesktopPort}

// rulesFor lists the security group rules that a pool lacks, and blocks the plan for those that another tool must add.
func rulesFor(p *plan.Plan, np Pool) []resource.IngressRule {
	own := cmp.Or(np.inv.OwnSecurityGroup(np.Name), &inventory.SecurityGroup{})
	var rules []resource.IngressRule
	add := func(r resource.IngressRule) {
		same := func(other resource.IngressRule) bool {
			return other.IngressRule == r.IngressRule && other.SecurityGroup == r.SecurityGroup
		}
		if !slices.ContainsFunc(rules, same) && (r.SecurityGroup != "" || !slices.Contains(own.Ingress, r.IngressRule)) {
			rules = append(rules, r)
		}
	}
	add(resource.IngressRule{
		IngressRule: inventory.AllTraffic.From(np.inv.Cluster.SecurityGroup), Description: "the control plane and other nodes",
	})
	from := inventory.Origin{SecurityGroups: append(np.sharedSecurityGroups(), own.ID), CIDRs: inventory.CIDRsOf(np.subnets)}
	linux := np.inv.LinuxPeers(func(inventory.Instance) bool { return true })
	for _, peer := range linux {
		// A security group cannot be deleted while a rule references it, so a rule is added only if it is needed.
		if !np.inv.AllowsAll(from.SecurityGroups, peer.SecurityGroups) {
			add(resource.IngressRule{IngressRule: inventory.AllTraffic.From(np.inv.RuleSource(peer, linux)), Description: "Linux nodes"})
		}
	}
	for _, source := range np.EKS.RDPFrom {
		add(resource.IngressRule{IngressRule: remoteDesktop.From(source), Description: "Remote Desktop"})
	}
	for _, peer := range slices.Concat([]inventory.Peer{np.inv.ControlPlane()}, linux, np.inv.EndpointPeers(np.services())) {
		target := np.inv.RuleTarget(peer)
		reported := slices.ContainsFunc(p.Blockers, func(b plan.Blocker) bool { return strings.HasPrefix(b.Problem, target) })
		switch {
		case np.inv.Allows(peer.SecurityGroups, from, peer.ToAllow):
		case !np.inv.Settings.Elsewhere(config.SecurityGroups):
			add(resource.IngressRule{IngressRule: peer.ToAllow.From(""), SecurityGroup: target, Description: "Nodes of pool " + np.Name})
		case !np.inv.Allows(peer.SecurityGroups, from, peer.Required...) && !reported:
			RequireTerraformChange(p, fmt.Sprintf("%s blocks traffic from Windows nodes to %s, and is managed elsewhere. "+
				"The nodes will have the cluster's security group.", target, peer.Description),
				terraformRule(target, peer.ToAllow.From(np.inv.Cluster.SecurityGroup)))
		}
	}
	return rules
}

// sharedSecurityGroups lists the security groups that a pool's instances have in addition to the pool's own.
func (p Pool) sharedSecurityGroups() []string {
	return lists.SortedSet(append([]string{p.inv.Cluster.SecurityGroup}, p.EKS.SecurityGroups...))
}

func terraformRule(securityGroup string, o inventory.IngressRule) string {
	ports := ""
	if o.Protocol != inventory.AnyProtocol {
		ports = fmt.Sprintf("  from_port                    = %d\n  to_port                      = %d\n", o.FromPort, o.ToPort)
	}
	return fmt.Sprintf("resource \"aws_vpc_security_group_ingress_rule\" \"windows_%s\" {\n"+
		"  security_group_id            = %q\n  referenced_security_group_id = %q\n  ip_protocol                  = %q\n%s}",
		strings.ReplaceAll(securityGroup, "-", "_"), securityGroup, o.Source, o.Protocol, ports)
}

func (pl SecurityGroupPlanner) planSecurityGroup(p *plan.Plan, np Pool) {
	rules := rulesFor(p, np)
	toRevoke := lists.Where(pl.inv.OwnRules, func(r inventory.OwnRule) bool {
		return r.Pool == np.Name && r.IngressRule == remoteDesktop.From(r.Source) && !slices.Contains(np.EKS.RDPFrom, r.Source)
	})
	noteUnusedRules(p, np)
	step := &plan.Step{ID: "security-group/" + np.Name, Description: "Let pool " + np.Name + " and the rest of the cluster reach each other"}
	step.Housekeeping = len(rules) == 0
	if redundant := lists.Where(np.linuxRules(), np.isRedundant); len(redundant) > 0 {
		toRevoke = append(toRevoke, redundant...)
		step.Reason = "Another security group already allows these Linux nodes. " +
			"A rule that references their security group would keep it from being deleted."
	}
	show := func(securityGroup string) *plan.Change {
		object := "Security group " + cmp.Or(securityGroup, np.resourceName)
		if shown := lists.Find(step.Changes, func(c *plan.Change) bool { return c.Object == object }); shown != nil {
			return shown
		}
		step.Changes = append(step.Changes, plan.Change{Object: object})
		return &step.Changes[len(step.Changes)-1]
	}
	for _, r := range rules {
		show(r.SecurityGroup).After += fmt.Sprintf("%s from %s (%s)\n", r.Ports(), cmp.Or(r.Source, np.resourceName), r.Description)
	}
	for _, r := range toRevoke {
		show("").Before += fmt.Sprintf("%s from %s\n", r.Ports(), r.Source)
	}
	p.Satisfied(step.ID)
	if len(step.Changes) == 0 {
		return
	}
	pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run resource.Run) error {
		if _, err := ensureSecurityGroup(ctx, run, pl.inv, NewSecurityGroup(pl.inv, np.resourceName, np.tags, rules)); err != nil {
			return err
		}
		return resource.RevokeRules(ctx, run, toRevoke)
	})
}

// linuxRules lists dormer's rules that allow the traffic of Linux nodes in the pool's own security group.
func (p Pool) linuxRules() []inventory.OwnRule {
	own := p.inv.OwnSecurityGroup(p.Name)
	return lists.Where(p.inv.OwnRules, func(r inventory.OwnRule) bool {
		return own != nil && r.SecurityGroup == own.ID && r.Protocol == inventory.AnyProtocol && r.Source != p.inv.Cluster.SecurityGroup
	})
}

func (p Pool) instancesWith(securityGroup string) []inventory.Instance {
	return p.inv.InstancesWhere(func(i inventory.Instance) bool { return slices.Contains(i.SecurityGroups, securityGroup) })
}

// isRedundant reports whether every current and future instance of the pool allows the traffic of a Linux rule without it.
func (p Pool) isRedundant(r inventory.OwnRule) bool {
	others := [][]string{p.sharedSecurityGroups()}
	for _, i := range p.instancesWith(r.SecurityGroup) {
		others = append(others, lists.Without(i.SecurityGroups, r.SecurityGroup))
	}
	needsRule := func(i inventory.Instance) bool {
		return slices.ContainsFunc(others, func(securityGroups []string) bool { return !p.inv.AllowsAll(securityGroups, i.SecurityGroups) })
	}
	sources := p.instancesWith(r.Source)
	return len(sources) > 0 && !slices.ContainsFunc(sources, needsRule)
}

// noteUnusedRules notes rules whose source no node has. They are not deleted, because a Linux node group may just be scaled to zero.
func noteUnusedRules(p *plan.Plan, np Pool) {
	for _, r := range np.linuxRules() {
		if len(np.instancesWith(r.Source)) == 0 {
			p.Notef("No node has the security group %s now, and a rule of pool %s keeps it from being deleted. "+
				"To delete the rule: %s --group-id %s --security-group-rule-ids %s",
				r.Source, np.Name, np.inv.Cluster.Command("ec2 revoke-security-group-ingress"), r.SecurityGroup, r.ID)
		}
	}
}

// NewSecurityGroup describes a security group of dormer's in the cluster's VPC.
func NewSecurityGroup(inv *inventory.Inventory, name string, own inventory.Tags, rules []resource.IngressRule) resource.SecurityGroup {
	return resource.SecurityGroup{
		Name: name, VPC: inv.Cluster.VPC, Description: "Made by dormer for " + inv.Cluster.Name, Tags: own, Rules: rules,
	}
}

// ensureSecurityGroup creates a security group unless one with its tags exists, and adds its rules.
func ensureSecurityGroup(
	ctx context.Context, run resource.Run, inv *inventory.Inventory, sg resource.SecurityGroup,
) (id string, err error) {
	if inv.OwnSecurityGroup(sg.Tags[inventory.PoolTag]) == nil {
		if _, err := sg.Create(ctx, run); err != nil && !awsapi.Exists(err) {
			return "", err
		}
	}
	id, err = resource.FindSecurityGroup(ctx, run, inv.Cluster, sg.Tags[inventory.PoolTag])
	if err != nil {
		return "", err
	}
	return id, sg.Authorize(ctx, run, id)
}

// RemoveSecurityGroup deletes a pool's security group, and the rules that dormer added for it to other security groups.
func (pl SecurityGroupPlanner) RemoveSecurityGroup(p *plan.Plan, pool string) {
	own := cmp.Or(pl.inv.OwnSecurityGroup(pool), &inventory.SecurityGroup{})
	rules := lists.Where(pl.inv.OwnRules, func(r inventory.OwnRule) bool { return r.Pool == pool && r.SecurityGroup != own.ID })
	if own.ID == "" && len(rules) == 0 {
		return
	}
	step := &plan.Step{
		ID: "delete/security-group/" + pool, Description: "Delete the security group of pool " + pool + ", and the rules that reference it",
	}
	for _, r := range rules {
		step.Changes = append(step.Changes, plan.Change{Object: "Security group " + r.SecurityGroup, Before: r.Ports() + " from " + r.Source})
	}
	for _, other := range pl.inv.SecurityGroups {
		for _, o := range other.Ingress {
			ours := func(r inventory.OwnRule) bool { return r.SecurityGroup == other.ID && r.IngressRule == o }
			if o.Source == own.ID && other.ID != own.ID && !slices.ContainsFunc(rules, ours) {
				p.Block(fmt.Sprintf("%s has a rule for %s, the security group of pool %s, and dormer did not add that rule.", other.ID, own.ID, pool),
					"Delete the rule first. AWS cannot delete a security group that a rule references.")
			}
		}
	}
	if own.ID != "" {
		step.AddDeletion("Security group " + own.ID)
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
		err := cmp.Or(run.Ledger.Finish(ctx, groupStep.ID(pool), scaleStep.ID(pool), shrinkStep.ID(pool)),
			resource.RevokeRules(ctx, run, rules))
		if err != nil || own.ID == "" {
			return err
		}
		if own.Tags[inventory.LinuxTag] != "" {
			if err := resource.DeleteLeakedInterfaces(ctx, run, pl.inv.Cluster, own.ID); err != nil {
				return err
			}
		}
		return resource.DeleteSecurityGroup(ctx, run, own.ID)
	})
}
