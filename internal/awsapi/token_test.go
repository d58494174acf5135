package awsapi

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// echo answers with the request, and dials nothing.
type echo struct{}

func (echo) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{Request: r, Body: http.NoBody}, nil
}

func TestTokenIsRenewedBeforeItEnds(t *testing.T) {
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy",
		"AWS_SECRET_ACCESS_KEY": "dummy", "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	synctest.Test(t, func(t *testing.T) {
		client, err := Connect(t.Context(), "eu-west-1", "")
		if err != nil {
			t.Fatal(err)
		}
		transport := client.SignFor("prod")(echo{})
		signings := map[time.Time]bool{}
		for range 60 {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.1", nil)
			answer, err := transport.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			answer.Body.Close()
			text, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(answer.Request.Header.Get("Authorization"), "Bearer k8s-aws-v1."))
			signed, _ := url.Parse(string(text))
			at, err := time.Parse("20060102T150405Z", signed.Query().Get("X-Amz-Date"))
			signings[at] = true
			if err != nil || time.Since(at) > 10*time.Minute || !strings.Contains(signed.Query().Get("X-Amz-SignedHeaders"), "x-k8s-aws-id") {
				t.Fatalf("at %s the token is %s", time.Now(), text)
			}
			time.Sleep(time.Minute)
		}
		if len(signings) > 15 {
			t.Errorf("%d tokens in an hour, each of which the cluster must ask STS about", len(signings))
		}
	})
}
