package eks

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"
	"k8s.io/client-go/rest"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
)

func TestLearnFromAKubeconfig(t *testing.T) {
	for _, c := range []struct{ name, server, plugin, want string }{
		{"arn:aws-us-gov:eks:us-gov-west-1:111122223333:cluster/prod", "", "", "prod us-gov-west-1 "},
		{"prod.eu-west-1.eksctl.io", "", "", "prod eu-west-1 "},
		{"mine", "https://AB12.gr7.eu-central-1.eks.amazonaws.com", "", " eu-central-1 "},
		{"mine", "", "aws --region eu-west-2 eks get-token --cluster-name=prod --profile ops", "prod eu-west-2 ops"},
		{"mine", "", "aws-iam-authenticator token -i prod", "prod  fromEnv"},
		{"mine", "https://10.0.0.1", "kubelogin get-token -i other", "  "},
	} {
		settings := &rest.Config{Host: c.server}
		if line := strings.Fields(c.plugin); len(line) > 0 {
			settings.ExecProvider = &clientapi.ExecConfig{
				Command: line[0], Args: line[1:], Env: []clientapi.ExecEnvVar{{Name: "AWS_PROFILE", Value: "fromEnv"}},
			}
		}
		var a account
		a.learn(c.name, settings)
		if a.settings.Cluster+" "+a.settings.Region+" "+a.settings.Profile != c.want {
			t.Errorf("%+v gives %+v", c, a.settings)
		}
	}
	a := account{settings: config.EKS{Cluster: "named"}}
	a.learn("other.eu-west-1.eksctl.io", &rest.Config{})
	if a.settings.Cluster != "named" {
		t.Errorf("the kubeconfig overrode the file: %+v", a.settings)
	}
}

func TestAClusterThatMayNotBeDescribedIsNotCalledMissing(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := cluster.NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	a := &account{api: &awsapi.Client{Region: "eu-west-1", EKS: &awsapi.EKS{
		ListClusters: func(context.Context, *ekssdk.ListClustersInput, ...func(*ekssdk.Options)) (*ekssdk.ListClustersOutput, error) {
			return &ekssdk.ListClustersOutput{Clusters: []string{"prod"}}, nil
		},
		DescribeCluster: func(context.Context, *ekssdk.DescribeClusterInput, ...func(*ekssdk.Options)) (*ekssdk.DescribeClusterOutput, error) {
			return nil, &smithy.OperationError{
				ServiceID: "EKS", OperationName: "DescribeCluster", Err: &smithy.GenericAPIError{Code: "AccessDeniedException"},
			}
		},
	}}}
	_, denied := a.readForRules(t.Context(), client, &snapshot.Snapshot{Server: server.URL})
	if !slices.Equal(denied, []string{"eks:DescribeCluster"}) {
		t.Errorf("denied: %v", denied)
	}
}
