package eks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// exporter writes a cluster's pools. Where the cluster is new, its facts hold references.
type exporter struct {
	*Cluster
	files map[string]*terraform.File
	notes []string
	// clusterName is the name, or a reference that makes a resource wait for the cluster.
	clusterName string
	// ground is what every group waits for.
	ground []*terraform.Block
	// entries holds the access entry of each role, which pools may share.
	entries map[string]*terraform.Block
	// adopted lists the changes to an existing cluster that the module holds.
	adopted []string
	// provider is the oldest version of the AWS provider that takes the module.
	provider string
}

const (
	// oldestProvider is the first with a cluster's upgrade_policy.
	oldestProvider = "5.61"
	// providerFor2025 is known to take the AMI types of Server 2025. A provider checks the type against the SDK that it was built with.
	providerFor2025 = "6.36"
)

func newExporter(k *Cluster) *exporter {
	x := &exporter{Cluster: k, files: map[string]*terraform.File{}, entries: map[string]*terraform.Block{}, clusterName: k.Cluster.Name}
	x.provider = oldestProvider
	// What an earlier export made is wanted again.
	k.Endpoints = slices.DeleteFunc(k.Endpoints, func(e endpoint) bool { return e.exported })
	return x
}

func (x *exporter) file(name string) *terraform.File {
	if x.files[name] == nil {
		x.files[name] = &terraform.File{}
	}
	return x.files[name]
}

func (x *exporter) module(isNew bool) *platform.Module {
	versions := x.file("providers")
	settings := versions.Block("terraform").Text("required_version", ">= 1.6")
	settings.Block("required_providers").Block("aws =").Text("source", "hashicorp/aws").Text("version", ">= "+x.provider)
	versions.Block(`provider "aws"`).Text("region", x.Cluster.Cluster.Region).Text("profile", x.settings.Profile)
	m := &platform.Module{Files: map[string]string{}, Notes: x.notes, IsNew: isNew}
	for name, file := range x.files {
		m.Files[name+".tf"] = file.String()
	}
	return m
}

// Terraform describes the file's pools for this cluster, and blocks p for what stands in their way.
func (k *Cluster) Terraform(c *config.Config, p *plan.Plan) (*platform.Module, error) {
	if k.Cluster.tags[exportTag] != "" {
		return nil, fmt.Errorf("the cluster %s came from an export, and Terraform would destroy it for one that holds only its pools; put eks.new back", k.Cluster.Name)
	}
	pools := slices.DeleteFunc(k.pools(c), func(one pool) bool {
		keeper := k.keeperOf(one.Name)
		return keeper != "" && keeper != byTerraform
	})
	if len(pools) == 0 {
		return nil, errors.New("the file has no pool that is still to be made, so there is nothing to export")
	}
	x := newExporter(k)
	if err := x.adopt(); err != nil {
		return nil, err
	}
	x.writePools(p, pools)
	if k.Cluster.AuthMode == byConfigMap {
		x.notes = append(x.notes, "The cluster maps roles in aws-auth, which Terraform can only own whole, so the module leaves it alone. Until each pool's role has its item there, its nodes do not join, or have no DNS. `dormer apply` adds that one item afterwards.")
	}
	return x.module(false), nil
}

// adopt writes the two changes to the cluster itself, unless other code owns them or has made them.
func (x *exporter) adopt() error {
	c := x.Cluster.Cluster
	wanted := func(thing string, done bool) bool {
		before := slices.ContainsFunc(x.Firewalls, func(wall firewall) bool {
			return wall.tags[exportTag] == c.ARN && slices.Contains(strings.Fields(wall.tags[adoptedTag]), thing)
		})
		if x.settings.Elsewhere(thing) || done && !before {
			return false
		}
		x.adopted = append(x.adopted, thing)
		return true
	}
	if role := x.Roles[lastPart(c.Role)]; wanted(config.ClusterRole, role != nil && role.has(controllerPolicy)) {
		x.ground = append(x.ground, attachmentHCL(x.file("cluster"), "cluster", lastPart(c.Role), c.policy(controllerPolicy)).Comment("The control plane assigns the addresses of Windows pods."))
	}
	if x.AddOn == nil || !wanted(config.AddOn, !slices.ContainsFunc(x.toggles(), func(t toggle) bool { return !valueIsOn(x.AddOn.values, t.value) })) {
		return nil
	}
	if x.AddOn.podIdentity {
		return fmt.Errorf("the add-on %s has a Pod Identity association, which an import would drop. Run `dormer apply --until %s` first, or list %s under eks.managedElsewhere", addOnName, addOnStep, config.AddOn)
	}
	merged, err := parseValues(x.AddOn.values)
	if err != nil {
		return err
	}
	for _, t := range x.toggles() {
		merged[t.value] = cluster.JSON("true")
	}
	addOn := newAddOn{c.Name, addOnName, string(cluster.JSON(merged))}.hcl(x.file("cluster")).Comment("With the values that it has, and addresses for Windows pods on.").
		Text("service_account_role_arn", x.AddOn.role).Text("resolve_conflicts_on_update", "PRESERVE").Bool("preserve", true).Map("tags", x.AddOn.tags)
	x.file("cluster").Block("import").Expression("to", addOn.Address()).Text("id", c.Name+":"+addOnName)
	x.ground = append(x.ground, addOn)
	x.notes = append(x.notes, fmt.Sprintf("cluster.tf imports the add-on %s with its present values, and EKS may restart aws-node. If other code owns the add-on, list %s under eks.managedElsewhere and export again, which says what to set there. "+
		"To call the module from other code, move the import block to the root, with module.NAME before the address. Before a destroy, run `terraform state rm %s`, or EKS stops managing the VPC CNI.", addOnName, config.AddOn, addOn.Address()))
	return nil
}

// ReadExport gives nil unless the file asks for a cluster that is still to be made, or that Terraform made from an export.
func (a *Account) ReadExport(ctx context.Context, c *config.Config) (*Creation, error) {
	if c.EKS.New == nil {
		return nil, nil
	}
	switch live, err := a.describeAny(ctx); {
	case err == nil && live.tags[exportTag] != "":
		return a.readCreation(ctx, c, &live)
	case err == nil:
		return nil, fmt.Errorf("the cluster %s exists, and Terraform would make it again. To export only its pools, take eks.new out", live.Name)
	case !isMissingCluster(err):
		return nil, err
	}
	return a.readCreation(ctx, c, nil)
}

// Terraform describes the whole cluster. The plan holds its Kubernetes side, and what stands in its way.
func (n *Creation) Terraform() (*platform.Module, *plan.Plan) {
	k, p := n.foreseen, plan.New()
	c := &k.Cluster
	if n.found.role != nil && n.found.role.tags[exportTag] == c.ARN {
		n.found.role = nil
	}
	n.refuse(p)
	if len(n.found.vpcs) > 0 || n.found.role != nil {
		p.Block("dormer has begun to create this cluster itself.", "Finish with `dormer apply`, or "+n.startAnew())
	}
	p.Versions["kubernetes"] = n.spec.Version
	guard.Plan(n.basis(), p)

	x := newExporter(k)
	n.tags = n.tags.exported()
	if n.layout != nil {
		n.layout = newLayout(c.Name, n.spec, n.tags)
		x.ground = n.layout.hcl(x.file("vpc"))
		n.foreseeLayout()
	}
	f := x.file("cluster")
	role, attachments := n.clusterRole().hcl(f, "control_plane")
	c.Role = role.Ref("arn")
	if len(n.spec.APIFrom) > 0 {
		wall, _ := n.apiAccess().hcl(f, "api_access")
		n.apiFirewall.ID = wall.Ref("id")
	}
	if group := n.logGroup(); group != nil {
		attachments = append(attachments, group.hcl(f))
	}
	plane := n.controlPlane().hcl(f).After(attachments...)
	services := plane.Address() + ".kubernetes_network_config[0].service_ipv4_cidr"
	x.clusterName, c.Endpoint, c.CA, c.Firewall = plane.Ref("name"), plane.Ref("endpoint"), plane.Ref("certificate_authority[0].data"), plane.Ref("vpc_config[0].cluster_security_group_id")
	c.ServiceCIDR, c.dns = terraform.Refer(services), terraform.Refer("cidrhost("+services+", 10)")
	k.foreseeFirewall()
	for _, addOn := range n.networkAddOns(x.clusterName) {
		x.ground = append(x.ground, addOn.hcl(f))
	}
	linux := x.writePools(p, k.pools(n.config))
	newAddOn{cluster: x.clusterName, name: dnsAddOn}.hcl(f).Comment("It is not healthy until there is a Linux node.").After(linux...)
	return x.module(true), p
}

// writePools returns the Linux groups.
func (x *exporter) writePools(p *plan.Plan, pools []pool) (linux []*terraform.Block) {
	x.writeEndpoints(p, pools)
	for _, one := range pools {
		if role := x.Roles[one.own]; x.ownFirewall(one.Name) != nil || role != nil && role.Own {
			p.Block(fmt.Sprintf("dormer has made pool %s itself, and Terraform would make it again.", one.Name), "Export it under another name, and then run `dormer remove --pool "+one.Name+"`.")
		}
		if x.refusePool(p, one) {
			continue
		}
		if one.EKS.Role != "" {
			x.refuseRole(p, one)
		}
		if group := x.writePool(p, one); one.isLinux() {
			linux = append(linux, group)
		}
	}
	return linux
}

func (x *exporter) writeEndpoints(p *plan.Plan, pools []pool) {
	gaps := x.gaps(pools)
	if !x.mayCreateEndpoints(p, gaps) {
		return
	}
	own := x.Cluster.Cluster.ownTags("", x.settings.Tags).exported()
	var wall *terraform.Block
	for _, g := range gaps {
		e := g.endpoint(x.Cluster.Cluster, own)
		if e.isInterface() && wall == nil {
			var rules []*terraform.Block
			wall, rules = x.endpointsFirewall(own).hcl(x.file("endpoints"), "vpc_endpoints")
			x.ground = append(x.ground, rules...)
		}
		if e.isInterface() {
			e.firewalls = []string{wall.Ref("id")}
		}
		x.ground = append(x.ground, e.hcl(x.file("endpoints"), g.service))
	}
}

// writePool returns its group, which a manual pool lacks.
func (x *exporter) writePool(p *plan.Plan, one pool) *terraform.Block {
	f, name := x.file("pool-"+one.Name), one.Name
	c := x.exportCourse(one)
	x.notes = append(x.notes, slices.DeleteFunc(x.advice(c), func(note string) bool { return slices.Contains(x.notes, note) })...)

	marks := c.tags.with(tags{settingsTag: x.groupSettings(one)})
	if len(x.adopted) > 0 {
		marks[adoptedTag] = strings.Join(x.adopted, " ")
	}
	wall, needs := x.securityGroup(one.own, marks, x.rulesFor(p, c.pool)).hcl(f, name)
	needs = slices.Concat(x.ground, needs)
	roleName, roleARN := one.roleName(), x.roleARNOf(one.roleName())
	if one.EKS.Role == "" {
		role, attachments := x.nodeRole(c.pool).hcl(f, name)
		roleName, roleARN, needs = role.Ref("name"), role.Ref("arn"), append(needs, attachments...)
	}
	if theirs := x.Entries[one.roleName()]; !one.isLinux() && x.Cluster.Cluster.AuthMode != byConfigMap && (theirs == nil || theirs.exported) {
		if x.entries[one.roleName()] == nil {
			x.entries[one.roleName()] = accessEntry{x.clusterName, roleARN, c.tags}.hcl(f, name)
		}
		needs = append(needs, x.entries[one.roleName()])
	}
	if one.isManual() {
		c.group.Name = one.own
	}
	template := x.launchTemplate(c.asLaunched(), wall.Ref("id"))
	if !one.isManaged() {
		template.profile = instanceProfile{one.own, roleName, c.tags}.hcl(f, name).Ref("name")
	}
	if one.isManual() {
		template.userData = x.userData(one, "")
		template.hcl(f, name)
		x.notes = append(x.notes, fmt.Sprintf("Pool %s is manual: launch its instances from the launch template %s.", name, one.own))
		return nil
	}
	return x.writeGroup(f, c, template.hcl(f, name), roleARN, needs)
}

func (x *exporter) writeGroup(f *terraform.File, c course, template templateRef, role string, needs []*terraform.Block) (b *terraform.Block) {
	count, later := "desired_capacity", c.tags.lackingIn(c.asLaunched().tags)
	if c.isManaged() {
		group := x.managedGroup(c, template)
		group.cluster, group.role = x.clusterName, role
		if group.amiType != "" && c.Windows == windows.Server2025 {
			x.provider = providerFor2025
		}
		b, count = group.hcl(f, c.Name), "scaling_config[0].desired_size"
	} else {
		group := x.scalingGroup(c, template)
		group.passedOn = later
		b = group.hcl(f, c.Name)
		x.notes = append(x.notes, fmt.Sprintf("Terraform ends the instances of pool %s without draining them. Drain them before an apply that replaces %s.", c.Name, b.Address()))
	}
	lifecycle := b.Comment("Its name follows from what its nodes are made of, so a change makes a new group before the old one goes.").After(needs...).Block("lifecycle").Bool("create_before_destroy", true)
	if c.keepsCount() {
		lifecycle.Expression("ignore_changes", "["+count+"]")
	}
	writeTags := func(these tags, passedOn bool, comment string) {
		for _, key := range slices.Sorted(maps.Keys(these)) {
			// Two of the user's keys can differ only in characters that a resource's name lacks.
			name := strings.TrimPrefix(key, like) + when(passedOn, fmt.Sprintf("_%.6s", cluster.Digest([]byte(key))))
			f.Resource("aws_autoscaling_group_tag", c.Name, name).Comment(comment).
				Text("autoscaling_group_name", b.Ref("resources[0].autoscaling_groups[0].name")).
				Block("tag").Text("key", key).Expression("value", terraform.Quote(these[key])).Bool("propagate_at_launch", passedOn)
		}
	}
	if c.keepsCount() && c.isManaged() && !c.isLinux() {
		hints := x.autoscalerTags(c)
		maps.DeleteFunc(later, func(key, _ string) bool { return hints[key] != "" })
		writeTags(hints, false, "From this the autoscaler learns what a node would be like.")
	}
	if c.isManaged() {
		writeTags(later, true, "New instances get this tag from here, since a change to the launch template would replace the nodes.")
	}
	if c.image != "" && !c.EKS.OwnAMI() {
		x.notes = append(x.notes, fmt.Sprintf("Pool %s is held at %s, the newest image now. An export with a newer one replaces its %s.", c.Name, c.image, words.Count(c.group.Sizes.Wanted, "node")))
	}
	return b
}
