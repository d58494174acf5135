package pool

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/terraform"
)

// Exporter writes a cluster's pools. Where the cluster is new, its facts hold references.
type Exporter struct {
	inv   *inventory.Inventory
	files map[string]*terraform.File
	Notes []string
	// ClusterName is the name, or a reference that makes a resource wait for the cluster.
	ClusterName string
	// Prerequisites is what every group waits for.
	Prerequisites []*terraform.Block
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

func NewExporter(inv *inventory.Inventory) *Exporter {
	x := &Exporter{inv: inv, files: map[string]*terraform.File{}, entries: map[string]*terraform.Block{}, ClusterName: inv.Cluster.Name}
	x.provider = oldestProvider
	// What an earlier export made is wanted again.
	inv.Endpoints = slices.DeleteFunc(inv.Endpoints, func(e inventory.Endpoint) bool { return e.Exported })
	return x
}

func (x *Exporter) File(name string) *terraform.File {
	if x.files[name] == nil {
		x.files[name] = &terraform.File{}
	}
	return x.files[name]
}

func (x *Exporter) Module(isNew bool) *platform.Module {
	versions := x.File("providers")
	settings := versions.Block("terraform").Text("required_version", ">= 1.6")
	settings.Block("required_providers").Block("aws =").Text("source", "hashicorp/aws").Text("version", ">= "+x.provider)
	versions.Block(`provider "aws"`).Text("region", x.inv.Cluster.Region).Text("profile", x.inv.Settings.Profile)
	m := &platform.Module{Files: map[string]string{}, Notes: x.Notes, IsNew: isNew}
	for name, file := range x.files {
		m.Files[name+".tf"] = file.String()
	}
	return m
}

// WriteClusterChanges writes the two changes to the cluster itself, unless other code owns them or has made them.
func (x *Exporter) WriteClusterChanges(addOnStep string) error {
	c := x.inv.Cluster
	wanted := func(thing string, done bool) bool {
		before := slices.ContainsFunc(x.inv.SecurityGroups, func(sg inventory.SecurityGroup) bool {
			return sg.Tags[inventory.ExportTag] == c.ARN && slices.Contains(strings.Fields(sg.Tags[inventory.AdoptedTag]), thing)
		})
		if x.inv.Settings.Elsewhere(thing) || done && !before {
			return false
		}
		x.adopted = append(x.adopted, thing)
		return true
	}
	if role := x.inv.Roles[inventory.LastPart(c.Role)]; wanted(config.ClusterRole, role != nil && role.HasPolicy(inventory.ControllerPolicy)) {
		x.Prerequisites = append(x.Prerequisites, resource.AttachmentHCL(x.File("cluster"), "cluster", inventory.LastPart(c.Role), c.PolicyARN(inventory.ControllerPolicy)).Comment("The control plane assigns the addresses of Windows pods."))
	}
	if x.inv.AddOn == nil || !wanted(config.AddOn, !slices.ContainsFunc(x.inv.CNISettings(), func(t inventory.CNISetting) bool { return !inventory.ValueIsOn(x.inv.AddOn.Values, t.AddOnValue) })) {
		return nil
	}
	if x.inv.AddOn.PodIdentity {
		return fmt.Errorf("the add-on %s has a Pod Identity association, which an import would drop. Run `dormer apply --until %s` first, or list %s under eks.managedElsewhere", inventory.VPCCNIAddOn, addOnStep, config.AddOn)
	}
	merged, err := inventory.ParseValues(x.inv.AddOn.Values)
	if err != nil {
		return err
	}
	for _, t := range x.inv.CNISettings() {
		merged[t.AddOnValue] = cluster.JSON("true")
	}
	addOn := resource.AddOn{Cluster: c.Name, Name: inventory.VPCCNIAddOn, Values: string(cluster.JSON(merged))}.HCL(x.File("cluster")).Comment("With the values that it has, and addresses for Windows pods on.").
		Text("service_account_role_arn", x.inv.AddOn.Role).Text("resolve_conflicts_on_update", "PRESERVE").Bool("preserve", true).Map("tags", x.inv.AddOn.Tags)
	x.File("cluster").Block("import").Expression("to", addOn.Address()).Text("id", c.Name+":"+inventory.VPCCNIAddOn)
	x.Prerequisites = append(x.Prerequisites, addOn)
	x.Notes = append(x.Notes, fmt.Sprintf("cluster.tf imports the add-on %s with its present values, and EKS may restart aws-node. If other code owns the add-on, list %s under eks.managedElsewhere and export again, which says what to set there. "+
		"To call the module from other code, move the import block to the root, with module.NAME before the address. Before a destroy, run `terraform state rm %s`, or EKS stops managing the VPC CNI.", inventory.VPCCNIAddOn, config.AddOn, addOn.Address()))
	return nil
}

// WritePools returns the Linux groups.
func (x *Exporter) WritePools(p *plan.Plan, pools []Pool) (linux []*terraform.Block) {
	x.writeEndpoints(p, pools)
	for _, np := range pools {
		if role := x.inv.Roles[np.resourceName]; x.inv.OwnSecurityGroup(np.Name) != nil || role != nil && role.Own {
			p.Block(fmt.Sprintf("dormer has made pool %s itself, and Terraform would make it again.", np.Name), "Export it under another name, and then run `dormer remove --pool "+np.Name+"`.")
		}
		if refusePool(p, np) {
			continue
		}
		if np.EKS.Role != "" {
			refuseRole(p, np)
		}
		if group := x.writePool(p, np); np.IsLinux() {
			linux = append(linux, group)
		}
	}
	return linux
}

func (x *Exporter) writeEndpoints(p *plan.Plan, pools []Pool) {
	missing := missingEndpoints(x.inv, pools)
	if !mayCreateEndpoints(x.inv, p, missing) {
		return
	}
	own := x.inv.Cluster.OwnTags("", x.inv.Settings.Tags).ForTerraform()
	var sg *terraform.Block
	for _, g := range missing {
		e := g.endpoint(x.inv.Cluster, own)
		if e.IsInterface() && sg == nil {
			var rules []*terraform.Block
			sg, rules = endpointsSecurityGroup(x.inv, own).HCL(x.File("endpoints"), "vpc_endpoints")
			x.Prerequisites = append(x.Prerequisites, rules...)
		}
		if e.IsInterface() {
			e.SecurityGroups = []string{sg.Ref("id")}
		}
		x.Prerequisites = append(x.Prerequisites, e.HCL(x.File("endpoints"), g.service))
	}
}
