package hostprocess

import (
	"maps"
	"net"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/config"
)

// withEgress gives the script's downloads the host's proxy and CAs. The program itself calls only the API server.
func (d Daemon) withEgress(c *config.Config) Daemon {
	apiHost, _, _ := net.SplitHostPort(d.APIEndpoint)
	egress := c.EgressOf(config.Pool{}, apiHost)
	if egress.Proxy != "" {
		d.Env = append(d.Env, corev1.EnvVar{Name: "HTTP_PROXY", Value: egress.Proxy},
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: egress.Proxy}, corev1.EnvVar{Name: "NO_PROXY", Value: egress.NoProxy})
	}
	if len(egress.Authorities) > 0 {
		// Windows' curl refuses a certificate whose revocation list it cannot fetch, as with most private CAs.
		files := map[string]string{"_curlrc": "ssl-revoke-best-effort\n"}
		maps.Copy(files, d.Files)
		d.Files, d.Env = files, append(d.Env, corev1.EnvVar{Name: "CURL_HOME", Value: `C:\dormer`})
	}
	return d
}
