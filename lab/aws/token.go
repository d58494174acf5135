package aws

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"

	"dormer.dev/dormer/lab/controlplane"
)

const (
	tokenPath     = "/lab/authenticate"
	tokenLifetime = 15 * time.Minute
)

// reviewToken is the token webhook. It maps dormer's key to the cluster's creator, who is controlplane.Operator in the audit log.
func (c *Cloud) reviewToken(w http.ResponseWriter, r *http.Request) {
	var review authenticationv1.TokenReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if key, err := c.signerOf(review.Spec.Token); err != nil {
		review.Status.Error = err.Error()
	} else {
		user := map[string]controlplane.User{productKey: controlplane.Operator, testKey: controlplane.Lab}[key]
		review.Status = authenticationv1.TokenReviewStatus{
			Authenticated: user != "", User: authenticationv1.UserInfo{Username: string(user), Groups: []string{"system:masters"}},
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// signerOf verifies the presigned URL in a token as STS would, without requesting it, and returns the access key.
func (c *Cloud) signerOf(token string) (string, error) {
	cluster := c.serving.Load()
	if cluster == nil || !cluster.Access.CreatorIsAdmin {
		return "", errors.New("there is no cluster, or its creator was given no access")
	}
	encoded, found := strings.CutPrefix(token, "k8s-aws-v1.")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !found || err != nil {
		return "", errors.New("not k8s-aws-v1. and unpadded URL-safe base64")
	}
	target, err := url.Parse(string(text))
	if err != nil {
		return "", err
	}
	query := target.Query()
	key, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	signed, badDate := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	expires, badExpiry := strconv.Atoi(query.Get("X-Amz-Expires"))
	switch {
	case !slices.Contains([]string{c.front.URL, "https://sts." + c.Region + ".amazonaws.com", "https://sts.amazonaws.com"},
		target.Scheme+"://"+target.Host):
		return "", errors.New("unexpected host in the presigned URL")
	case target.Path != "/" || query.Get("Action") != "GetCallerIdentity" || !strings.HasSuffix(scope, "/sts/aws4_request"):
		return "", errors.New("the presigned URL is not for sts:GetCallerIdentity")
	case query.Get("X-Amz-SignedHeaders") != "host;x-k8s-aws-id":
		return "", errors.New("the signed headers are not host and x-k8s-aws-id")
	case badExpiry != nil || expires < 0 || expires > int(tokenLifetime.Seconds()):
		return "", errors.New("invalid X-Amz-Expires")
	case badDate != nil || time.Since(signed).Abs() > tokenLifetime:
		return "", errors.New("the token has expired")
	}
	canonical := fmt.Sprintf("GET\n/\n%s\nhost:%s\nx-k8s-aws-id:%s\n\nhost;x-k8s-aws-id\n%x",
		strings.ReplaceAll(without(query, "X-Amz-Signature").Encode(), "+", "%20"), target.Host, cluster.Name, sha256.Sum256(nil))
	signature := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"),
		fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(part))
		signature = mac.Sum(nil)
	}
	if hex.EncodeToString(signature) != query.Get("X-Amz-Signature") {
		return "", errors.New("the signature does not match")
	}
	return key, nil
}
