//go:build full

package aws_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/tools"
)

func encodeToken(presigned string) string {
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(presigned))
}

func (w *world) token(cluster string) string {
	w.t.Helper()
	client := sts.NewFromConfig(w.config,
		sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60")))
	return encodeToken(try(sts.NewPresignClient(client).PresignGetCallerIdentity(w.ctx, nil)).ok(w).URL)
}

func (w *world) tokenOfAge(age time.Duration) string {
	w.t.Helper()
	request := try(http.NewRequest(http.MethodGet,
		*w.config.BaseEndpoint+"/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60", nil)).ok(w)
	request.Header.Set("x-k8s-aws-id", *w.cluster)
	presigned, _, err := v4.NewSigner().PresignHTTP(w.ctx, try(w.config.Credentials.Retrieve(w.ctx)).ok(w),
		request, fmt.Sprintf("%x", sha256.Sum256(nil)), "sts", w.AWS.Region, time.Now().Add(-age))
	w.must(err)
	return encodeToken(presigned)
}

// reach lists the nodes at DescribeCluster's endpoint.
func (w *world) reach(config rest.Config) error {
	config.Host, config.CAData = w.AWS.Endpoint, w.CACert
	_, err := try(kubernetes.NewForConfig(&config)).ok(w).CoreV1().Nodes().List(w.ctx, metav1.ListOptions{})
	return err
}

func TestPrivate(t *testing.T) {
	w := start(t, tools.Newest, aws.Options{Private: true})
	vpc, token := w.AWS.VPC, w.token(*w.cluster)

	w.part("the endpoint is reached only from inside", func(w *world) {
		w.await("connection refused", func() any { return w.reach(rest.Config{BearerToken: token}) })
		w.must(w.reach(rest.Config{BearerToken: token, Proxy: http.ProxyURL(try(url.Parse(w.AWS.Proxy())).ok(w))}))
		jump := w.AWS.JumpHost()
		w.must(w.reach(rest.Config{BearerToken: token, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			near, far := net.Pipe()
			ssh := tools.Command(w.ctx, w.Dir, tools.Path(tools.Common, "bin/ssh"),
				"-F", jump.ConfigFile, "-o", "BatchMode=yes", "-W", address, jump.Name)
			ssh.Stdin, ssh.Stdout = far, far
			go func() { _, _ = ssh.Run(), far.Close() }()
			return near, nil
		}}))
		w.must(w.AWS.EnterVPC())
		w.must(w.reach(rest.Config{BearerToken: token}))
	})
	w.part("tokens are checked", func(w *world) {
		w.must(w.reach(rest.Config{BearerToken: w.tokenOfAge(14 * time.Minute)}))
		for _, bad := range []string{w.token("other"), w.tokenOfAge(16 * time.Minute), token + "="} {
			w.equal(apierrors.IsUnauthorized(w.reach(rest.Config{BearerToken: bad})), true)
		}
	})
	endpoint := func(service string, group *string) result[*ec2.CreateVpcEndpointOutput] {
		return try(w.ec2.CreateVpcEndpoint(w.ctx, &ec2.CreateVpcEndpointInput{
			VpcId: &vpc.ID, ServiceName: new("com.amazonaws." + w.AWS.Region + "." + service),
			VpcEndpointType: "Interface", PrivateDnsEnabled: new(true),
			SubnetIds: vpc.PrivateSubnets, SecurityGroupIds: []string{*group}, TagSpecifications: tagged("vpc-endpoint", "owner", "test"),
		}))
	}
	group := w.securityGroup("endpoints")
	w.part("a node needs the ec2 endpoint", func(w *world) {
		w.enableWindowsIPAM()
		w.nodegroup("win", w.role("win"), nil).ok(w)
		endpoint("ecr.api", group).fails(w, "InvalidParameter")
		endpoint("ec2", group).ok(w)
		w.await("no ec2 endpoint", func() any { return w.AWS.JoinErrors() })
		w.admit(*group, vpc.ClusterGroup)
		w.awaitNodes(1)
	})
	w.part("images come from the cache or from ECR", func(w *world) {
		w.pod("cached", serverCore, "", onWindows)
		w.pod("internet", "mcr.microsoft.com/windows/nanoserver:ltsc2022", "", onWindows)
		w.pod("ecr", aws.ECR+"/windows/app:1", "", onWindows)
		w.awaitPod("cached", "Running")
		w.awaitPod("ecr", "ErrImagePull")
		endpoint("ecr.dkr", group).ok(w)
		w.awaitPod("ecr", "Running")
		w.awaitPod("internet", "ErrImagePull")
	})
	w.part("endpoints are found by tag, and deleted", func(w *world) {
		found := try(w.ec2.DescribeVpcEndpoints(w.ctx, &ec2.DescribeVpcEndpointsInput{Filters: ours})).ok(w).VpcEndpoints
		w.equal([]any{len(found), found[0].Groups[0].GroupId, len(found[0].Tags)}, []any{2, group, 1})
		dryRun := &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{*found[0].VpcEndpointId, *found[1].VpcEndpointId}, DryRun: new(true)}
		try(w.ec2.DeleteVpcEndpoints(w.ctx, dryRun)).fails(w, "DryRunOperation")
		try(w.ec2.DeleteSecurityGroup(w.ctx, &ec2.DeleteSecurityGroupInput{GroupId: group})).fails(w, "DependencyViolation")
		try(w.ec2.DeleteVpcEndpoints(w.ctx,
			&ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{*found[0].VpcEndpointId, *found[1].VpcEndpointId}})).ok(w)
		try(w.ec2.DeleteSecurityGroup(w.ctx, &ec2.DeleteSecurityGroupInput{GroupId: group})).ok(w)
		w.equal(strings.Count(strings.Join(w.AWS.Inventory(), " "), "vpc-endpoint"), 2)
	})
}
