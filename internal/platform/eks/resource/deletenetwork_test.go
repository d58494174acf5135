package resource

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

func TestAnAddressIsReleasedOnlyWhenEC2SaysSo(t *testing.T) {
	for firstAnswer, want := range map[string]int{
		"InvalidNetworkInterfaceID.NotFound": 2, "InvalidIPAddress.InUse": 2, "InvalidAllocationID.NotFound": 1,
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			api := &awsapi.EC2{ReleaseAddress: func(context.Context, *ec2.ReleaseAddressInput,
				...func(*ec2.Options)) (*ec2.ReleaseAddressOutput, error) {
				calls++
				if calls == 1 {
					return nil, &smithy.GenericAPIError{Code: firstAnswer}
				}
				return &ec2.ReleaseAddressOutput{}, nil
			}}
			run := &plan.Run{Wait: wait.Waiter{Timeout: time.Minute, Say: func(string) {}}}
			err := releaseAddress(t.Context(), Run{run, &awsapi.Client{EC2: api}}, "eipalloc-01234567")
			if err != nil || calls != want {
				t.Errorf("after %s: %d calls and %v, want %d calls", firstAnswer, calls, err, want)
			}
		})
	}
}
