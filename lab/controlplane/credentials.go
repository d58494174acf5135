package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const defaultContext = "lab"

// User is someone with a kubeconfig.
type User string

// The users.
const (
	// Lab is the lab itself, and any change that a test makes without dormer.
	Lab User = "lab"
	// Operator, Verifier and Reader have the roles of deploy/roles.yaml.
	Operator User = "operator"
	Verifier User = "verifier"
	Reader   User = "reader"
	// Guest may do nothing until a test grants it.
	Guest User = "guest"
)

// Kubeconfig is the path of a user's kubeconfig.
func (c *ControlPlane) Kubeconfig(user User) string { return c.path(string(user) + ".kubeconfig") }

// Tokens lists the tokens of all users.
func (c *ControlPlane) Tokens() []string { return slices.Collect(maps.Values(c.tokens)) }

// WriteKubeconfig writes a kubeconfig with which a user reaches the cluster through the given server.
func (c *ControlPlane) WriteKubeconfig(path string, user User, server string, caCert []byte) error {
	name := defaultContext
	if c.hosted != nil {
		name = c.hosted.Context
	}
	return writeKubeconfig(path, name, &api.Cluster{Server: server, CertificateAuthorityData: caCert}, &api.AuthInfo{Token: c.tokens[user]})
}

// WriteKubeconfig writes a kubeconfig with one context.
func WriteKubeconfig(path string, cluster *api.Cluster, user *api.AuthInfo) error {
	return writeKubeconfig(path, defaultContext, cluster, user)
}

func writeKubeconfig(path, name string, cluster *api.Cluster, user *api.AuthInfo) error {
	return clientcmd.WriteToFile(api.Config{
		CurrentContext: name, Contexts: map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*api.Cluster{name: cluster}, AuthInfos: map[string]*api.AuthInfo{name: user},
	}, path)
}

func (c *ControlPlane) writeUsers() (err error) {
	c.tokens = map[User]string{}
	var table string
	groups := map[User]string{
		Lab: "system:masters", Operator: "dormer:apply", Verifier: "dormer:verify", Reader: "dormer:read", Guest: "guests",
	}
	for user, group := range groups {
		c.tokens[user] = rand.Text()
		table += fmt.Sprintf("%s,%s,%[2]s,%s\n", c.tokens[user], user, group)
		err = errors.Join(err, c.WriteKubeconfig(c.Kubeconfig(user), user, "https://"+c.Endpoint, c.CACert))
	}
	if err := errors.Join(err, os.WriteFile(c.path("tokens.csv"), []byte(table), 0o600)); err != nil {
		return err
	}
	c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig(Lab))
	if err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	c.Client, err = kubernetes.NewForConfig(c.Config)
	return err
}

func (c *ControlPlane) writeKeys() error {
	caKey, err := c.newKey("ca.key")
	if err != nil {
		return err
	}
	serverKey, err := c.newKey("server.key")
	if err != nil {
		return err
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kubernetes"}, caKey)
	if err != nil {
		return err
	}
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: "kube-apiserver"}, NotBefore: ca.NotBefore, NotAfter: ca.NotAfter,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.ParseIP(PrivateAddress)},
		DNSNames:    []string{"localhost"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca, serverKey.Public(), caKey)
	if err != nil {
		return err
	}
	c.CACert, err = cert.EncodeCertificates(ca)
	if err != nil {
		return err
	}
	server, err := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	return errors.Join(err, cert.WriteCert(c.path("ca.crt"), c.CACert), cert.WriteCert(c.path("server.crt"), server))
}

func (c *ControlPlane) newKey(name string) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	return key, errors.Join(err, keyutil.WriteKey(c.path(name), encoded))
}
