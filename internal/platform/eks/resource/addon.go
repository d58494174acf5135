package resource

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	yamlnode "go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/jsonedit"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
)

// AddOn is an EKS add-on to install, at EKS's default version for the cluster.
type AddOn struct {
	Cluster, Name string
	// Values is JSON, or empty.
	Values string
}

// Create installs the add-on unless it exists.
func (a AddOn) Create(ctx context.Context, run Run) error {
	if live, err := inventory.DescribeAddOn(ctx, run.AWS, a.Cluster, a.Name); live != nil || err != nil {
		return err
	}
	input := &ekssdk.CreateAddonInput{ClusterName: &a.Cluster, AddonName: &a.Name, ConfigurationValues: optional(a.Values)}
	return ensureCreated(ctx, run, run.AWS.EKS.CreateAddon, input)
}

// Await waits until the add-on is active.
func (a AddOn) Await(ctx context.Context, run Run) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		live, err := inventory.DescribeAddOn(ctx, run.AWS, a.Cluster, a.Name)
		switch {
		case err != nil || live == nil:
			return wait.For("EKS to list the add-on " + a.Name), err
		case strings.HasSuffix(live.Status, "_FAILED"):
			return wait.Done, fmt.Errorf("the add-on %s is %s. Delete it, and apply again: "+
				"aws eks delete-addon --region %s --cluster-name %s --addon-name %[1]s", a.Name, live.Status, run.AWS.Region, a.Cluster)
		case live.Status != "ACTIVE":
			return wait.For("the add-on " + a.Name + ", which is " + live.Status), nil
		}
		return wait.Done, nil
	})
}

// HCL writes the add-on as Terraform.
func (a AddOn) HCL(f *terraform.File) *terraform.Block {
	b := f.Resource("aws_eks_addon", strings.ReplaceAll(a.Name, "-", "_")).Text("cluster_name", a.Cluster).Text("addon_name", a.Name)
	if a.Values != "" {
		b.JSON("configuration_values", a.Values)
	}
	return b
}

// UpdateAddOn merges changes into the VPC CNI add-on's current values, because an update replaces all of them.
func UpdateAddOn(ctx context.Context, run Run, c inventory.Cluster, changes inventory.AddOnValues) error {
	var live *inventory.AddOn
	err := run.Wait.Until(ctx, func(ctx context.Context) (state wait.State, err error) {
		live, err = inventory.DescribeAddOn(ctx, run.AWS, c.Name, inventory.VPCCNIAddOn)
		if live != nil && strings.HasSuffix(live.Status, "ING") {
			state = wait.For("the add-on, which is " + live.Status)
		}
		return state, err
	})
	if err != nil || len(changes) == 0 {
		return err
	}
	if live == nil {
		return fmt.Errorf("the add-on %s no longer exists; run the command again to make a new plan", inventory.VPCCNIAddOn)
	}
	merged, err := setValues(live.Values, changes)
	if err != nil {
		return err
	}
	input := &ekssdk.UpdateAddonInput{
		ClusterName: &c.Name, AddonName: new(inventory.VPCCNIAddOn), AddonVersion: &live.Version,
		ConfigurationValues: &merged, ResolveConflicts: ekstypes.ResolveConflictsPreserve,
	}
	if live.Role != "" {
		// Without this, aws-node would fall back to the node's role.
		input.ServiceAccountRoleArn = &live.Role
	}
	started, err := retryWhileBusy(ctx, run, "the add-on", run.AWS.EKS.UpdateAddon, input)
	if err != nil {
		return err
	}
	update := &ekssdk.DescribeUpdateInput{AddonName: new(inventory.VPCCNIAddOn), UpdateId: started.Update.Id}
	return awaitUpdate(ctx, run, c, "the add-on", update)
}

// setValues sets top-level values, and deletes those that are nil. It keeps the rest of the text of JSON, and the comments of YAML.
func setValues(text string, changes inventory.AddOnValues) (string, error) {
	parsed, err := inventory.ParseValues(text)
	if err != nil {
		return "", err
	}
	if len(parsed) == 0 {
		text = "{}"
	}
	names := slices.Sorted(maps.Keys(changes))
	var document yamlnode.Node
	if json.Valid([]byte(text)) || yamlnode.Unmarshal([]byte(text), &document) != nil {
		for _, name := range names {
			text, err = setMember(text, name, changes[name])
			if err != nil {
				return "", err
			}
		}
		return text, nil
	}
	for _, name := range names {
		setKey(document.Content[0], name, changes[name])
	}
	var out strings.Builder
	encoder := yamlnode.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(&document)
	return out.String(), err
}

// setMember sets a top-level member of a JSON object, or deletes it if the value is nil.
func setMember(text, name string, value json.RawMessage) (string, error) {
	switch {
	case value == nil:
		return sjson.Delete(text, name)
	case gjson.Get(text, name).Exists():
		return sjson.SetRaw(text, name, string(value))
	}
	return jsonedit.Append(text, gjson.Parse(text), fmt.Sprintf("%q:%s", name, value)), nil
}

func setKey(mapping *yamlnode.Node, name string, value json.RawMessage) {
	var pair yamlnode.Node
	var added []*yamlnode.Node
	if value != nil && yamlnode.Unmarshal([]byte(name+": "+string(value)), &pair) == nil {
		added = pair.Content[0].Content
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			mapping.Content = slices.Replace(mapping.Content, i, i+2, added...)
			return
		}
	}
	mapping.Content = append(mapping.Content, added...)
}
