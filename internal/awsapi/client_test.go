package awsapi

import (
	"context"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

func TestAllCollectsEveryPage(t *testing.T) {
	clusters := func(_ context.Context, in *eks.ListClustersInput, _ ...func(*eks.Options)) (*eks.ListClustersOutput, error) {
		if aws.ToString(in.NextToken) == "second" {
			return &eks.ListClustersOutput{Clusters: []string{"c"}}, nil
		}
		return &eks.ListClustersOutput{Clusters: []string{"a", "b"}, NextToken: new("second")}, nil
	}
	if got, err := All[string](t.Context(), clusters, &eks.ListClustersInput{}); err != nil || !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("with NextToken: got %q, %v", got, err)
	}
	policies := func(_ context.Context, in *iam.ListRolePoliciesInput, _ ...func(*iam.Options)) (*iam.ListRolePoliciesOutput, error) {
		if aws.ToString(in.Marker) == "second" {
			return &iam.ListRolePoliciesOutput{PolicyNames: []string{"a"}}, nil
		}
		return &iam.ListRolePoliciesOutput{Marker: new("second")}, nil
	}
	if got, err := All[string](t.Context(), policies, &iam.ListRolePoliciesInput{}); err != nil || !slices.Equal(got, []string{"a"}) {
		t.Errorf("with Marker and an empty first page: got %q, %v", got, err)
	}
}
