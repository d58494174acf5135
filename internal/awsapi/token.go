package awsapi

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// EKS accepts a token for 15 minutes. The difference allows for clock skew.
const tokenLifetime = 5 * time.Minute

// SignFor wraps a transport so that it authenticates to an EKS cluster, for as long as the credentials can be renewed.
func (c *Client) SignFor(cluster string) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return &signer{client: c, cluster: cluster, next: next}
	}
}

type signer struct {
	client  *Client
	cluster string
	next    http.RoundTripper

	mutex sync.Mutex
	token string
	renew time.Time
}

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := s.current(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return s.next.RoundTrip(request)
}

// current returns a valid token. It makes no call: a token is a signed request that the cluster passes on to STS.
func (s *signer) current(ctx context.Context) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// Round(0) selects the real-time clock, which keeps running while a laptop sleeps.
	now := time.Now().Round(0)
	if now.Before(s.renew) {
		return s.token, nil
	}
	credentials, err := s.client.credentials.Retrieve(ctx)
	if err != nil {
		return "", noCredentials(err)
	}
	headers := sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", s.cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))
	presigner := sts.NewPresignClient(s.client.sts)
	signed, err := presigner.PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}, sts.WithPresignClientFromClientOptions(headers))
	if err != nil {
		return "", fmt.Errorf("signing a token for the cluster: %w", err)
	}
	s.token = "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL))
	s.renew = now.Add(tokenLifetime)
	if credentials.CanExpire && credentials.Expires.Before(s.renew) {
		s.renew = credentials.Expires
	}
	return s.token, nil
}
