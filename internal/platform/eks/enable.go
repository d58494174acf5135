package eks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const (
	controllerPolicy = "AmazonEKSVPCResourceController"

	clusterRoleStep = "eks/cluster-role"
	addOnStep       = "eks/addon"
	keyStepPrefix   = "eks/configmap/"
	legacyStep      = "eks/legacy-controller"
)

// handOver blocks the plan until the tool that manages a thing has made the change, which it would otherwise undo.
func handOver(p *plan.Plan, problem, terraform string) {
	p.Blockers = append(p.Blockers, plan.Blocker{Problem: problem, Fix: "Make the change there, and run dormer again. In Terraform:\n\n" + terraform, Owned: true})
}

func (k *Cluster) planClusterRole(p *plan.Plan) {
	name, policy := lastPart(k.Cluster.Role), k.Cluster.policy(controllerPolicy)
	switch found := k.Roles[name]; {
	case found == nil:
		p.Block("The cluster's role "+k.Cluster.Role+" does not exist.", "Create it again under that name; EKS cannot work without it.")
	case found.has(controllerPolicy):
		p.Satisfied(clusterRoleStep)
	case k.settings.Elsewhere(config.ClusterRole):
		handOver(p, fmt.Sprintf("The cluster's role %s lacks %s, and is managed elsewhere.", name, controllerPolicy),
			fmt.Sprintf("resource \"aws_iam_role_policy_attachment\" \"windows_addresses\" {\n  role       = %q\n  policy_arn = %q\n}", name, policy))
	default:
		then(p, plan.Changes, &plan.Step{
			ID: clusterRoleStep, Description: "Let the cluster's role assign addresses to Windows pods", Changes: []plan.Change{{Object: "IAM role " + name, After: policy}},
		}, func(ctx context.Context, run *plan.Run) error {
			if err := run.Ledger.RecordExternal(ctx, plan.ExternalChange{Step: clusterRoleStep, Object: "the policies of IAM role " + name, After: policy}); err != nil {
				return err
			}
			return create(ctx, run, k.api.IAM.AttachRolePolicy, &iam.AttachRolePolicyInput{RoleName: &name, PolicyArn: &policy})
		})
	}
}

func (k *Cluster) restoreClusterRole(b steps.Input, p *plan.Plan) {
	entered, found := b.Ledger.ExternalChangeOf(clusterRoleStep)
	if !found {
		return
	}
	name := lastPart(k.Cluster.Role)
	if slices.ContainsFunc(k.seen.NodesOf(corev1.Linux), offersPodInterfaces) {
		then(p, plan.Changes, &plan.Step{
			ID: "restore/" + clusterRoleStep, Description: "Forget the change to the cluster's role",
			Reason: controllerPolicy + " stays on " + name + ", because Linux nodes now offer security groups for pods, which need it too.",
		}, func(ctx context.Context, run *plan.Run) error { return run.Ledger.Delete(ctx, clusterRoleStep) })
		return
	}
	then(p, plan.Deletes, &plan.Step{
		ID: "restore/" + clusterRoleStep, Description: "Take " + controllerPolicy + " off the cluster's role",
		Changes: []plan.Change{{Object: "IAM role " + name, Before: entered.After}},
	}, func(ctx context.Context, run *plan.Run) error {
		if err := discard(ctx, run, name, k.api.IAM.DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: &name, PolicyArn: &entered.After}); err != nil {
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

func (k *Cluster) isOn(t toggle) bool { return k.vpcCNI != nil && isOn(dataOf(k.vpcCNI, t.key)) }

func (k *Cluster) toggles() []toggle {
	if k.settings.PrefixDelegation {
		return []toggle{ipamSwitch, prefixSwitch}
	}
	return []toggle{ipamSwitch}
}

const whyAddresses = "Until then, EKS gives no Windows pod an address."

// planAddresses turns Windows addresses on wherever the ConfigMap is made from.
func (k *Cluster) planAddresses(b steps.Input, p *plan.Plan) {
	p.Satisfied(addOnStep)
	if owner := b.Owners.SharedBy(); owner != "" && k.settings.PrefixDelegation && !k.isOn(prefixSwitch) {
		p.Block("eks.prefixDelegation applies to all Windows nodes, and would make another file (owner "+owner+") replace its nodes.",
			"Turn it on in that file first, or leave it out of this one.")
	}
	if k.AddOn != nil {
		k.planAddOn(b, p)
		return
	}
	if k.vpcCNI == nil || k.vpcCNI.IsOwn() {
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: snapshot.VPCCNI.Namespace, Name: snapshot.VPCCNI.Name}, Data: map[string]string{}}
		for _, t := range k.toggles() {
			configMap.Data[t.key] = "true"
		}
		if k.isOn(prefixSwitch) && !b.Owners.IsOnlyOwner() {
			// Another file's nodes may have been launched for prefixes.
			configMap.Data[prefixSwitch.key] = "true"
		}
		b.Ensure(p, &plan.Step{ID: keyStepPrefix + ipamKey, Description: "Turn on addresses for Windows pods", Reason: whyAddresses}, cluster.Own(cluster.ConfigMaps, configMap))
		return
	}
	for _, t := range k.toggles() {
		id, edit := keyStepPrefix+t.key, keyEdit(k.vpcCNI, t)
		owner, owned := ownerOf(k.vpcCNI, edit.Path)
		setThere := fmt.Sprintf(`Set %s: "true" there, or the chart's value %s.`, t.key, t.value)
		p.Satisfied(id)
		switch {
		case k.isOn(t) && !b.Ledger.IsUnfinished(id):
		case k.isOn(t):
			p.Then(&plan.Step{ID: id, Description: "Finish setting " + t.key, Impact: plan.Impact{Effect: plan.Changes}, Action: steps.ReversiblePatch{Entry: id}})
		case owned:
			p.RequireOwnerChange(edit, fmt.Sprintf("%s is not true in %s, and %s owns that field.", t.key, snapshot.VPCCNI, owner), setThere)
		case k.settings.Elsewhere(config.AddOn):
			p.RequireOwnerChange(edit, fmt.Sprintf("%s is not true in %s, and the VPC CNI is managed elsewhere.", t.key, snapshot.VPCCNI), setThere)
		default:
			step := &plan.Step{
				ID: id, Description: "Set " + t.key + " for the VPC CNI, which is no add-on here", Impact: plan.Impact{Effect: plan.Adds},
				Reason: "Applying the VPC CNI's manifest again would turn it off, so set it there too.",
			}
			steps.ReversiblePatch{Entry: id, Edit: &edit}.Attach(step, k.vpcCNI)
			p.Then(step)
			p.Patches = append(p.Patches, plan.Patch{Edit: edit, Instructions: whyAddresses})
		}
	}
}

// ownerOf passes over kubectl: a manifest that someone once applied has no controller to change it through.
func ownerOf(configMap *cluster.Object, path []string) (cluster.Owner, bool) {
	owner, owned := configMap.FieldOwner(path)
	return owner, owned && owner != cluster.Owner{Tool: cluster.ServerSide, Name: "kubectl"}
}

func keyEdit(configMap *cluster.Object, t toggle) cluster.Edit {
	return cluster.NewEdit(configMap, []string{"data", t.key}, cluster.JSON("true"))
}

// restoreKeys reverses dormer's edits of the ConfigMap, which restarts nothing.
func (k *Cluster) restoreKeys(b steps.Input, p *plan.Plan) {
	for _, entry := range slices.Backward(b.Ledger.Entries) {
		if key, ours := strings.CutPrefix(entry.Step, keyStepPrefix); ours {
			step := &plan.Step{ID: "restore/" + entry.Step, Description: "Put " + key + " back as it was", Impact: plan.Impact{Effect: plan.Deletes}}
			steps.ReversiblePatch{Entry: entry.Step, Edit: &entry.Edit, Reverse: true}.Attach(step, k.vpcCNI)
			p.Then(step)
		}
	}
}

// legacyObjects are those that eksctl installed, by their exact names. The controller comes last,
// so that a run that is cut off finds the rest again.
var legacyObjects = []cluster.Ref{
	cluster.MutatingWebhooks.Named("", "vpc-admission-webhook-cfg"),
	cluster.Services.Named(metav1.NamespaceSystem, "vpc-admission-webhook"),
	cluster.Secrets.Named(metav1.NamespaceSystem, "vpc-admission-webhook-certs"),
	cluster.Deployments.Named(metav1.NamespaceSystem, "vpc-admission-webhook"),
	cluster.ClusterRoleBindings.Named("", legacyDeployment.Name),
	cluster.ClusterRoles.Named("", legacyDeployment.Name),
	cluster.ServiceAccounts.Named(metav1.NamespaceSystem, legacyDeployment.Name),
	legacyDeployment,
}

func (k *Cluster) planLegacy(p *plan.Plan) {
	found := first(k.seen.Deployments, func(d appsv1.Deployment) bool {
		return cluster.Deployments.Named(d.Namespace, d.Name) == legacyDeployment
	})
	p.Satisfied(legacyStep)
	if found == nil {
		return
	}
	const why = "While it exists, EKS hands out no address to Windows pods."
	if owner, managed := cluster.Wrap(cluster.Deployments, found).Owner(); managed {
		p.Block(fmt.Sprintf("%s is the old address controller, and %s would bring it back. %s", legacyDeployment, owner, why), "Take it and vpc-admission-webhook out there.")
		return
	}
	step := &plan.Step{ID: legacyStep, Description: "Delete the old in-cluster address controller", Reason: why + " `dormer remove` does not bring it back."}
	for _, ref := range legacyObjects {
		step.Changes, step.Access = append(step.Changes, plan.Change{Object: ref.String()}), append(step.Access, ref.Access("get", "delete")...)
	}
	then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error {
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
