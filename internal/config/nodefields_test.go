package config

import (
	"slices"
	"strings"
	"testing"
)

func withPoolFields(top, fields string) (*Config, error) {
	return Parse("f", []byte(head+top+"pools: [{name: win, windows: 2022, "+fields+"}]"))
}

func TestNodeFieldsAreRead(t *testing.T) {
	c, err := withPoolFields("", "reservedMemory: 2Gi, maxPods: 40, firewallPorts: "+
		"[9182, 8125/udp, 9000-9100/TCP], preJoinCommands: ['echo “a”'], defenderExclusions: true")
	if err != nil {
		t.Fatal(err)
	}
	want := []PortRange{{9182, 9182, "TCP"}, {8125, 8125, "UDP"}, {9000, 9100, "TCP"}}
	if got := c.Pools[0].PortRanges(); !slices.Equal(got, want) {
		t.Errorf("the ports are %v", got)
	}
	if got := c.Pools[0].NodeFields(); len(got) != 5 {
		t.Errorf("the fields that are set are %v", got)
	}
}

func TestMistakesInNodeFieldsAreNamed(t *testing.T) {
	for _, c := range []struct{ top, fields, want string }{
		{"", "reservedMemory: 800m", "such as 2Gi"}, {"", "reservedMemory: 2048", "such as 2Gi"}, {"", "reservedMemory: 0Gi", "such as 2Gi"},
		{"", "maxPods: 2", "3 to 1000"}, {"", "maxPods: -1", "3 to 1000"},
		{"", "firewallPorts: [0]", "1 to 65535"}, {"", "firewallPorts: [65536]", "1 to 65535"}, {"", "firewallPorts: [90-80]", "1 to 65535"},
		{"", "firewallPorts: [80/sctp]", "8125/udp"}, {"", "firewallPorts: [80, 80/tcp]", "repeats"}, {"", "preJoinCommands: [' ']", "is empty"},
		{"", "preJoinCommands: [Write-Host state: done]", "put it in quotes"}, {"", "defenderExclusions: [a.exe]", "true or false"},
		{"platform: eks\n", "reservedMemory: 2Gi", "eks.reservedMemory"}, {"platform: eks\n", "maxPods: 20", "eks.maxPods"},
		{"platform: eks\n", "firewallPorts: [80]", "eks.securityGroups"}, {"platform: eks\n", "preJoinCommands: [a]", "eks.preBootstrapCommands"},
		{"platform: eks\n", "defenderExclusions: true", "Add-MpPreference"},
	} {
		if _, err := withPoolFields(c.top, c.fields); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
