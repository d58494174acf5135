package pool

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
)

type silent struct{}

func (silent) Started(*plan.Step) {}

func (silent) Progress(_, _ string) {}

func (silent) Ended(*plan.Step, error) {}

// inStep runs an action as the one step of a plan.
func inStep(t *testing.T, api *awsapi.Client, do resource.Action) (notes string, err error) {
	p := plan.New()
	resource.NewBinder(api).Then(p, plan.Changes, &plan.Step{ID: "step"}, do)
	executor := plan.Executor{Observer: silent{}, Parallel: 1, Timeout: time.Minute, Confirm: func(context.Context, *plan.Plan) error {
		return nil
	}}
	results, err := executor.Execute(t.Context(), p, func(context.Context) (*plan.Plan, error) { return p, nil })
	for _, result := range results {
		notes += strings.Join(result.Notes, "\n")
	}
	return notes, err
}

// answering is a call to AWS that never fails.
func answering[Options, In, Out any](answer func(*In) *Out) func(context.Context, *In, ...func(*Options)) (*Out, error) {
	return func(_ context.Context, in *In, _ ...func(*Options)) (*Out, error) { return answer(in), nil }
}

// encodedCA is a certificate authority as EKS returns it.
func encodedCA(name string) string {
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(name)}))
}

func testCluster() *inventory.Inventory {
	prod := inventory.Cluster{Name: "prod", ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/prod", Version: "1.34", CA: encodedCA("present")}
	return &inventory.Inventory{Facts: inventory.Facts{Cluster: prod}, Snapshot: snapshot.CloudOnly(prod.ARN, prod.Version)}
}

func poolWith(k *inventory.Inventory, spec config.EKSPool) Pool {
	return List(k, &config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}})[0]
}

func TestOnlyWhatTheFileSuspendsNeedsThePermission(t *testing.T) {
	k := testCluster()
	api := &awsapi.Client{Scaling: &awsapi.Scaling{
		SuspendProcesses: func(context.Context, *autoscaling.SuspendProcessesInput,
			...func(*autoscaling.Options)) (*autoscaling.SuspendProcessesOutput, error) {
			return nil, &smithy.OperationError{
				ServiceID: "Auto Scaling", OperationName: "SuspendProcesses", Err: &smithy.GenericAPIError{Code: "AccessDenied"},
			}
		},
	}}
	suspending := func(processes ...string) (string, error) {
		return inStep(t, api, func(ctx context.Context, run resource.Run) error {
			return resource.LiveGroup{Group: inventory.Group{Name: "group"}, Cluster: k.Cluster}.Suspend(ctx,
				run, inventory.GroupOptions{}, inventory.GroupOptions{Suspended: processes})
		})
	}
	const denial = "AWS denies you autoscaling:SuspendProcesses"
	notes, err := suspending(resource.ZoneRebalancing)
	if err != nil || !strings.Contains(notes, denial) {
		t.Errorf("by default: %v, with the notes %q", err, notes)
	}
	_, err = suspending(resource.ZoneRebalancing, "HealthCheck")
	if err == nil || !strings.Contains(err.Error(), denial) {
		t.Errorf("with a process of the file's: %v", err)
	}
}

func TestMaxUnavailableNeverExceedsTheMaximum(t *testing.T) {
	maxSize, unavailable := int32(2), int32(1)
	k := testCluster()
	api := &awsapi.Client{EKS: &awsapi.EKS{
		DescribeNodegroup: answering[ekssdk.Options](func(*ekssdk.DescribeNodegroupInput) *ekssdk.DescribeNodegroupOutput {
			return &ekssdk.DescribeNodegroupOutput{
				Nodegroup: &ekstypes.Nodegroup{ScalingConfig: resource.ScalingConfig(inventory.Sizes{Min: 2, Desired: 2, Max: int(maxSize)})},
			}
		}),
		UpdateNodegroupConfig: answering[ekssdk.Options](func(in *ekssdk.UpdateNodegroupConfigInput) *ekssdk.UpdateNodegroupConfigOutput {
			if in.ScalingConfig != nil {
				maxSize = *in.ScalingConfig.MaxSize
			}
			if in.UpdateConfig != nil {
				unavailable = *in.UpdateConfig.MaxUnavailable
			}
			if unavailable > maxSize {
				t.Errorf("EKS refuses %d unavailable nodes of at most %d", unavailable, maxSize)
			}
			return &ekssdk.UpdateNodegroupConfigOutput{Update: &ekstypes.Update{}}
		}),
		DescribeUpdate: answering[ekssdk.Options](func(*ekssdk.DescribeUpdateInput) *ekssdk.DescribeUpdateOutput {
			return &ekssdk.DescribeUpdateOutput{Update: &ekstypes.Update{Status: ekstypes.UpdateStatusSuccessful}}
		}),
	}}
	// Each edit follows the one before.
	for _, edit := range []struct{ size, limit, want int }{{2, 3, 2}, {6, 4, 4}, {1, 0, 1}} {
		live := inventory.Group{
			Managed: true, Sizes: inventory.Sizes{Min: 2, Desired: 2, Max: int(maxSize)},
			Options: inventory.GroupOptions{MaxUnavailable: int(unavailable)},
		}
		desired := poolWith(k, config.EKSPool{Size: &edit.size, MaxUnavailable: edit.limit}).desiredOptions(live.Options)
		_, err := inStep(t, api, func(ctx context.Context, run resource.Run) error {
			return resource.LiveGroup{Group: live, Cluster: k.Cluster}.SetOptions(ctx, run, desired)
		})
		if err != nil || int(unavailable) != edit.want {
			t.Errorf("%+v: got %d and %v", edit, unavailable, err)
		}
	}
}

func TestALeftoverTemplateIsReusedOnlyIfItMatches(t *testing.T) {
	for name, left := range map[string]struct {
		hopLimit  int32
		authority string
		writes    []string
	}{
		"as planned":        {inventory.HopLimitHostOnly, "present", nil},
		"another hop limit": {inventory.HopLimitPods, "present", []string{"delete", "create"}},
		"an old authority":  {inventory.HopLimitHostOnly, "old", []string{"delete", "create"}},
	} {
		var writes []string
		k := testCluster()
		own := k.Cluster.OwnTags("win").ToEC2()
		api := &awsapi.Client{EC2: &awsapi.EC2{
			DescribeSecurityGroups: answering[ec2.Options](func(*ec2.DescribeSecurityGroupsInput) *ec2.DescribeSecurityGroupsOutput {
				return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: []ec2types.SecurityGroup{{GroupId: new("sg-1"), Tags: own}}}
			}),
			DescribeLaunchTemplates: answering[ec2.Options](func(*ec2.DescribeLaunchTemplatesInput) *ec2.DescribeLaunchTemplatesOutput {
				return &ec2.DescribeLaunchTemplatesOutput{LaunchTemplates: []ec2types.LaunchTemplate{{LaunchTemplateId: new("lt-1"), Tags: own}}}
			}),
			DescribeLaunchTemplateVersions: answering[ec2.Options](
				func(*ec2.DescribeLaunchTemplateVersionsInput) *ec2.DescribeLaunchTemplateVersionsOutput {
					text := inventory.UserData(inventory.Cluster{CA: encodedCA(left.authority)}, nil, []string{"--v=2"})
					data := &ec2types.ResponseLaunchTemplateData{
						UserData:        new(base64.StdEncoding.EncodeToString([]byte(text))),
						MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptions{HttpPutResponseHopLimit: &left.hopLimit},
					}
					return &ec2.DescribeLaunchTemplateVersionsOutput{LaunchTemplateVersions: []ec2types.LaunchTemplateVersion{{LaunchTemplateData: data}}}
				}),
			DeleteLaunchTemplate: answering[ec2.Options](func(*ec2.DeleteLaunchTemplateInput) *ec2.DeleteLaunchTemplateOutput {
				writes = append(writes, "delete")
				return nil
			}),
			CreateLaunchTemplate: answering[ec2.Options](func(*ec2.CreateLaunchTemplateInput) *ec2.CreateLaunchTemplateOutput {
				writes = append(writes, "create")
				return nil
			}),
		}}
		np := poolWith(k, config.EKSPool{Group: config.SelfManaged})
		r := rollout{Pool: np, group: np.newGroup(), isNew: true}
		k.Templates = []inventory.LaunchTemplate{{Ownership: r.group.Ownership, Name: r.group.Name}}
		var id string
		_, err := inStep(t, api, func(ctx context.Context, run resource.Run) (err error) {
			id, err = r.createTemplate(ctx, run)
			return err
		})
		if err != nil || id != "lt-1" || !slices.Equal(writes, left.writes) {
			t.Errorf("%s: got %q and %v after %q", name, id, err, writes)
		}
	}
}

func TestAPoolOfSizeZeroCannotScale(t *testing.T) {
	for name, test := range map[string]struct {
		spec        config.EKSPool
		allocatable bool
	}{
		"size 0":              {config.EKSPool{Size: new(0)}, false},
		"minSize 0":           {config.EKSPool{MinSize: new(0)}, false},
		"from 0 to 1":         {config.EKSPool{MinSize: new(0), MaxSize: new(1)}, true},
		"from 0 to a size":    {config.EKSPool{MinSize: new(0), Size: new(2)}, true},
		"a size, and no more": {config.EKSPool{Size: new(2)}, false},
	} {
		np := poolWith(testCluster(), test.spec)
		if np.canScale() != test.allocatable || np.keepsDesiredSize() != (test.allocatable && test.spec.Size == nil) {
			t.Errorf("%s: it has room: %t, and keeps its count: %t", name, np.canScale(), np.keepsDesiredSize())
		}
	}
}

func TestAGroupWhoseTemplateSomeoneEdited(t *testing.T) {
	k := testCluster()
	np := poolWith(k, config.EKSPool{DisablePodIMDS: new(true)})
	tags := np.newGroup()
	tags.LaunchTags = inventory.Tags{"backup": "daily"}
	if why := np.mismatch(tags); why != "" {
		t.Errorf("a tag replaces the group, %s", why)
	}
	// The first successor has the second name.
	for range 2 {
		running := np.newGroup()
		running.HopLimit = inventory.HopLimitPods
		k.AllGroups = []inventory.Group{running}
		if np.newGroup().Name == running.Name {
			t.Errorf("the successor of %s needs its name", running.Name)
		}
	}
}
