package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func withEKS(pool, cluster string) (*Config, error) {
	return Parse("f", []byte("{apiVersion: dormer.dev/v1alpha1, kind: WindowsNodes, eks: {"+
		cluster+"}, pools: [{name: win, windows: 2022, eks: {"+pool+"}}]}"))
}

func TestMissingSizesAreDerivedFromTheOthers(t *testing.T) {
	for pool, want := range map[string]string{
		"": "2 2 2", "size: 0": "0 0 1", "minSize: 3": "3 3 3", "maxSize: 1": "1 1 1",
		"minSize: 0, maxSize: 5, autoscaler: true": "0 0 5", "size: 3, maxSize: 5": "3 3 5",
	} {
		c, err := withEKS(pool, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(c.Pools[0].EKS.Sizes()); got != want {
			t.Errorf("%q gives size, minSize and maxSize %s", pool, got)
		}
	}
}

func TestEKSMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ pool, cluster, want string }{
		{"size: 3, maxSize: 2", "", "maxSize 2 are not allowed"}, {"size: -1", "", "size -1"}, {"size: two", "", "whole number"},
		{"autoscaler: true", "", "maxSize: is missing"}, {"group: manual, size: 1", "", "has no size"},
		{"group: unmanaged", "", "managed, self-managed or manual"},
		{"rdpFrom: [0.0.0.0/0]", "", "not the whole internet"},
		{"rdpFrom: [10.0.0.1/8]", "", "rdpFrom[0]"}, {"subnets: [sg-01234567]", "", "subnets[0]"},
		{"instanceTypes: [m5.large, m5.large]", "", "repeats"}, {"reservedMemory: 800m", "", "such as 2Gi"},
		{"role: nodes", "", "a role's ARN"}, {"ami: newest", "", "or latest"},
		{"maxUnavailable: 101", "", "use 1 to 100"}, {"maxUnavailable: 2, maxUnavailablePercentage: 5", "", "keep one"},
		{"group: self-managed, maxUnavailablePercentage: 5", "", "only a managed group"},
		{"capacityRebalance: true", "", "only a self-managed group"},
		{"suspendProcesses: [HealthCheck]", "", "only a self-managed group"},
		{"group: self-managed, suspendProcesses: [Launch]", "", "Launch and Terminate"},
		{"", "linuxPools: [{name: a, ami: ami-01234567}]", "latest"},
		{"tags: {dormer.dev/pool: x}", "", "dormer sets"}, {"tags: {a: 'x;y'}", "", "up to 256"},
		{"tags: {a: Cafe\u0301}", "", "combining accent"},
		{"", "cluster: 'arn:aws:eks:eu-west-1:1:cluster/a'", "not its ARN"},
		{"", "connect: aws", "eks.cluster: is missing"}, {"", "region: EU-West-1", "such as eu-west-1"},
		{"", "proxy: 'http://me:hunter2@proxy'", "HTTPS_PROXY"},
		{"", "proxy: 'proxy:3128'", "http://"}, {"", "managedElsewhere: [vpc]", "addon, clusterRole"},
		{"", "cluster: a, new: {version: newest}", "or latest"},
		{"", "cluster: a, new: {authenticationMode: CONFIG_MAP}", "API_AND_CONFIG_MAP or API"},
		{"", "cluster: a, new: {supportType: basic}", "EXTENDED or STANDARD"}, {"", "cluster: a, new: {logs: [etcd]}", "logs[0]"},
		{"", "cluster: a, new: {logs: [api], logRetentionDays: 10}", "use 1, 3, 5, 7, 14"},
	} {
		if _, err := withEKS(c.pool, c.cluster); err == nil ||
			!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestALinuxPoolLosesNoFieldAsMachines(t *testing.T) {
	var whole LinuxPool
	for _, field := range reflect.ValueOf(&whole).Elem().Fields() {
		switch field.Kind() {
		case reflect.String:
			field.SetString("x")
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Int:
			field.SetInt(1)
		case reflect.Map:
			field.Set(reflect.ValueOf(map[string]string{"x": "y"}))
		case reflect.Slice:
			field.Set(reflect.ValueOf([]string{"x"}))
		default:
			field.Set(reflect.New(field.Type().Elem()))
		}
	}
	got := LinuxPool{Name: whole.Name, Labels: whole.Labels, Taints: whole.Taints}.WithMachines(whole.Machines())
	if !reflect.DeepEqual(got, whole) {
		t.Errorf("got %+v, want %+v", got, whole)
	}
}
