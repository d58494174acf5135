package eks

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// ipamPlanner plans the changes that make EKS assign IP addresses to Windows pods, and their reversal.
type ipamPlanner struct {
	inv *inventory.Inventory
	aws resource.Binder
}

const (
	clusterRoleStep               = "eks/cluster-role"
	addOnStep                     = "eks/addon"
	keyStep         plan.StepKind = "eks/configmap"
	legacyStep                    = "eks/legacy-controller"
)

func (pl ipamPlanner) planClusterRole(p *plan.Plan) {
	name := inventory.LastPart(pl.inv.Cluster.Role)
	policy := pl.inv.Cluster.PolicyARN(inventory.ControllerPolicy)
	switch found := pl.inv.Roles[name]; {
	case found == nil:
		p.Block("The cluster's role "+pl.inv.Cluster.Role+" does not exist.", "Create it again under that name; EKS cannot work without it.")
	case found.HasPolicy(inventory.ControllerPolicy):
		p.Satisfied(clusterRoleStep)
	case pl.inv.Settings.Elsewhere(config.ClusterRole):
		pool.RequireTerraformChange(p, fmt.Sprintf("The cluster's role %s lacks %s, and is managed elsewhere.", name, inventory.ControllerPolicy),
			fmt.Sprintf("resource \"aws_iam_role_policy_attachment\" \"windows_addresses\" {\n  role       = %q\n  policy_arn = %q\n}",
				name, policy))
	default:
		pl.aws.Then(p, plan.Changes, &plan.Step{
			ID: clusterRoleStep, Description: "Let the cluster's role assign IP addresses to Windows pods",
			Changes: []plan.Change{{Object: "IAM role " + name, After: policy}},
		}, func(ctx context.Context, run resource.Run) error {
			change := plan.ExternalChange{Step: clusterRoleStep, Object: "the policies of IAM role " + name, After: policy}
			if err := run.Ledger.RecordExternal(ctx, change); err != nil {
				return err
			}
			return resource.AttachPolicy(ctx, run, name, policy)
		})
	}
}

func (pl ipamPlanner) restoreClusterRole(in steps.Input, p *plan.Plan) {
	recorded, found := in.Ledger.ExternalChangeOf(clusterRoleStep)
	if !found {
		return
	}
	name := inventory.LastPart(pl.inv.Cluster.Role)
	if slices.ContainsFunc(pl.inv.Snapshot.NodesOf(corev1.Linux), offersPodInterfaces) {
		pl.aws.Then(p, plan.Changes, &plan.Step{
			ID: steps.RestoreStep.ID(clusterRoleStep), Description: "Forget the change to the cluster's role",
			Reason: inventory.ControllerPolicy + " stays on " + name +
				", because Linux nodes now offer security groups for pods, which need it too.",
		}, func(ctx context.Context, run resource.Run) error {
			return run.Ledger.Delete(ctx, clusterRoleStep)
		})
		return
	}
	pl.aws.Then(p, plan.Deletes, &plan.Step{
		ID: steps.RestoreStep.ID(clusterRoleStep), Description: "Detach " + inventory.ControllerPolicy + " from the cluster's role",
		Changes: []plan.Change{{Object: "IAM role " + name, Before: recorded.After}},
	}, func(ctx context.Context, run resource.Run) error {
		if err := resource.DetachPolicy(ctx, run, name, recorded.After); err != nil {
			return err
		}
		return run.Ledger.Delete(ctx, clusterRoleStep)
	})
}

// offersPodInterfaces reports whether security groups for pods are on for the node.
func offersPodInterfaces(node *corev1.Node) bool {
	offered := node.Status.Allocatable["vpc.amazonaws.com/pod-eni"]
	return !offered.IsZero()
}

const whyAddresses = "Until then, EKS assigns no IP address to Windows pods."

// planAddresses turns on Windows IPAM in the source of the ConfigMap: the add-on, another tool, or the ConfigMap itself.
func (pl ipamPlanner) planAddresses(in steps.Input, p *plan.Plan) {
	p.Satisfied(addOnStep)
	if owner := in.Owners.SharedBy(); owner != "" && pl.inv.Settings.PrefixDelegation && !pl.inv.IsOn(inventory.PrefixDelegation) {
		p.Block("eks.prefixDelegation applies to all Windows nodes, and would replace the nodes of another file (owner "+owner+").",
			"Turn it on in that file first, or leave it out of this one.")
	}
	if pl.inv.AddOn != nil {
		pl.planAddOn(in, p)
		return
	}
	if pl.inv.VPCCNI == nil || pl.inv.VPCCNI.IsOwn() {
		configMap := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: snapshot.VPCCNI.Namespace, Name: snapshot.VPCCNI.Name}, Data: map[string]string{},
		}
		for _, t := range pl.inv.CNISettings() {
			configMap.Data[t.ConfigMapKey] = "true"
		}
		if pl.inv.IsOn(inventory.PrefixDelegation) && !in.Owners.IsOnlyOwner() {
			// The nodes of another configuration may depend on prefix delegation.
			configMap.Data[inventory.PrefixDelegation.ConfigMapKey] = "true"
		}
		in.Ensure(p, &plan.Step{ID: keyStep.ID(inventory.IPAMKey), Description: "Turn on IP addresses for Windows pods", Reason: whyAddresses},
			cluster.Own(cluster.ConfigMaps, configMap))
		return
	}
	for _, t := range pl.inv.CNISettings() {
		id := keyStep.ID(t.ConfigMapKey)
		edit := keyEdit(pl.inv.VPCCNI, t)
		owner, owned := inventory.OwnerOf(pl.inv.VPCCNI, edit.Path)
		isOff := fmt.Sprintf("%s is not true in %s", t.ConfigMapKey, snapshot.VPCCNI)
		setThere := fmt.Sprintf(`Set %s: "true" there, or the chart's value %s.`, t.ConfigMapKey, t.AddOnValue)
		p.Satisfied(id)
		switch {
		case pl.inv.IsOn(t) && !in.Ledger.IsUnfinished(id):
		case pl.inv.IsOn(t):
			p.Then(&plan.Step{
				ID: id, Description: "Finish setting " + t.ConfigMapKey,
				Impact: plan.Impact{Effect: plan.Changes}, Action: steps.ReversiblePatch{Entry: id},
			})
		case owned:
			p.RequireOwnerChange(edit, fmt.Sprintf("%s, and %s owns that field.", isOff, owner), setThere)
		case pl.inv.Settings.Elsewhere(config.AddOn):
			p.RequireOwnerChange(edit, isOff+", and the VPC CNI is managed elsewhere.", setThere)
		default:
			step := &plan.Step{
				ID: id, Description: "Set " + t.ConfigMapKey + " for the VPC CNI, which is not an EKS add-on here",
				Impact: plan.Impact{Effect: plan.Adds},
				Reason: "Applying the VPC CNI's manifest again would turn it off, so set it there too.",
			}
			steps.ReversiblePatch{Entry: id, Edit: &edit}.Attach(step, pl.inv.VPCCNI)
			p.Then(step)
			p.Patches = append(p.Patches, plan.Patch{Edit: edit, Instructions: whyAddresses})
		}
	}
}

func keyEdit(configMap *cluster.Object, t inventory.CNISetting) cluster.Edit {
	return cluster.NewEdit(configMap, []string{"data", t.ConfigMapKey}, cluster.JSON("true"))
}

// restoreKeys reverses dormer's edits of the ConfigMap, which restarts nothing.
func (pl ipamPlanner) restoreKeys(in steps.Input, p *plan.Plan) {
	for _, entry := range slices.Backward(in.Ledger.Entries) {
		for _, key := range []string{inventory.IPAMKey, inventory.PrefixKey} {
			if entry.Step != keyStep.ID(key) {
				continue
			}
			step := &plan.Step{
				ID: steps.RestoreStep.ID(entry.Step), Description: "Restore the previous value of " + key, Impact: plan.Impact{Effect: plan.Deletes},
			}
			steps.ReversiblePatch{Entry: entry.Step, Edit: &entry.Edit, Reverse: true}.Attach(step, pl.inv.VPCCNI)
			p.Then(step)
		}
	}
}

// legacyObjects are the objects that eksctl installed.
// The controller is last, so that the run after an interruption still finds it and deletes the rest.
var legacyObjects = []cluster.Ref{
	cluster.MutatingWebhooks.Named("", "vpc-admission-webhook-cfg"),
	cluster.Services.Named(metav1.NamespaceSystem, "vpc-admission-webhook"),
	cluster.Secrets.Named(metav1.NamespaceSystem, "vpc-admission-webhook-certs"),
	cluster.Deployments.Named(metav1.NamespaceSystem, "vpc-admission-webhook"),
	cluster.ClusterRoleBindings.Named("", inventory.LegacyDeployment.Name),
	cluster.ClusterRoles.Named("", inventory.LegacyDeployment.Name),
	cluster.ServiceAccounts.Named(metav1.NamespaceSystem, inventory.LegacyDeployment.Name),
	inventory.LegacyDeployment,
}

func (pl ipamPlanner) planLegacy(p *plan.Plan) {
	found := lists.Find(pl.inv.Snapshot.Deployments, func(d *appsv1.Deployment) bool {
		return cluster.Deployments.Named(d.Namespace, d.Name) == inventory.LegacyDeployment
	})
	p.Satisfied(legacyStep)
	if found == nil {
		return
	}
	const why = "While it exists, EKS assigns no IP address to Windows pods."
	if owner, managed := cluster.Wrap(cluster.Deployments, found).Owner(); managed {
		p.Block(fmt.Sprintf("%s is the old VPC resource controller, and %s would create it again. %s", inventory.LegacyDeployment, owner, why),
			"Remove it and vpc-admission-webhook with that tool.")
		return
	}
	step := &plan.Step{
		ID: legacyStep, Description: "Delete the old in-cluster VPC resource controller", Reason: why + " `dormer remove` does not restore it.",
	}
	for _, ref := range legacyObjects {
		step.AddDeletion(ref.String())
		step.Access = append(step.Access, ref.Access("get", "delete")...)
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
		for _, ref := range legacyObjects {
			live, err := run.Client.Get(ctx, ref)
			if live != nil {
				err = run.Client.Delete(ctx, ref, live.Meta.UID)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
