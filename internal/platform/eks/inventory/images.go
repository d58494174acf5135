package inventory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// Image is an AMI.
type Image struct {
	Name    string `json:"name"`
	Windows bool   `json:"windows,omitempty"`
	// Published is set only for Amazon's EKS-optimized Windows AMIs.
	Published time.Time `json:"published,omitzero"`

	RootDevice string `json:"-"`
	VolumeSize int    `json:"-"`
}

// These find the Windows release and the Kubernetes version in the name of an EKS-optimized AMI.
var (
	ImageYear    = regexp.MustCompile(`^Windows_Server-(\d{4})-`)
	ImageKubelet = regexp.MustCompile(`EKS_Optimized-(1\.[1-9]\d?)-`)
)

// publishedAt returns when Amazon published an EKS-optimized Windows AMI. It is zero for other AMIs, including copies, which do not expire.
func publishedAt(response ec2types.Image) time.Time {
	name := aws.ToString(response.Name)
	created, err := time.Parse(time.RFC3339, aws.ToString(response.CreationDate))
	if err != nil || !aws.ToBool(response.Public) || !ImageYear.MatchString(name) || !ImageKubelet.MatchString(name) {
		return time.Time{}
	}
	return created
}

// PrivateFrom returns the approximate day on which Amazon makes the AMI private.
func (i Image) PrivateFrom() string { return i.Published.AddDate(0, 4, 0).Format(time.DateOnly) }

// readImages uses a filter, because asking by ID fails the whole call if one AMI has become private.
func (r *Reader) readImages(ctx context.Context, more ...string) error {
	ids := slices.Concat(more, lists.Distinct(r.Groups, func(g Group) string { return cmp.Or(g.Image, g.SourceImage) }),
		lists.Distinct(r.InstancesWhere(func(i Instance) bool { return i.Windows }), func(i Instance) string { return i.Image }))
	r.Images = map[string]Image{}
	for batch := range slices.Chunk(lists.SortedSet(ids), maxFilterValues) {
		input := &ec2.DescribeImagesInput{Filters: []ec2types.Filter{Filter("image-id", batch...)}, IncludeDeprecated: new(true)}
		all, err := awsapi.All[ec2types.Image](ctx, r.API.EC2.DescribeImages, input)
		if err != nil {
			return err
		}
		for _, response := range all {
			image := Image{
				Name: aws.ToString(response.Name), Windows: strings.EqualFold(string(response.Platform), "windows"),
				RootDevice: aws.ToString(response.RootDeviceName), Published: publishedAt(response),
			}
			for _, disk := range response.BlockDeviceMappings {
				if aws.ToString(disk.DeviceName) == image.RootDevice && disk.Ebs != nil {
					image.VolumeSize = int(aws.ToInt32(disk.Ebs.VolumeSize))
				}
			}
			r.Images[aws.ToString(response.ImageId)] = image
		}
	}
	return nil
}

// stockImage is Amazon's newest AMI of one kind, as its SSM parameter describes it.
type stockImage struct {
	ID      string `json:"image_id"`
	Release string `json:"release_version"`
}

// ImageParameter returns the SSM parameter that names Amazon's newest AMI for a pool.
func (c Cluster) ImageParameter(pool config.Pool) string {
	edition := map[string]string{"core": "Core", "full": "Full"}[pool.EKS.WithDefaults().Edition]
	return fmt.Sprintf("/aws/service/ami-windows-latest/Windows_Server-%d-English-%s-EKS_Optimized-%s", pool.Windows, edition, c.Version)
}

func (r *Reader) getParameter(ctx context.Context, name string) (*string, error) {
	out, err := r.API.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return nil, err
	}
	return out.Parameter.Value, nil
}

func (r *Reader) describeStockImage(ctx context.Context, parameter string) (*stockImage, error) {
	value, err := r.getParameter(ctx, parameter)
	if err != nil {
		return nil, err
	}
	image := &stockImage{}
	if json.Unmarshal([]byte(aws.ToString(value)), image) != nil || image.ID == "" {
		value, err = r.getParameter(ctx, parameter+"/image_id")
		if err != nil {
			return nil, err
		}
		image.ID = aws.ToString(value)
	}
	return image, nil
}

// HasStockImages reports whether Amazon publishes an AMI, at the cluster's version, for each pool that has no custom AMI.
func HasStockImages(ctx context.Context, api *awsapi.Client, c Cluster, pools []config.Pool) (bool, error) {
	parameters := lists.Distinct(pools, func(pool config.Pool) string { return words.If(!pool.EKS.OwnAMI(), c.ImageParameter(pool)) })
	found, err := byName(ctx, parameters, NewReader(api, c, nil, config.EKS{}).describeStockImage)
	return len(found) == len(parameters), err
}

// linuxParameter returns the SSM parameter that names the newest release of Amazon Linux 2023 for a pool.
func (inv *Inventory) linuxParameter(spec config.EKSPool) string {
	architecture := "x86_64"
	if kind := inv.InstanceTypes[spec.InstanceTypes[0]]; kind != nil && !kind.X86 {
		architecture = "arm64"
	}
	return fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/standard/recommended/release_version",
		inv.Cluster.Version, architecture)
}

// readLinuxReleases must run after the instance types have been read.
func (r *Reader) readLinuxReleases(ctx context.Context, c *config.Config) (err error) {
	pools := linuxPools(c)
	parameters := lists.Distinct(pools, func(p config.Pool) string { return r.linuxParameter(p.EKS.WithDefaults()) })
	r.linuxReleases, err = byName(ctx, parameters, r.getParameter)
	if slices.ContainsFunc(pools, func(p config.Pool) bool { return p.EKS.AMI == config.LatestAMI }) {
		return err
	}
	return r.skipIfDenied(err, "dormer cannot tell whether there is a newer Amazon Linux")
}

// ImageFor returns the AMI for a new group of the pool, and EKS's name for a stock release. Either may be empty.
func (inv *Inventory) ImageFor(pool config.Pool) (image, release string) {
	spec := pool.EKS.WithDefaults()
	if pool.Windows == 0 {
		return "", aws.ToString(inv.linuxReleases[inv.linuxParameter(spec)])
	}
	if spec.OwnAMI() {
		return spec.AMI, ""
	}
	stock := cmp.Or(inv.stockImages[inv.Cluster.ImageParameter(pool)], &stockImage{})
	return stock.ID, stock.Release
}
