// Package awsapi connects to AWS.
// It handles credentials, retries, errors that say what to do next, and the token that an EKS cluster accepts.
package awsapi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

const (
	maxAttempts = 9
	firstPause  = 100 * time.Millisecond
	// credentialsTimeout allows for a credential process that waits for a security key.
	credentialsTimeout = time.Minute
)

// Client is a connection to one region.
type Client struct {
	Region  string
	EC2     *EC2
	EKS     *EKS
	ELB     *ELB
	IAM     *IAM
	KMS     *KMS
	Logs    *Logs
	Scaling *Scaling
	SSM     *SSM

	sts         *sts.Client
	credentials aws.CredentialsProvider
}

// Connect finds credentials as the AWS CLI does. If the region or the profile is empty, it comes from the environment.
func Connect(ctx context.Context, region, profile string) (*Client, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithSharedConfigProfile(profile),
		config.WithRetryer(newRetryer), config.WithAppID("dormer"), config.WithLogger(logging.Nop{}),
		// Credentials are renewed early, so that they do not expire between signing a token and using it.
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }))
	if _, needsCode := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); needsCode {
		return nil, errors.New(`the AWS profile needs an MFA code, for which dormer does not ask. ` +
			`Let the AWS CLI sign in: eval "$(aws configure export-credentials --format env)"`)
	}
	if err != nil {
		return nil, fmt.Errorf("the AWS configuration cannot be used: %w", err)
	}
	limited, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	if _, err := settings.Credentials.Retrieve(limited); err != nil {
		return nil, noCredentials(err)
	}
	if settings.Region == "" {
		return nil, errors.New("the AWS region is not known; pass --region, or set AWS_REGION")
	}
	return &Client{
		Region: settings.Region, EC2: newEC2(ec2.NewFromConfig(settings)),
		EKS: newEKS(eks.NewFromConfig(settings)), IAM: newIAM(iam.NewFromConfig(settings)),
		Scaling: newScaling(autoscaling.NewFromConfig(settings)), SSM: &SSM{ssm.NewFromConfig(settings).GetParameter},
		sts: sts.NewFromConfig(settings), credentials: settings.Credentials,
		ELB: newELB(elb.NewFromConfig(settings)), Logs: newLogs(logs.NewFromConfig(settings)),
		KMS: &KMS{kms.NewFromConfig(settings).DescribeKey},
	}, nil
}

// newRetryer retries for long enough to get through throttling. The SDK's three attempts and its retry budget are too few for that.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = maxAttempts
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			pause := firstPause << max(attempt-1, 0)
			return pause/2 + rand.N(pause/2), nil
		})
	})
}

// All collects the items of every page. The SDK's paginators would need a method for each call.
func All[Item, In, Out, Options any](ctx context.Context, list Call[In, Out, Options], first *In) ([]Item, error) {
	var all []Item
	for input, last := *first, ""; ; {
		page, err := list(ctx, &input)
		if err != nil {
			return nil, err
		}
		all = append(all, pageItems[Item](page)...)
		next := *pageToken(page)
		if aws.ToString(next) == "" || *next == last {
			return all, nil
		}
		last = *next
		*pageToken(&input) = next
	}
}

// pageItems returns the list in an output. An output has only one list of each type.
func pageItems[Item, Out any](page *Out) []Item {
	for field, value := range reflect.ValueOf(page).Elem().Fields() {
		if field.Type == reflect.TypeFor[[]Item]() {
			return value.Interface().([]Item)
		}
	}
	panic(fmt.Sprintf("%T has no field of type %T", page, []Item{}))
}

// pageToken returns the field of an input or an output that has the pagination token. IAM and ELB have their own names for it.
func pageToken(message any) **string {
	for _, name := range []string{"NextToken", "NextMarker", "Marker"} {
		if field := reflect.ValueOf(message).Elem().FieldByName(name); field.IsValid() {
			return field.Addr().Interface().(**string)
		}
	}
	return nil
}

// Caller returns the partition and the account of the credentials.
func (c *Client) Caller(ctx context.Context) (partition, account string, err error) {
	out, err := c.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", "", Explain(err)
	}
	caller, err := arn.Parse(aws.ToString(out.Arn))
	return caller.Partition, aws.ToString(out.Account), err
}
