package eks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
)

// stockImage is Amazon's newest AMI of one kind.
type stockImage struct{ id, release string }

type instanceType struct {
	addresses  int
	nitro, x86 bool
	capacity   corev1.ResourceList
}

// readChoices looks up the images, instance types and key pairs that the file names.
func (k *Cluster) readChoices(ctx context.Context, c *config.Config) (err error) {
	var parameters, types, keys []string
	for _, pool := range slices.Concat(c.Pools, linuxPools(c)) {
		spec := pool.EKS.WithDefaults()
		types, keys = append(types, spec.InstanceTypes...), append(keys, spec.KeyPair)
		if !spec.OwnAMI() && pool.Windows != 0 {
			parameters = append(parameters, k.Cluster.parameter(pool))
		}
	}
	k.stock, err = byName(ctx, parameters, k.describeStock)
	if err != nil {
		return err
	}
	k.types, err = byName(ctx, types, k.describeType)
	if err != nil {
		return err
	}
	if err := cmp.Or(k.readOfferings(ctx, c), k.readLinuxReleases(ctx, c)); err != nil {
		return err
	}
	k.keyPairs, err = byName(ctx, keys, func(ctx context.Context, name string) (*struct{}, error) {
		_, err := k.api.EC2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{name}})
		return &struct{}{}, err
	})
	return err
}

// skipIfDenied lets a plan go on without a read that an older IAM policy lacks, and keeps a note of what is lost.
func (k *Cluster) skipIfDenied(err error, loss string) error {
	refusal, ok := errors.AsType[*awsapi.Error](awsapi.Explain(err))
	if !ok || !refusal.Denied() {
		return err
	}
	k.skipped = append(k.skipped, fmt.Sprintf("AWS denies you %s, so %s. docs/iam/read.json has the statement that allows it.", refusal.Action, loss))
	return nil
}

// parameter is where SSM names Amazon's newest image for a pool.
func (c clusterFacts) parameter(pool config.Pool) string {
	edition := map[string]string{"core": "Core", "full": "Full"}[pool.EKS.WithDefaults().Edition]
	return fmt.Sprintf("/aws/service/ami-windows-latest/Windows_Server-%d-English-%s-EKS_Optimized-%s", pool.Windows, edition, c.Version)
}

func (k *Cluster) describeStock(ctx context.Context, parameter string) (*stockImage, error) {
	out, err := k.api.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: &parameter})
	if err != nil {
		return nil, err
	}
	var said struct {
		Image   string `json:"image_id"`
		Release string `json:"release_version"`
	}
	if json.Unmarshal([]byte(aws.ToString(out.Parameter.Value)), &said) != nil || said.Image == "" {
		out, err = k.api.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: new(parameter + "/image_id")})
		if err != nil {
			return nil, err
		}
		said.Image = aws.ToString(out.Parameter.Value)
	}
	return &stockImage{said.Image, said.Release}, nil
}

func (k *Cluster) describeType(ctx context.Context, name string) (*instanceType, error) {
	input := &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{ec2types.InstanceType(name)}}
	all, err := awsapi.All(ctx, k.api.EC2.DescribeInstanceTypes, input, func(page *ec2.DescribeInstanceTypesOutput) []ec2types.InstanceTypeInfo { return page.InstanceTypes })
	if len(all) == 0 || all[0].NetworkInfo == nil || all[0].ProcessorInfo == nil {
		return nil, err
	}
	capacity := corev1.ResourceList{}
	if cpu, memory := all[0].VCpuInfo, all[0].MemoryInfo; cpu != nil && memory != nil {
		capacity[corev1.ResourceCPU] = *resource.NewQuantity(int64(aws.ToInt32(cpu.DefaultVCpus)), resource.DecimalSI)
		capacity[corev1.ResourceMemory] = *resource.NewQuantity(aws.ToInt64(memory.SizeInMiB)<<20, resource.BinarySI)
	}
	return &instanceType{
		capacity:  capacity,
		addresses: int(aws.ToInt32(all[0].NetworkInfo.Ipv4AddressesPerInterface)),
		nitro:     all[0].Hypervisor == ec2types.InstanceTypeHypervisorNitro || aws.ToBool(all[0].BareMetal),
		x86:       slices.Contains(all[0].ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeX8664),
	}, nil
}
