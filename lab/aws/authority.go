package aws

import (
	"bytes"
	"encoding/base64"
	"slices"

	"k8s.io/client-go/util/cert"
)

// AddAuthority starts a CA rotation by appending a new CA to the cluster's trust bundle. The new CA signs nothing.
func (c *Cloud) AddAuthority() error {
	successor, _, err := cert.GenerateSelfSignedCertKey("successor", nil, nil)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.cluster.Authority.Data = slices.Concat(c.cluster.Authority.Data, successor)
	return nil
}

// isTrustedBy reports whether a Base64 bundle contains the CA that signed the API server's certificate.
func (c *Cloud) isTrustedBy(bundle string) bool {
	certificates, err := base64.StdEncoding.DecodeString(bundle)
	return err == nil && bytes.Contains(certificates, c.site.CACert)
}
