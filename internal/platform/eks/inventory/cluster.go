package inventory

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/platform/eks/pick"
)

type Cluster struct {
	Name                     string   `json:"name"`
	ARN                      string   `json:"arn"`
	Region                   string   `json:"region"`
	Version                  string   `json:"version"`
	Status                   string   `json:"status"`
	Endpoint                 string   `json:"endpoint"`
	CA                       string   `json:"-"`
	Role                     string   `json:"role"`
	AuthMode                 string   `json:"authMode"`
	VPC                      string   `json:"vpc"`
	Subnets                  []string `json:"subnets"`
	SecurityGroup            string   `json:"securityGroup"`
	AdditionalSecurityGroups []string `json:"additionalSecurityGroups,omitempty"`
	ServiceCIDR              string   `json:"serviceCIDR"`
	IPv6                     bool     `json:"ipv6,omitempty"`
	Outpost                  bool     `json:"outpost,omitempty"`
	Public                   bool     `json:"publicEndpoint"`
	Private                  bool     `json:"privateEndpoint"`
	PublicFrom               []string `json:"-"`

	Tags Tags `json:"-"`
	// DNSPlaceholder is set where the Service range is not known yet.
	DNSPlaceholder string `json:"-"`
	// DeletionProtection is set while EKS refuses to delete the cluster.
	DeletionProtection bool   `json:"-"`
	SupportType        string `json:"-"`
	// Logs lists those that go to CloudWatch.
	Logs []string `json:"-"`
}

// The authentication modes in which only one of the two mappings is read.
const (
	AuthConfigMap = "CONFIG_MAP"
	AuthAPI       = "API"
)

// IAMARN is that of a resource in the cluster's account, or with the account "aws", one of Amazon's.
func (c Cluster) IAMARN(account, resource string) string {
	return "arn:" + c.Partition() + ":iam::" + account + ":" + resource
}

func (c Cluster) arnField(i int) string {
	return append(strings.Split(c.ARN, ":"), make([]string, i)...)[i]
}

func (c Cluster) Partition() string { return c.arnField(1) }

func (c Cluster) account() string { return c.arnField(4) }

// PolicyARN is the ARN of one of Amazon's policies, unless it is an ARN already.
func (c Cluster) PolicyARN(name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return c.IAMARN("aws", "policy/"+name)
}

// RoleARN is that of a role in the cluster's account, without its path.
func (c Cluster) RoleARN(name string) string { return c.IAMARN(c.account(), "role/"+name) }

// KubernetesTag is the one by which Kubernetes knows an instance as the cluster's.
func (c Cluster) KubernetesTag() string { return "kubernetes.io/cluster/" + c.Name }

// NameFor fits in the 64 characters of a role's name, and differs between regions and between names that start alike.
func (c Cluster) NameFor(pool string) string {
	return fmt.Sprintf("dormer-%.24s-%.22s-%.8s", c.Name, pool, cluster.Digest([]byte(c.ARN+" "+pool)))
}

// ClusterRoleName and apiFirewallName hold what no pool's name can.
func (c Cluster) ClusterRoleName() string { return c.NameFor("control_plane") }

func (c Cluster) APISecurityGroupName() string { return c.NameFor("api_access") }

func (c Cluster) LogGroupName() string { return "/aws/eks/" + c.Name + "/cluster" }

// ServiceName is the full name of an endpoint's service.
func (c Cluster) ServiceName(service string) string {
	name := "com.amazonaws." + c.Region + "." + service
	if c.Partition() == "aws-cn" && slices.Contains([]string{"ec2", "ecr.api", "ecr.dkr", "sts"}, service) {
		return "cn." + name
	}
	return name
}

// DNSAddress is the tenth of the Service range, as EKS assigns it.
func (c Cluster) DNSAddress() string {
	prefix, err := netip.ParsePrefix(c.ServiceCIDR)
	if err != nil {
		return c.DNSPlaceholder
	}
	address := prefix.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	return address.String()
}

func (c Cluster) DecodeCA() ([]byte, error) {
	ca, err := base64.StdEncoding.DecodeString(c.CA)
	if err != nil {
		return nil, fmt.Errorf("the certificate authority of %s cannot be read: %w", c.Name, err)
	}
	return ca, nil
}

// MissingError says that the account has no such cluster.
type MissingError struct{ Name, Region string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("this AWS account has no EKS cluster %q in %s; check --region and --profile. dormer creates a cluster only when asked to: by eks.new in its own file, or by `dormer eksctl create cluster`", e.Name, e.Region)
}

func IsMissingCluster(err error) bool {
	_, missing := errors.AsType[*MissingError](err)
	return missing
}

// Identify gives the facts that follow from a cluster's name alone.
func Identify(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	partition, account, err := api.Caller(ctx)
	return Cluster{Name: name, Region: api.Region, ARN: "arn:" + partition + ":eks:" + api.Region + ":" + account + ":cluster/" + name}, err
}

// DescribeCluster fails for a cluster that has no endpoint yet.
func DescribeCluster(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	c, err := DescribeAnyCluster(ctx, api, name)
	if err == nil && c.Endpoint == "" {
		return c, errors.New("the EKS cluster " + name + " is " + c.Status + ", and has no endpoint yet")
	}
	return c, err
}

func DescribeAnyCluster(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	out, err := api.EKS.DescribeCluster(ctx, &ekssdk.DescribeClusterInput{Name: &name})
	if awsapi.IsMissing(err) {
		return Cluster{}, &MissingError{name, api.Region}
	} else if err != nil {
		return Cluster{}, awsapi.Explain(err)
	}
	response := out.Cluster
	vpc := cmp.Or(response.ResourcesVpcConfig, &ekstypes.VpcConfigResponse{})
	network := cmp.Or(response.KubernetesNetworkConfig, &ekstypes.KubernetesNetworkConfigResponse{})
	c := Cluster{
		Name: name, ARN: aws.ToString(response.Arn), Region: api.Region, Version: aws.ToString(response.Version), Status: string(response.Status),
		Endpoint: aws.ToString(response.Endpoint), Role: aws.ToString(response.RoleArn), AuthMode: AuthConfigMap,
		VPC: aws.ToString(vpc.VpcId), Subnets: slices.Sorted(slices.Values(vpc.SubnetIds)),
		SecurityGroup: aws.ToString(vpc.ClusterSecurityGroupId), AdditionalSecurityGroups: vpc.SecurityGroupIds,
		ServiceCIDR: aws.ToString(network.ServiceIpv4Cidr), IPv6: network.IpFamily == ekstypes.IpFamilyIpv6, Outpost: response.OutpostConfig != nil,
		Public: vpc.EndpointPublicAccess, Private: vpc.EndpointPrivateAccess, PublicFrom: vpc.PublicAccessCidrs, Tags: response.Tags,
	}
	if response.AccessConfig != nil {
		c.AuthMode = cmp.Or(string(response.AccessConfig.AuthenticationMode), AuthConfigMap)
	}
	c.DeletionProtection, c.Logs = aws.ToBool(response.DeletionProtection), enabledLogs(response.Logging)
	if response.UpgradePolicy != nil {
		c.SupportType = string(response.UpgradePolicy.SupportType)
	}
	if response.CertificateAuthority != nil {
		c.CA = aws.ToString(response.CertificateAuthority.Data)
	}
	return c, nil
}

func enabledLogs(logging *ekstypes.Logging) (kinds []string) {
	for _, setup := range cmp.Or(logging, &ekstypes.Logging{}).ClusterLogging {
		if aws.ToBool(setup.Enabled) {
			kinds = append(kinds, pick.Distinct(setup.Types, func(kind ekstypes.LogType) string { return string(kind) })...)
		}
	}
	return kinds
}

// ListFargateProfiles returns the names of a cluster's Fargate profiles.
func ListFargateProfiles(ctx context.Context, api *awsapi.Client, cluster string) ([]string, error) {
	return awsapi.All(ctx, api.EKS.ListFargateProfiles, &ekssdk.ListFargateProfilesInput{ClusterName: &cluster},
		func(page *ekssdk.ListFargateProfilesOutput) []string { return page.FargateProfileNames })
}
