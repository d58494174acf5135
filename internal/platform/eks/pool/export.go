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

// Exporter writes a cluster's pools as Terraform. For a new cluster, the inventory has references in place of IDs.
type Exporter struct {
	inv   *inventory.Inventory
	files map[string]*terraform.File
	Notes []string
	// ClusterName is the name, or a reference that makes a resource wait for the cluster.
	ClusterName string
	// Prerequisites are the resources that every group depends on.
	Prerequisites []*terraform.Block
	// entries holds the access entry of each role, which pools may share.
	entries map[string]*terraform.Block
	// adopted lists the changes that the module makes to an existing cluster.
	adopted []string
	// provider is the oldest version of the AWS provider that supports the module.
	provider string
}

const (
	// oldestProvider is the first version that supports a cluster's upgrade_policy.
	oldestProvider = "5.61"
	// providerFor2025 is known to accept the AMI types of Server 2025. A provider validates the type against the SDK that it was built with.
	providerFor2025 = "6.36"
)

// NewExporter returns an exporter with no files yet.
func NewExporter(inv *inventory.Inventory) *Exporter {
	x := &Exporter{inv: inv, files: map[string]*terraform.File{}, entries: map[string]*terraform.Block{}, ClusterName: inv.Cluster.Name}
	x.provider = oldestProvider
	// The endpoints of an earlier export count as missing, so that this export has them too.
	inv.Endpoints = slices.DeleteFunc(inv.Endpoints, func(e inventory.Endpoint) bool { return e.Exported })
	return x
}

// File returns the module's file with this base name, and creates it if necessary.
func (x *Exporter) File(name string) *terraform.File {
	if x.files[name] == nil {
		x.files[name] = &terraform.File{}
	}
	return x.files[name]
}

// Module adds the provider settings and returns the finished files.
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

// WriteClusterChanges writes the cluster role's policy and the add-on's values, unless another tool manages them or has set them.
// addOnStep is the ID of the step that sets the values without Terraform.
func (x *Exporter) WriteClusterChanges(addOnStep string) error {
	c := x.inv.Cluster
	desired := func(thing string, done bool) bool {
		before := slices.ContainsFunc(x.inv.SecurityGroups, func(sg inventory.SecurityGroup) bool {
			return sg.Tags[inventory.ExportTag] == c.ARN && slices.Contains(strings.Fields(sg.Tags[inventory.AdoptedTag]), thing)
		})
		if x.inv.Settings.Elsewhere(thing) || done && !before {
			return false
		}
		x.adopted = append(x.adopted, thing)
		return true
	}
	role := x.inv.Roles[inventory.LastPart(c.Role)]
	if desired(config.ClusterRole, role != nil && role.HasPolicy(inventory.ControllerPolicy)) {
		attachment := resource.AttachmentHCL(x.File("cluster"), "cluster", inventory.LastPart(c.Role), c.PolicyARN(inventory.ControllerPolicy))
		x.Prerequisites = append(x.Prerequisites, attachment.Comment("The control plane assigns the addresses of Windows pods."))
	}
	isOff := func(t inventory.CNISetting) bool { return !inventory.ValueIsOn(x.inv.AddOn.Values, t.AddOnValue) }
	if x.inv.AddOn == nil || !desired(config.AddOn, !slices.ContainsFunc(x.inv.CNISettings(), isOff)) {
		return nil
	}
	if x.inv.AddOn.PodIdentity {
		return fmt.Errorf("the add-on %s has a Pod Identity association, which an import would drop. "+
			"Run `dormer apply --until %s` first, or list %s under eks.managedElsewhere", inventory.VPCCNIAddOn, addOnStep, config.AddOn)
	}
	merged, err := inventory.ParseValues(x.inv.AddOn.Values)
	if err != nil {
		return err
	}
	for _, t := range x.inv.CNISettings() {
		merged[t.AddOnValue] = cluster.JSON("true")
	}
	addOn := resource.AddOn{Cluster: c.Name, Name: inventory.VPCCNIAddOn, Values: string(cluster.JSON(merged))}.HCL(x.File("cluster")).
		Comment("The add-on keeps its current values, and IP addresses for Windows pods are turned on.").
		Text("service_account_role_arn", x.inv.AddOn.Role).Text("resolve_conflicts_on_update", "PRESERVE").Bool("preserve", true).
		Map("tags", x.inv.AddOn.Tags)
	x.File("cluster").Block("import").Expression("to", addOn.Address()).Text("id", c.Name+":"+inventory.VPCCNIAddOn)
	x.Prerequisites = append(x.Prerequisites, addOn)
	x.Notes = append(x.Notes, fmt.Sprintf("cluster.tf imports the add-on %s with its current values, and EKS may restart aws-node. "+
		"If other code owns the add-on, list %s under eks.managedElsewhere and export again, which says what to set there. "+
		"To call the module from other code, move the import block to the root, with module.NAME before the address. Before a destroy, "+
		"run `terraform state rm %s`, or EKS stops managing the VPC CNI.", inventory.VPCCNIAddOn, config.AddOn, addOn.Address()))
	return nil
}

// WritePools writes the pools and the VPC endpoints that they need. It returns the Linux node groups.
func (x *Exporter) WritePools(p *plan.Plan, pools []Pool) (linux []*terraform.Block) {
	x.writeEndpoints(p, pools)
	for _, np := range pools {
		if role := x.inv.Roles[np.resourceName]; x.inv.OwnSecurityGroup(np.Name) != nil || role != nil && role.Own {
			p.Block(fmt.Sprintf("dormer has created pool %s itself, and Terraform would create it again.", np.Name),
				"Export it under another name, and then run `dormer remove --pool "+np.Name+"`.")
		}
		if refusePool(p, np) {
			continue
		}
		if np.EKS.Role != "" {
			refuseRole(p, np)
		}
		group := x.writePool(p, np)
		if np.IsLinux() {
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
