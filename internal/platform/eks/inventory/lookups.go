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
	"dormer.dev/dormer/internal/platform/eks/pick"
)

type InstanceType struct {
	Addresses  int
	Nitro, X86 bool
	Capacity   corev1.ResourceList
}

// ReadInstanceOptions looks up the images, instance types and key pairs that the file names.
func (r *Reader) ReadInstanceOptions(ctx context.Context, c *config.Config) (err error) {
	var parameters, types, keys []string
	for _, pool := range slices.Concat(c.Pools, linuxPools(c)) {
		spec := pool.EKS.WithDefaults()
		types, keys = append(types, spec.InstanceTypes...), append(keys, spec.KeyPair)
		if !spec.OwnAMI() && pool.Windows != 0 {
			parameters = append(parameters, r.Cluster.ImageParameter(pool))
		}
	}
	r.stockImages, err = describeStockImages(ctx, r.API, parameters)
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

// skipIfDenied lets a plan go on without a read that an older IAM policy lacks, and keeps a note of what is lost.
func (r *Reader) skipIfDenied(err error, loss string) error {
	refusal, ok := errors.AsType[*awsapi.Error](awsapi.Explain(err))
	if !ok || !refusal.Denied() {
		return err
	}
	r.Skipped = append(r.Skipped, fmt.Sprintf("AWS denies you %s, so %s. docs/iam/read.json has the statement that allows it.", refusal.Action, loss))
	return nil
}

func (r *Reader) describeType(ctx context.Context, name string) (*InstanceType, error) {
	input := &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{ec2types.InstanceType(name)}}
	all, err := awsapi.All(ctx, r.API.EC2.DescribeInstanceTypes, input, func(page *ec2.DescribeInstanceTypesOutput) []ec2types.InstanceTypeInfo { return page.InstanceTypes })
	if len(all) == 0 || all[0].NetworkInfo == nil || all[0].ProcessorInfo == nil {
		return nil, err
	}
	capacity := corev1.ResourceList{}
	if cpu, memory := all[0].VCpuInfo, all[0].MemoryInfo; cpu != nil && memory != nil {
		capacity[corev1.ResourceCPU] = *resource.NewQuantity(int64(aws.ToInt32(cpu.DefaultVCpus)), resource.DecimalSI)
		capacity[corev1.ResourceMemory] = *resource.NewQuantity(aws.ToInt64(memory.SizeInMiB)<<20, resource.BinarySI)
	}
	return &InstanceType{
		Capacity:  capacity,
		Addresses: int(aws.ToInt32(all[0].NetworkInfo.Ipv4AddressesPerInterface)),
		Nitro:     all[0].Hypervisor == ec2types.InstanceTypeHypervisorNitro || aws.ToBool(all[0].BareMetal),
		X86:       slices.Contains(all[0].ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeX8664),
	}, nil
}

// ReadOfferings learns, once, which zones have the file's instance types.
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
		LocationType: ec2types.LocationTypeAvailabilityZone, Filters: []ec2types.Filter{Filter("instance-type", pick.Unique(types)...)},
	}
	all, err := awsapi.All(ctx, r.API.EC2.DescribeInstanceTypeOfferings, input,
		func(page *ec2.DescribeInstanceTypeOfferingsOutput) []ec2types.InstanceTypeOffering {
			return page.InstanceTypeOfferings
		})
	if err != nil {
		return r.skipIfDenied(err, "it is not known whether each zone has the instance types")
	}
	for _, response := range all {
		name := string(response.InstanceType)
		r.OfferedZones[name] = append(r.OfferedZones[name], aws.ToString(response.Location))
	}
	return nil
}

// Lookup is what AWS says of a policy, a KMS key or a security group that the file names. It is empty for one that is fit for use.
type Lookup struct {
	// Problem says what is wrong with it.
	Problem string
	// Unread says why AWS did not tell.
	Unread error
}

// lookupTime bounds the wait for a service that a closed network has no way to.
const lookupTime = 20 * time.Second

// readNames looks up what the file names, and what AWS would otherwise find missing only halfway through an apply.
// A lookup that fails is only noted: a key's own policy often keeps it from those who may use it through EC2.
func (r *Reader) readNames(ctx context.Context, pools []config.Pool) error {
	r.Lookups = map[string]Lookup{}
	policies, keys, securityGroups := []string{r.Settings.PermissionsBoundary}, []string{}, []string{}
	for _, item := range pools {
		policies = append(policies, pick.Distinct(item.EKS.Policies, r.Cluster.PolicyARN)...)
		keys = append(keys, item.EKS.KMSKey)
		securityGroups = append(securityGroups, slices.DeleteFunc(slices.Clone(item.EKS.RDPFrom), IsCIDR)...)
	}
	for _, kind := range []struct {
		names []string
		ask   func(context.Context, string) (problem string, err error)
	}{{policies, r.lookUpPolicy}, {keys, r.lookUpKey}, {securityGroups, r.lookUpSecurityGroup}} {
		for _, name := range pick.Unique(kind.names) {
			limited, cancel := context.WithTimeout(ctx, lookupTime)
			problem, err := kind.ask(limited, name)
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
	} else if err != nil || out.KeyMetadata == nil {
		return "", err
	}
	switch key := out.KeyMetadata; {
	case key.KeyState != kmstypes.KeyStateEnabled && key.KeyState != kmstypes.KeyStateUpdating:
		return fmt.Sprintf("the KMS key %q has the state %s.", name, key.KeyState), nil
	case key.KeySpec != kmstypes.KeySpecSymmetricDefault:
		return fmt.Sprintf("the KMS key %q is of the kind %s, and EBS takes only a symmetric encryption key.", name, key.KeySpec), nil
	}
	return "", nil
}

// lookUpSecurityGroup searches the whole region, since a rule may name a security group of a peered VPC.
func (r *Reader) lookUpSecurityGroup(ctx context.Context, id string) (problem string, err error) {
	found, err := describeSecurityGroups(ctx, r.API, Filter("group-id", id))
	return pick.If(err == nil && len(found) == 0, fmt.Sprintf("this account has no security group %s in %s.", id, r.Cluster.Region)), err
}
