package calico

import (
	"testing"

	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
)

func TestCalicoMustFindTheHostsNodeIP(t *testing.T) {
	one := []host.Adapter{{Name: "Prod", Address: "10.0.0.5"}}
	two := []host.Adapter{{Name: "Prod", Address: "10.0.0.5"}, {Name: "Backup", Address: "172.16.0.5"}}
	joinedBefore := []host.Adapter{{Name: "vEthernet (Prod)", Address: "10.0.0.5"}, {Name: "vEthernet (Calico_ep)", Address: "192.168.7.2"}}
	for _, c := range []struct {
		method, vxlanAdapter string
		adapters             []host.Adapter
		want                 string
	}{
		{method: "firstFound: true", adapters: one},
		{method: "interface: 'ens.*'", adapters: one, want: `excludes 10.0.0.5 on "vEthernet (Prod)"`},
		{method: "interface: '^Prod$'", adapters: one, want: "excludes"},
		{method: "interface: 'ens.*,Prod'", adapters: two},
		{method: "skipInterface: '^vEth'", adapters: one, want: "excludes"},
		{method: "skipInterface: Backup", adapters: two},
		{method: "cidrs: [172.16.0.0/16]", adapters: two, want: "excludes"},
		{method: "cidrs: [10.0.0.0/8]", adapters: two},
		{method: "firstFound: true", adapters: two, want: "may use 172.16.0.5 instead of 10.0.0.5"},
		{method: "firstFound: true", adapters: joinedBefore},
		{method: "skipInterface: Backup", adapters: joinedBefore},
		{method: "interface: 'vEth.*'", adapters: joinedBefore, want: "may use 192.168.7.2"},
		{
			method: "firstFound: true", adapters: []host.Adapter{
				{Name: "Prod", Address: "10.0.0.5"}, {Name: "vEthernet (DockerNAT)", Address: "172.17.0.1"},
			},
		},
		{method: "kubernetes: NodeInternalIP", adapters: two, vxlanAdapter: "Prod"},
		{method: "kubernetes: NodeInternalIP", adapters: two, vxlanAdapter: "Backup", want: `vxlanAdapter of Installation default is "Backup"`},
	} {
		t.Run(c.method, func(t *testing.T) {
			cal, p := providerWith(t, "nodeAddressAutodetectionV4: {"+c.method+"}"), plan.New()
			cal.installation.Is.Spec.WindowsNodes.VXLANAdapter = c.vxlanAdapter
			cal.CheckAdapters(p, "win-1", "10.0.0.5", c.adapters)
			wantRefusal(t, p, c.want)
		})
	}
}
