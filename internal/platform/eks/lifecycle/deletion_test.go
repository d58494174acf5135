package lifecycle

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

func TestADeletionThatMayNotDeleteGuardDutysEndpointDoesNotBegin(t *testing.T) {
	for answer, want := range map[string]struct {
		calls   []string
		failure string
	}{
		"UnauthorizedOperation":         {[]string{"dry run"}, "AWS denies you ec2:DeleteVpcEndpoints"},
		"DryRunOperation":               {[]string{"dry run", "cluster"}, "Enough"},
		"InvalidVpcEndpointId.NotFound": {[]string{"dry run", "cluster"}, "Enough"},
	} {
		var calls []string
		account := resource.NewBinder(&awsapi.Client{
			EC2: &awsapi.EC2{
				DeleteVpcEndpoints: func(_ context.Context, in *ec2.DeleteVpcEndpointsInput,
					_ ...func(*ec2.Options)) (*ec2.DeleteVpcEndpointsOutput, error) {
					calls = append(calls, words.If(aws.ToBool(in.DryRun), "dry run"))
					return nil, &smithy.OperationError{ServiceID: "EC2", OperationName: "DeleteVpcEndpoints", Err: &smithy.GenericAPIError{Code: answer}}
				},
			},
			EKS: &awsapi.EKS{
				DeleteCluster: func(context.Context, *ekssdk.DeleteClusterInput, ...func(*ekssdk.Options)) (*ekssdk.DeleteClusterOutput, error) {
					calls = append(calls, "cluster")
					return nil, &smithy.GenericAPIError{Code: "Enough"}
				},
			},
		})
		inv := &inventory.Inventory{Snapshot: &snapshot.Snapshot{}}
		inv.Endpoints = []inventory.Endpoint{{ID: "vpce-01234567", GuardDuty: true}}
		d := &Deletion{
			inv: inv, aws: account, pools: pool.NewPlanner(inv, account, nil), exists: true,
			found: &inventory.CreatedResources{VPCs: []ec2types.Vpc{{VpcId: new("vpc-01234567")}}},
		}
		d.kubeconfig = (Finder{Config: config.Empty(), Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}).kubeconfig()
		run := &plan.Run{Wait: wait.Waiter{Timeout: time.Minute, Say: func(string) {}}}
		err := d.Plan().Steps[0].Action.Do(t.Context(), run)
		if err == nil || !strings.Contains(err.Error(), want.failure) || !slices.Equal(calls, want.calls) {
			t.Errorf("after %s: %v, with the calls %q", answer, err, calls)
		}
	}
}
