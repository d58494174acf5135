//go:build full

package aws_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/tools"
)

func countPages[Page, Option any](w *world, paginator interface {
	HasMorePages() bool
	NextPage(context.Context, ...Option) (Page, error)
}) (count int) {
	w.t.Helper()
	for ; paginator.HasMorePages(); count++ {
		try(paginator.NextPage(w.ctx)).ok(w)
	}
	return count
}

func TestFaults(t *testing.T) {
	w := start(t, tools.Newest, aws.Options{IPv6: true})
	w.part("each protocol has its own errors", func(w *world) {
		for _, c := range []struct {
			action, denied, throttled string
			call                      func() error
		}{
			{"ec2:DescribeSubnets", "UnauthorizedOperation", "RequestLimitExceeded", func() error {
				return try(w.ec2.DescribeSubnets(w.ctx, nil)).err
			}},
			{"iam:ListRoles", "AccessDenied", "Throttling", func() error { return try(w.iam.ListRoles(w.ctx, nil)).err }},
			{"sts:GetCallerIdentity", "AccessDenied", "Throttling", func() error {
				return try(sts.NewFromConfig(w.config).GetCallerIdentity(w.ctx, nil)).err
			}},
			{"eks:ListClusters", "AccessDeniedException", "TooManyRequestsException", func() error {
				return try(w.eks.ListClusters(w.ctx, nil)).err
			}},
			{"ssm:GetParameter", "AccessDeniedException", "ThrottlingException", func() error {
				return w.parameter("2025-English-Full-EKS_Optimized-1.35").err
			}},
		} {
			w.AWS.SetFaults(aws.Faults{Deny: []string{c.action}})
			try(0, c.call()).fails(w, c.denied)
			w.AWS.SetFaults(aws.Faults{Throttle: 1})
			try(0, c.call()).fails(w, c.throttled)
			calls := w.AWS.Calls()
			try(iam.NewFromConfig(w.AWS.Config()).ListRoles(w.ctx, nil)).ok(w)
			w.equal(w.AWS.Calls()[len(calls)-1:], []aws.Call{{Action: c.action}})
			w.AWS.SetFaults(aws.Faults{})
			w.must(c.call())
		}
		w.parameter("2025-English-Full-EKS_Optimized-1.34").fails(w, "ParameterNotFound")
	})
	w.part("IAM is slow", func(w *world) {
		w.AWS.SetFaults(aws.Faults{IAMDelay: 1})
		role := w.role("win")
		w.profile("win")
		w.entry(role, "EC2_WINDOWS").fails(w, "InvalidParameterException")
		w.entry(role, "EC2_WINDOWS").ok(w)
		in := &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: new("win"), MinSize: new(int32(0)), MaxSize: new(int32(1)), VPCZoneIdentifier: &w.AWS.VPC.PublicSubnet,
			LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: w.template("win", ec2types.RequestLaunchTemplateData{
				ImageId: w.stockAMI(), InstanceType: "m5.large",
				IamInstanceProfile: &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: new("win")},
			})},
		}
		try(w.scaling.CreateAutoScalingGroup(w.ctx, in)).fails(w, "ValidationError")
		try(w.scaling.CreateAutoScalingGroup(w.ctx, in)).ok(w)
		w.awaitJoinError(w.launch(userData(w.join()), "owned", w.AWS.VPC.ClusterGroup), "IPv6")
	})
	w.part("node groups fail", func(w *world) {
		role := w.role("failing")
		for _, status := range []aws.Status{aws.Degraded, aws.CreateFailed} {
			w.AWS.SetFaults(aws.Faults{Degrade: status})
			w.nodegroup(string(status), role, nil).ok(w)
			w.equal(string(w.awaitStatus(string(status), status).Health.Issues[0].Code), "AsgInstanceLaunchFailures")
		}
	})
	w.part("pages have one item", func(w *world) {
		w.AWS.SetFaults(aws.Faults{OneItemPages: true})
		inVPC := []ec2types.Filter{{Name: new("vpc-id"), Values: []string{w.AWS.VPC.ID}}}
		w.equal([]int{
			countPages(w, ec2.NewDescribeSubnetsPaginator(w.ec2, &ec2.DescribeSubnetsInput{Filters: inVPC})),
			countPages(w, ec2.NewDescribeRouteTablesPaginator(w.ec2, &ec2.DescribeRouteTablesInput{Filters: inVPC})),
			countPages(w, ec2.NewDescribeInstancesPaginator(w.ec2, &ec2.DescribeInstancesInput{Filters: inVPC})),
			countPages(w, iam.NewListAttachedRolePoliciesPaginator(w.iam, &iam.ListAttachedRolePoliciesInput{RoleName: new("lab-linux-nodes")})),
			countPages(w, autoscaling.NewDescribeAutoScalingGroupsPaginator(w.scaling, nil)),
			countPages(w, eks.NewListAccessEntriesPaginator(w.eks, &eks.ListAccessEntriesInput{ClusterName: w.cluster})),
		}, []int{3, 3, 3, 3, 3, 3})
	})
	w.part("a caller disconnects before or after a write", func(w *world) {
		for when, want := range map[aws.When]int{aws.Before: 0, aws.After: 1} {
			ctx, die := context.WithCancel(w.ctx)
			w.AWS.OnCall(func(request context.Context, call aws.Call, now aws.When) {
				if call.Writes && now == when {
					die()
					<-request.Done()
				}
			})
			name := fmt.Sprint("dying-", when)
			_, _ = w.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: &name, Description: &name, VpcId: &w.AWS.VPC.ID})
			die()
			named := []ec2types.Filter{{Name: new("group-name"), Values: []string{name}}}
			w.equal(len(try(w.ec2.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{Filters: named})).ok(w).SecurityGroups), want)
		}
	})
}
