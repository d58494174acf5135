package awsapi

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"testing"
)

type statement struct {
	Sid       string
	Action    []string
	Resource  json.RawMessage
	Condition map[string]map[string]json.RawMessage
}

func statements(t *testing.T) (all []statement) {
	for _, name := range []string{"read", "apply", "create"} {
		data, err := os.ReadFile("../../docs/iam/" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		var policy struct{ Statement []statement }
		if err := json.Unmarshal(data, &policy); err != nil {
			t.Fatal(name, err)
		}
		all = append(all, policy.Statement...)
	}
	return all
}

func TestThePoliciesAllowExactlyTheCalls(t *testing.T) {
	// These actions are needed by a call with another name, or are called through another client.
	calls := []string{
		"sts:GetCallerIdentity", "ec2:RunInstances", "iam:PassRole",
		"iam:CreateServiceLinkedRole", "logs:TagResource", "route53:AssociateVPCWithHostedZone",
	}
	for prefix, service := range map[string]reflect.Type{
		"autoscaling": reflect.TypeFor[Scaling](), "ec2": reflect.TypeFor[EC2](), "eks": reflect.TypeFor[EKS](), "iam": reflect.TypeFor[IAM](),
		"elasticloadbalancing": reflect.TypeFor[ELB](), "kms": reflect.TypeFor[KMS](),
		"logs": reflect.TypeFor[Logs](), "ssm": reflect.TypeFor[SSM](),
	} {
		for field := range service.Fields() {
			calls = append(calls, prefix+":"+field.Name)
		}
	}
	var allowed []string
	for _, s := range statements(t) {
		allowed = append(allowed, s.Action...)
	}
	for _, action := range slices.Concat(calls, allowed) {
		if !slices.Contains(calls, action) || !slices.Contains(allowed, action) {
			t.Errorf("%s is in only one of services.go and docs/iam", action)
		}
	}
}

// The policies allow deleting whatever has dormer's tag, so they must not allow adding that tag to any resource.
func TestNoPolicyLetsItsHolderTagWhatItCouldThenDelete(t *testing.T) {
	undeletable := []string{"arn:aws:ec2:*:*:instance/*", "arn:aws:ec2:*:*:volume/*"}
	for _, s := range statements(t) {
		var resources []string
		onlyUndeletable := json.Unmarshal(s.Resource, &resources) == nil && slices.Equal(resources, undeletable)
		atCreation := s.Condition["StringEquals"]["ec2:CreateAction"] != nil
		taggedAlready := string(s.Condition["Null"]["aws:ResourceTag/dormer.dev/cluster"]) == `"false"`
		if slices.Contains(s.Action, "ec2:CreateTags") && !onlyUndeletable && !atCreation && !taggedAlready {
			t.Errorf("the statement %s allows ec2:CreateTags on anything", s.Sid)
		}
	}
}
