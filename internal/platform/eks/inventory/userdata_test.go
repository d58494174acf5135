package inventory

import (
	"encoding/base64"
	"encoding/pem"
	"testing"
)

func TestUserDataAsPeopleWriteIt(t *testing.T) {
	c := Cluster{Name: "prod", Endpoint: "https://a.example", CA: "Q0E+", ServiceCIDR: "10.96.0.0/12"}
	for name, test := range map[string]struct {
		text string
		want Bootstrap
	}{
		"dormer's": {
			UserData(c, nil, []string{"--v=2"}), Bootstrap{true, true, "prod", "https://a.example", "10.96.0.0/12", "10.96.0.10", true, false},
		},
		"a stock group's": {UserData(c, nil, nil), Bootstrap{PowerShell: true, ServiceCIDR: "10.96.0.0/12"}},
		"variables": {
			"<powershell>\n$f = \"$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1\"\n" +
				"& $f -eksclustername \"prod\" `\n -ServiceCIDR $range\n# -DNSClusterIP 1.1.1.1\n</powershell>",
			Bootstrap{PowerShell: true, Calls: true, Cluster: "prod", ServiceCIDR: Computed},
		},
		"a table": {
			"<powershell>$p = @{ EKSClusterName = 'prod'; DNSClusterIP='10.0.0.10' }; Start-EKSBootstrap.ps1 @p</powershell>",
			Bootstrap{PowerShell: true, Calls: true, Cluster: "prod", DNS: "10.0.0.10"},
		},
		"Linux": {"#!/bin/sh\n/etc/eks/bootstrap.sh prod", Bootstrap{}},
	} {
		if got := *parseBootstrap(test.text); got != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func bundleOf(certificates ...string) string {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(certificate)})...)
	}
	return base64.StdEncoding.EncodeToString(text)
}

func TestUserDataMustContainEveryCAOfTheCluster(t *testing.T) {
	old := bundleOf("old")
	both := bundleOf("old", "successor")
	successor := bundleOf("successor")
	dormers := func(cas string) string {
		return UserData(Cluster{CA: cas}, nil, []string{"--v=2"})
	}
	for name, test := range map[string]struct {
		userData, cluster string
		lacks             bool
	}{
		"no rotation":            {dormers(old), old, false},
		"a successor is added":   {dormers(old), both, true},
		"the old one is removed": {dormers(both), successor, false},
		"eksctl's variable":      {`[string]$Base64ClusterCA = "` + old + `"` + "\n& $f -Base64ClusterCA $Base64ClusterCA", both, true},
		"it is looked up":        {"$corporate = '" + bundleOf("proxy") + "'\n& $f -Base64ClusterCA $found", both, false},
		"a comment":              {"# -Base64ClusterCA " + old, both, false},
		"a stock group":          {UserData(Cluster{CA: old}, nil, nil), both, false},
		"a cluster to be made":   {dormers(old), "(not known yet)", false},
	} {
		if got := lacksCA(test.userData, test.cluster); got != test.lacks {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
