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
	"dormer.dev/dormer/internal/lists"
)

// Cluster describes the EKS control plane.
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
	// DNSPlaceholder stands in for the DNS address while the Service CIDR is not known.
	DNSPlaceholder string `json:"-"`
	// DeletionProtection is set while EKS refuses to delete the cluster.
	DeletionProtection bool   `json:"-"`
	SupportType        string `json:"-"`
	// Logs lists the control plane log types that are enabled.
	Logs []string `json:"-"`
}

// In these authentication modes, EKS reads only aws-auth or only access entries.
const (
	AuthConfigMap = "CONFIG_MAP"
	AuthAPI       = "API"
)

// IAMARN returns the ARN of an IAM resource in the cluster's partition. AWS managed policies are in the account "aws".
func (c Cluster) IAMARN(account, resource string) string {
	return "arn:" + c.Partition() + ":iam::" + account + ":" + resource
}

func (c Cluster) arnField(i int) string {
	return append(strings.Split(c.ARN, ":"), make([]string, i)...)[i]
}

// Partition returns the AWS partition, such as aws or aws-cn.
func (c Cluster) Partition() string { return c.arnField(1) }

func (c Cluster) account() string { return c.arnField(4) }

// PolicyARN returns the ARN of an AWS managed policy. It returns an ARN unchanged.
func (c Cluster) PolicyARN(name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return c.IAMARN("aws", "policy/"+name)
}

// RoleARN returns the ARN of a role in the cluster's account, without its path.
func (c Cluster) RoleARN(name string) string { return c.IAMARN(c.account(), "role/"+name) }

// KubernetesTag returns the key of the tag by which Kubernetes recognizes the cluster's instances.
func (c Cluster) KubernetesTag() string { return "kubernetes.io/cluster/" + c.Name }

// NameFor returns the name for a pool's resources.
// It fits in the 64 characters of a role name, and is unique across regions and long names.
func (c Cluster) NameFor(pool string) string {
	return fmt.Sprintf("dormer-%.24s-%.22s-%.8s", c.Name, pool, cluster.Digest([]byte(c.ARN+" "+pool)))
}

// ClusterRoleName returns the name of the cluster role that dormer creates. No pool can have this name, because of the underscore.
func (c Cluster) ClusterRoleName() string { return c.NameFor("control_plane") }

// APISecurityGroupName returns the name of the security group for eks.new.apiFrom.
func (c Cluster) APISecurityGroupName() string { return c.NameFor("api_access") }

// LogGroupName returns the name of the CloudWatch log group of the control plane.
func (c Cluster) LogGroupName() string { return "/aws/eks/" + c.Name + "/cluster" }

// ServiceName returns the full service name for a VPC endpoint.
func (c Cluster) ServiceName(service string) string {
	name := "com.amazonaws." + c.Region + "." + service
	if c.Partition() == "aws-cn" && slices.Contains([]string{"ec2", "ecr.api", "ecr.dkr", "sts"}, service) {
		return "cn." + name
	}
	return name
}

// DNSAddress returns the cluster's DNS address. EKS uses the tenth address of the Service CIDR.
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

// DecodeCA returns the cluster's certificate authority as PEM.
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
	return fmt.Sprintf("this AWS account has no EKS cluster %q in %s; check --region and --profile. "+
		"To create a cluster, add eks.new to dormer.yaml or use `dormer eksctl create cluster`", e.Name, e.Region)
}

// IsMissingCluster reports whether the error is a MissingError.
func IsMissingCluster(err error) bool {
	_, missing := errors.AsType[*MissingError](err)
	return missing
}

// Identify returns the name, region and ARN of a cluster that need not exist.
func Identify(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	partition, account, err := api.Caller(ctx)
	return Cluster{Name: name, Region: api.Region, ARN: "arn:" + partition + ":eks:" + api.Region + ":" + account + ":cluster/" + name}, err
}

// DescribeCluster reads a cluster from EKS. It fails if the cluster has no endpoint yet.
func DescribeCluster(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	c, err := DescribeAnyCluster(ctx, api, name)
	if err == nil && c.Endpoint == "" {
		return c, errors.New("the EKS cluster " + name + " is " + c.Status + ", and has no endpoint yet; wait until it is ACTIVE")
	}
	return c, err
}

// DescribeAnyCluster reads a cluster from EKS, whatever its status.
func DescribeAnyCluster(ctx context.Context, api *awsapi.Client, name string) (Cluster, error) {
	out, err := api.EKS.DescribeCluster(ctx, &ekssdk.DescribeClusterInput{Name: &name})
	if awsapi.IsMissing(err) {
		return Cluster{}, &MissingError{name, api.Region}
	}
	if err != nil {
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
		ServiceCIDR: aws.ToString(network.ServiceIpv4Cidr),
		IPv6:        network.IpFamily == ekstypes.IpFamilyIpv6, Outpost: response.OutpostConfig != nil,
		Public: vpc.EndpointPublicAccess, Private: vpc.EndpointPrivateAccess, PublicFrom: vpc.PublicAccessCidrs, Tags: response.Tags,
	}
	if response.AccessConfig != nil {
		c.AuthMode = cmp.Or(string(response.AccessConfig.AuthenticationMode), AuthConfigMap)
	}
	c.DeletionProtection = aws.ToBool(response.DeletionProtection)
	c.Logs = enabledLogs(response.Logging)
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
			kinds = append(kinds, lists.Distinct(setup.Types, func(kind ekstypes.LogType) string { return string(kind) })...)
		}
	}
	return kinds
}

// ListFargateProfiles returns the names of a cluster's Fargate profiles.
func ListFargateProfiles(ctx context.Context, api *awsapi.Client, cluster string) ([]string, error) {
	return awsapi.All[string](ctx, api.EKS.ListFargateProfiles, &ekssdk.ListFargateProfilesInput{ClusterName: &cluster})
}
