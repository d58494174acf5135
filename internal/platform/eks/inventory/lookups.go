package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// InstanceType is what planning needs to know about an EC2 instance type.
type InstanceType struct {
	Addresses  int
	Nitro, X86 bool
	Capacity   corev1.ResourceList
}

// ReadInstanceOptions looks up the AMIs, instance types and key pairs that the configuration names.
func (r *Reader) ReadInstanceOptions(ctx context.Context, c *config.Config) (err error) {
	var parameters, types, keys []string
	for _, pool := range AllPools(c) {
		spec := pool.EKS.WithDefaults()
		types = append(types, spec.InstanceTypes...)
		keys = append(keys, spec.KeyPair)
		if !spec.OwnAMI() && pool.Windows != 0 {
			parameters = append(parameters, r.Cluster.ImageParameter(pool))
		}
	}
	r.stockImages, err = byName(ctx, parameters, r.describeStockImage)
	if err != nil {
		return err
	}
	r.InstanceTypes, err = byName(ctx, types, r.describeType)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.ReadOfferings(ctx, c), r.readLinuxReleases(ctx, c)); err != nil {
		return err
	}
	r.KeyPairs, err = byName(ctx, keys, func(ctx context.Context, name string) (*struct{}, error) {
		_, err := r.API.EC2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{name}})
		return &struct{}{}, err
	})
	return err
}

// skipIfDenied lets a plan continue without a read that an older IAM policy does not allow, and notes what is unknown as a result.
func (r *Reader) skipIfDenied(err error, consequence string) error {
	refusal, ok := errors.AsType[*awsapi.Error](awsapi.Explain(err))
	if !ok || !refusal.Denied() {
		return err
	}
	r.Skipped = append(r.Skipped,
		fmt.Sprintf("AWS denies you %s, so %s. docs/iam/read.json has the statement that allows it.", refusal.Action, consequence))
	return nil
}

func (r *Reader) describeType(ctx context.Context, name string) (*InstanceType, error) {
	input := &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{ec2types.InstanceType(name)}}
	all, err := awsapi.All[ec2types.InstanceTypeInfo](ctx, r.API.EC2.DescribeInstanceTypes, input)
	if len(all) == 0 || all[0].NetworkInfo == nil || all[0].ProcessorInfo == nil {
		return nil, err
	}
	info := all[0]
	capacity := corev1.ResourceList{}
	if cpu, memory := info.VCpuInfo, info.MemoryInfo; cpu != nil && memory != nil {
		capacity[corev1.ResourceCPU] = *resource.NewQuantity(int64(aws.ToInt32(cpu.DefaultVCpus)), resource.DecimalSI)
		capacity[corev1.ResourceMemory] = *resource.NewQuantity(aws.ToInt64(memory.SizeInMiB)<<20, resource.BinarySI)
	}
	return &InstanceType{
		Capacity:  capacity,
		Addresses: int(aws.ToInt32(info.NetworkInfo.Ipv4AddressesPerInterface)),
		Nitro:     info.Hypervisor == ec2types.InstanceTypeHypervisorNitro || aws.ToBool(info.BareMetal),
		X86:       slices.Contains(info.ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeX8664),
	}, nil
}

// ReadOfferings reads which zones offer the configuration's instance types. A second call does nothing.
func (r *Reader) ReadOfferings(ctx context.Context, c *config.Config) error {
	var types []string
	for _, spec := range PoolSpecs(c) {
		types = append(types, spec.InstanceTypes...)
	}
	if r.OfferedZones != nil || len(types) == 0 {
		return nil
	}
	r.OfferedZones = map[string][]string{}
	input := &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: ec2types.LocationTypeAvailabilityZone, Filters: []ec2types.Filter{Filter("instance-type", lists.SortedSet(types)...)},
	}
	all, err := awsapi.All[ec2types.InstanceTypeOffering](ctx, r.API.EC2.DescribeInstanceTypeOfferings, input)
	if err != nil {
		return r.skipIfDenied(err, "dormer cannot tell whether each zone offers the instance types")
	}
	for _, response := range all {
		name := string(response.InstanceType)
		r.OfferedZones[name] = append(r.OfferedZones[name], aws.ToString(response.Location))
	}
	return nil
}

// Lookup is the result of looking up a policy, a KMS key or a security group. It is empty if the resource can be used.
type Lookup struct {
	// Problem says why the resource cannot be used.
	Problem string
	// Unread says why the lookup failed.
	Unread error
}

// lookupTimeout limits the wait for a service that a private network cannot reach.
const lookupTimeout = 20 * time.Second

// readNames looks up the resources that the configuration names, so that an apply does not fail halfway on a missing one.
// A failed lookup is only noted, because a key policy often allows use through EC2 and denies DescribeKey.
func (r *Reader) readNames(ctx context.Context, pools []config.Pool) error {
	r.Lookups = map[string]Lookup{}
	policies := []string{r.Settings.PermissionsBoundary}
	var keys, securityGroups []string
	for _, item := range pools {
		policies = append(policies, lists.Distinct(item.EKS.Policies, r.Cluster.PolicyARN)...)
		keys = append(keys, item.EKS.KMSKey)
		securityGroups = append(securityGroups, slices.DeleteFunc(slices.Clone(item.EKS.RDPFrom), IsCIDR)...)
	}
	for _, kind := range []struct {
		names  []string
		lookUp func(context.Context, string) (problem string, err error)
	}{{policies, r.lookUpPolicy}, {keys, r.lookUpKey}, {securityGroups, r.lookUpSecurityGroup}} {
		for _, name := range lists.SortedSet(kind.names) {
			limited, cancel := context.WithTimeout(ctx, lookupTimeout)
			problem, err := kind.lookUp(limited, name)
			cancel()
			r.Lookups[name] = Lookup{problem, awsapi.Explain(err)}
		}
	}
	return ctx.Err()
}

func (r *Reader) lookUpPolicy(ctx context.Context, arn string) (problem string, err error) {
	_, err = r.API.IAM.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: &arn})
	if awsapi.IsMissing(err) {
		return "IAM has no policy " + arn + ".", nil
	}
	return "", err
}

func (r *Reader) lookUpKey(ctx context.Context, name string) (problem string, err error) {
	out, err := r.API.KMS.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &name})
	if awsapi.IsMissing(err) || awsapi.HasCode(err, "InvalidArnException") || awsapi.HasCode(err, "ValidationException") {
		return fmt.Sprintf("%s has no KMS key %q.", r.Cluster.Region, name), nil
	}
	if err != nil || out.KeyMetadata == nil {
		return "", err
	}
	switch key := out.KeyMetadata; {
	case key.KeyState != kmstypes.KeyStateEnabled && key.KeyState != kmstypes.KeyStateUpdating:
		return fmt.Sprintf("the KMS key %q has the state %s.", name, key.KeyState), nil
	case key.KeySpec != kmstypes.KeySpecSymmetricDefault:
		return fmt.Sprintf("the KMS key %q has the key spec %s, and EBS accepts only a symmetric encryption key.", name, key.KeySpec), nil
	}
	return "", nil
}

// lookUpSecurityGroup searches the whole region, since a rule may name a security group of a peered VPC.
func (r *Reader) lookUpSecurityGroup(ctx context.Context, id string) (problem string, err error) {
	found, err := listSecurityGroups(ctx, r.API, Filter("group-id", id))
	return words.If(err == nil && len(found) == 0, fmt.Sprintf("this account has no security group %s in %s.", id, r.Cluster.Region)), err
}
