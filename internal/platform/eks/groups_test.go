package eks

import (
	"context"
	"encoding/base64"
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
	"dormer.dev/dormer/internal/snapshot"
)

type silent struct{}

func (silent) Started(*plan.Step)      {}
func (silent) Progress(_, _ string)    {}
func (silent) Ended(*plan.Step, error) {}

// inStep runs an action as the one step of a plan.
func inStep(t *testing.T, do plan.ActionFunc) (notes string, err error) {
	p := plan.New()
	then(p, plan.Changes, &plan.Step{ID: "step"}, do)
	executor := plan.Executor{Observer: silent{}, Parallel: 1, Timeout: time.Minute, Confirm: func(context.Context, *plan.Plan) error { return nil }}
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

func clusterWith(api *awsapi.Client) *Cluster {
	prod := clusterFacts{Name: "prod", ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/prod", Version: "1.34", CA: bundleOf("present")}
	return &Cluster{reader: newReader(api, prod, snapshot.CloudOnly(prod.ARN, prod.Version))}
}

func (k *Cluster) poolWith(spec config.EKSPool) pool {
	return k.pools(&config.Config{Pools: []config.Pool{{Name: "win", Windows: 2022, EKS: spec}}})[0]
}

func TestOnlyWhatTheFileSuspendsNeedsThePermission(t *testing.T) {
	k := clusterWith(&awsapi.Client{Scaling: &awsapi.Scaling{
		SuspendProcesses: func(context.Context, *autoscaling.SuspendProcessesInput, ...func(*autoscaling.Options)) (*autoscaling.SuspendProcessesOutput, error) {
			return nil, &smithy.OperationError{ServiceID: "Auto Scaling", OperationName: "SuspendProcesses", Err: &smithy.GenericAPIError{Code: "AccessDenied"}}
		},
	}})
	suspending := func(processes ...string) (string, error) {
		return inStep(t, func(ctx context.Context, run *plan.Run) error {
			return k.suspend(ctx, run, "group", tuning{}, tuning{suspended: processes})
		})
	}
	const denial = "AWS denies you autoscaling:SuspendProcesses"
	notes, err := suspending(zoneRebalancing)
	if err != nil || !strings.Contains(notes, denial) {
		t.Errorf("by default: %v, with the notes %q", err, notes)
	}
	_, err = suspending(zoneRebalancing, "HealthCheck")
	if err == nil || !strings.Contains(err.Error(), denial) {
		t.Errorf("with a process of the file's: %v", err)
	}
}

func TestMaxUnavailableNeverExceedsTheMaximum(t *testing.T) {
	most, unavailable := int32(2), int32(1)
	k := clusterWith(&awsapi.Client{EKS: &awsapi.EKS{
		DescribeNodegroup: answering[ekssdk.Options](func(*ekssdk.DescribeNodegroupInput) *ekssdk.DescribeNodegroupOutput {
			return &ekssdk.DescribeNodegroupOutput{Nodegroup: &ekstypes.Nodegroup{ScalingConfig: sizes{2, 2, int(most)}.forEKS()}}
		}),
		UpdateNodegroupConfig: answering[ekssdk.Options](func(in *ekssdk.UpdateNodegroupConfigInput) *ekssdk.UpdateNodegroupConfigOutput {
			if in.ScalingConfig != nil {
				most = *in.ScalingConfig.MaxSize
			}
			if in.UpdateConfig != nil {
				unavailable = *in.UpdateConfig.MaxUnavailable
			}
			if unavailable > most {
				t.Errorf("EKS refuses %d unavailable nodes of at most %d", unavailable, most)
			}
			return &ekssdk.UpdateNodegroupConfigOutput{Update: &ekstypes.Update{}}
		}),
		DescribeUpdate: answering[ekssdk.Options](func(*ekssdk.DescribeUpdateInput) *ekssdk.DescribeUpdateOutput {
			return &ekssdk.DescribeUpdateOutput{Update: &ekstypes.Update{Status: ekstypes.UpdateStatusSuccessful}}
		}),
	}})
	// Each edit follows the one before.
	for _, edit := range []struct{ size, limit, want int }{{2, 3, 2}, {6, 4, 4}, {1, 0, 1}} {
		live := group{Managed: true, Sizes: sizes{2, 2, int(most)}, tuning: tuning{unavailable: int(unavailable)}}
		wanted := k.poolWith(config.EKSPool{Size: &edit.size, MaxUnavailable: edit.limit}).tuned(live.tuning)
		_, err := inStep(t, func(ctx context.Context, run *plan.Run) error { return k.tune(ctx, run, live, wanted) })
		if err != nil || int(unavailable) != edit.want {
			t.Errorf("%+v: got %d and %v", edit, unavailable, err)
		}
	}
}

func TestATemplateThatARunLeftIsReusedOnlyIfItFits(t *testing.T) {
	for name, left := range map[string]struct {
		hops      int32
		authority string
		writes    []string
	}{
		"as planned":        {hostOnly, "present", nil},
		"another hop limit": {reachesPods, "present", []string{"delete", "create"}},
		"an old authority":  {hostOnly, "old", []string{"delete", "create"}},
	} {
		var writes []string
		k := clusterWith(nil)
		own := k.Cluster.ownTags("win").forEC2()
		k.api = &awsapi.Client{EC2: &awsapi.EC2{
			DescribeSecurityGroups: answering[ec2.Options](func(*ec2.DescribeSecurityGroupsInput) *ec2.DescribeSecurityGroupsOutput {
				return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: []ec2types.SecurityGroup{{GroupId: new("sg-1"), Tags: own}}}
			}),
			DescribeLaunchTemplates: answering[ec2.Options](func(*ec2.DescribeLaunchTemplatesInput) *ec2.DescribeLaunchTemplatesOutput {
				return &ec2.DescribeLaunchTemplatesOutput{LaunchTemplates: []ec2types.LaunchTemplate{{LaunchTemplateId: new("lt-1"), Tags: own}}}
			}),
			DescribeLaunchTemplateVersions: answering[ec2.Options](func(*ec2.DescribeLaunchTemplateVersionsInput) *ec2.DescribeLaunchTemplateVersionsOutput {
				text := userData(clusterFacts{CA: bundleOf(left.authority)}, nil, []string{"--v=2"})
				data := &ec2types.ResponseLaunchTemplateData{
					UserData:        new(base64.StdEncoding.EncodeToString([]byte(text))),
					MetadataOptions: &ec2types.LaunchTemplateInstanceMetadataOptions{HttpPutResponseHopLimit: &left.hops},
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
		one := k.poolWith(config.EKSPool{Group: config.SelfManaged})
		c := course{pool: one, group: k.newGroup(one), isNew: true}
		k.templates = []template{{c.group.mark, c.group.Name}}
		var id string
		_, err := inStep(t, func(ctx context.Context, run *plan.Run) (err error) {
			id, err = k.createTemplate(ctx, run, c)
			return err
		})
		if err != nil || id != "lt-1" || !slices.Equal(writes, left.writes) {
			t.Errorf("%s: got %q and %v after %q", name, id, err, writes)
		}
	}
}

func TestAPoolOfSizeZeroHasNoRoomToGrow(t *testing.T) {
	for name, test := range map[string]struct {
		spec config.EKSPool
		room bool
	}{
		"size 0":              {config.EKSPool{Size: new(0)}, false},
		"minSize 0":           {config.EKSPool{MinSize: new(0)}, false},
		"from 0 to 1":         {config.EKSPool{MinSize: new(0), MaxSize: new(1)}, true},
		"from 0 to a size":    {config.EKSPool{MinSize: new(0), Size: new(2)}, true},
		"a size, and no more": {config.EKSPool{Size: new(2)}, false},
	} {
		one := clusterWith(nil).poolWith(test.spec)
		if one.hasRoom() != test.room || one.keepsCount() != (test.room && test.spec.Size == nil) {
			t.Errorf("%s: it has room: %t, and keeps its count: %t", name, one.hasRoom(), one.keepsCount())
		}
	}
}

func TestAGroupWhoseTemplateSomeoneEdited(t *testing.T) {
	k := clusterWith(nil)
	one := k.poolWith(config.EKSPool{DisablePodIMDS: new(true)})
	tagged := k.newGroup(one)
	tagged.launchTags = tags{"backup": "daily"}
	if why := k.misfit(tagged, one); why != "" {
		t.Errorf("a tag replaces the group, %s", why)
	}
	// The first successor has the second name.
	for range 2 {
		running := k.newGroup(one)
		running.hops = reachesPods
		k.allGroups = []group{running}
		if k.newGroup(one).Name == running.Name {
			t.Errorf("the successor of %s needs its name", running.Name)
		}
	}
}
