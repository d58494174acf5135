package eksctl

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/lab/inputs"
)

const (
	head    = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: eu-west-1}\n"
	core    = "amiFamily: WindowsServer2022CoreContainer"
	subnetA = "subnet-0000000a"
	subnetB = "subnet-0000000b"
	subnetC = "subnet-0000000c"
	ownVPC  = "vpc: {subnets: {private: {eu-west-1a: {id: " + subnetA + "}, second: {id: " +
		subnetB + ", az: eu-west-1b}}, public: {eu-west-1a: {id: " + subnetC + "}}}}\n"
)

func translate(text string, options Options) (*Result, error) {
	source, err := Parse("f", []byte(text))
	if source == nil {
		return nil, errors.Join(err, errors.New("not read as a ClusterConfig"))
	}
	return source.Translate(options)
}

func managed(fields string) string     { return "managedNodeGroups: [{name: g, " + fields + "}]\n" }
func selfManaged(fields string) string { return "nodeGroups: [{name: g, " + fields + "}]\n" }

// brief is a configuration as JSON without quotes, for a table to quote from.
func brief(c *config.Config) string { return strings.ReplaceAll(string(cluster.JSON(c)), `"`, "") }

var anyOrigin = cmp.Options{
	cmpopts.IgnoreFields(config.Config{}, "Origin"),
	cmpopts.IgnoreFields(config.EKSPool{}, "PodIMDSUnstated"), cmpopts.IgnoreFields(config.LinuxPool{}, "PodIMDSUnstated"),
}

func TestADefaultForPodIMDSDiffersFromAnExplicitValue(t *testing.T) {
	for fields, want := range map[string]bool{"": true, "disablePodIMDS: false": false, "disablePodIMDS: true": false} {
		result, err := translate(head+managed(fields)+"nodeGroups: [{name: w, "+core+", "+fields+"}]", Options{})
		if err != nil {
			t.Fatal(err)
		}
		if c := result.Config; c.Pools[0].EKS.PodIMDSUnstated != want || c.EKS.LinuxPools[0].PodIMDSUnstated != want {
			t.Errorf("%q gives %+v", fields, c)
		}
	}
}

// wantRoundTrip checks that a configuration survives dormer's own file and a saved plan.
func wantRoundTrip(t *testing.T, c *config.Config) {
	t.Helper()
	text, err := Render(c, "About\nit.")
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{[]byte(text), cluster.JSON(c)} {
		if back, err := config.Parse("dormer.yaml", data); err != nil || !cmp.Equal(c, back, anyOrigin) {
			t.Errorf("%v %s in\n%s", err, cmp.Diff(c, back, anyOrigin), data)
		}
	}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAFileIsConvertedFromYAMLOrJSON(t *testing.T) {
	text, want := fixture(t, "cluster.yaml"), fixture(t, "dormer.yaml")
	for form, text := range map[string]string{"plain": text, "JSON": asJSON(t, text), "empty documents": "---\n---\n" + text + "---\n"} {
		result, err := translate(text, Options{New: true})
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		got, err := Render(result.Config, "Converted from eksctl's cluster.yaml.")
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", form, err, diff)
		}
		wantRoundTrip(t, result.Config)
	}
}

func asJSON(t *testing.T, text string) string {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || !json.Valid(data) {
		t.Fatal(err)
	}
	return string(data)
}

func TestFieldsAreTranslated(t *testing.T) {
	const policy = "arn:aws:iam::aws:policy/"
	for _, c := range []struct{ text, want, note string }{
		{
			managed(core), "pools:[{name:g,windows:2022,taints:[],eks:{publicSubnets:true,ssm:true,disablePodIMDS:false}}]", "Volumes are encrypted",
		},
		{
			selfManaged("amiFamily: windowsserver2019fullcontainer"),
			"windows:2019,taints:[],eks:{group:self-managed,edition:full,", "also gets the pool linux",
		},
		{
			selfManaged("amiFamily: AmazonLinux2"), "linuxPools:[{name:g,publicSubnets:true,ssm:true,disablePodIMDS:false}]",
			"nodeGroups[0].amiFamily: EKS no longer publishes Amazon Linux 2",
		},
		{selfManaged("minSize: 1"), "pools:[],", "nodeGroups[0]: dormer creates a Linux group as a managed"},
		{managed("desiredCapacity: 0, minSize: 0, maxSize: '4'"), "size:0,minSize:0,maxSize:4", ""},
		{managed(core + ", spot: yes, instanceTypes: [m5.large, m6i.large, m5.large]"), "instanceTypes:[m5.large,m6i.large],spot:true", ""},
		{
			selfManaged(core + ", instanceType: mixed, instancesDistribution: {instanceTypes: [c5.large], onDemandBaseCapacity: " +
				"0, onDemandPercentageAboveBaseCapacity: 0}"), "instanceTypes:[c5.large],spot:true", "price-capacity-optimized",
		},
		{selfManaged(core + ", instancesDistribution: {instanceTypes: [c5.large]}"), "instanceTypes:[c5.large],publicSubnets", ""},
		{
			selfManaged(core + ", taints: {os: 'windows:NoSchedule', a: NoExecute, b: ':PreferNoSchedule'}"),
			"taints:[os=windows:NoSchedule,a:NoExecute,b:PreferNoSchedule]", "",
		},
		{
			managed("taints: [{key: a, effect: NoSchedule}], labels: {kubernetes.io/os: linux, n: 010}"), "labels:{n:010},taints:[a:NoSchedule]", "",
		},
		{
			managed(core + ", volumeEncrypted: false, volumeKmsKeyID: alias/k, volumeType: gp2"),
			"volumeType:gp2,kmsKey:alias/k", "encrypted anyway",
		},
		{managed(core + ", ami: auto-ssm, privateNetworking: true, availabilityZones: [eu-west-1b]"), "eks:{zones:[eu-west-1b],ssm", ""},
		{ownVPC + managed("privateNetworking: true"), "{name:g,subnets:[" + subnetA + "," + subnetB + "],ssm", ""},
		{ownVPC + managed("privateNetworking: true, availabilityZones: [eu-west-1b]"), "{name:g,subnets:[" + subnetB + "],ssm", ""},
		{ownVPC + managed("subnets: [eu-west-1a]"), "{name:g,subnets:[" + subnetC + "],ssm", ""},
		{ownVPC, "new:{subnets:[" + subnetA + "," + subnetB + "," + subnetC + "]}", ""},
		{
			"privateCluster: {enabled: true}\nvpc: {extraCIDRs: [10.9.0.0/24]}\n" + managed("privateNetworking: true"),
			"endpoints:create,new:{private:true,apiFrom:[10.9.0.0/24]},linuxPools:[{name:g,disablePodIMDS:false}]", "",
		},
		{
			"vpc: {publicAccessCIDRs: [192.0.2.0/24], clusterEndpoints: {privateAccess: false}}",
			"new:{publicAPIFrom:[192.0.2.0/24]}", "private endpoint is on",
		},
		{
			"accessConfig: {authenticationMode: API}\nupgradePolicy: {supportType: STANDARD}",
			"new:{authenticationMode:API,supportType:STANDARD}", "",
		},
		{"accessConfig: {authenticationMode: API_AND_CONFIG_MAP}\nupgradePolicy: {supportType: EXTENDED}", "new:{}", ""},
		{"cloudWatch: {clusterLogging: {enableTypes: [audit, api], logRetentionInDays: 30}}", "new:{logs:[audit,api],logRetentionDays:30}", ""},
		{"cloudWatch: {clusterLogging: {enableTypes: ['*']}}", "logs:[api,audit,authenticator,controllerManager,scheduler]", ""},
		{
			"addons: [{name: coredns, version: latest}, {name: vpc-cni, configurationValues: 'enableWindowsPrefixDelegation: \"true\"'}]",
			"prefixDelegation:true", "addons[0].version",
		},
		{
			managed(core + ", iam: {instanceRoleARN: 'arn:aws:iam::111122223333:role/w'}"),
			"role:arn:aws:iam::111122223333:role/w,disablePodIMDS:false}", "",
		},
		{
			managed(core + ", iam: {attachPolicyARNs: ['" + policy + "AmazonEKSWorkerNodePolicy']}"),
			"eks:{publicSubnets:true,disablePodIMDS:false}", "",
		},
		{managed("iam: {attachPolicyARNs: ['arn:aws:iam::111122223333:policy/p', '" + policy + "CloudWatchAgentServerPolicy', '" +
			policy + "AmazonSSMManagedInstanceCore'], withAddonPolicies: {cloudWatch: true, ebs: true}}"),
			"policies:[arn:aws:iam::111122223333:policy/p,CloudWatchAgentServerPolicy,service-role/AmazonEBSCSIDriverPolicy],ssm:true", ""},
		{managed(core + ", maxPodsPerNode: 8"), "maxPods:8", ""},
		{
			managed("disablePodIMDS: true, updateConfig: {maxUnavailable: 2}"), "disablePodIMDS:true,maxUnavailable:2}", "drains one node at a time",
		},
		{managed(core + ", updateConfig: {maxUnavailablePercentage: 25}"), "disablePodIMDS:false,maxUnavailablePercentage:25}", ""},
		{selfManaged(core + ", updateConfig: {maxUnavailable: 2}"), "disablePodIMDS:false}", "only a managed group"},
		{selfManaged(core + ", asgSuspendProcesses: [AZRebalance, HealthCheck], instancesDistribution: {capacityRebalance: true}"),
			"suspendProcesses:[AZRebalance,HealthCheck],capacityRebalance:true}", ""},
		{selfManaged("asgSuspendProcesses: [AZRebalance], instancesDistribution: {capacityRebalance: true}"),
			"disablePodIMDS:false}", "EKS runs the Auto Scaling group"},
		{selfManaged(core + ", preBootstrapCommands: [ls, 'cat $EKSBootstrapScriptFile', 'cat $eksbootstrapscriptfile']"),
			`[ls,$EKSBootstrapScriptFile = Join-Path $env:ProgramFiles 'Amazon\\EKS\\Start-EKSBootstrap.ps1',cat $EKSBootstrapScriptFile,cat $eks`,
			""},
		{managed(core + ", preBootstrapCommands: ['$EKSBootstrapScriptFile = 1']"),
			"preBootstrapCommands:[$EKSBootstrapScriptFile = 1]", "whatever $EKSBootstrapScriptFile"},
		{managed("iam: {instanceRolePermissionsBoundary: '" + policy + "B'}"), "permissionsBoundary:" + policy + "B", "applies to every role"},
		{managed(core + ", ssh: {publicKeyName: k, sourceSecurityGroupIds: [sg-01234567]}"), "keyPair:k,ssm:true,rdpFrom:[sg-01234567]", ""},
		{managed(core + ", ssh: {allow: true, publicKeyName: k}"), "keyPair:k,ssm:true,disablePodIMDS:false}", "no port is opened"},
		{managed(core + ", ssh: {allow: false, publicKeyName: k, enableSsm: false}"), "eks:{publicSubnets:true,disablePodIMDS:false}", ""},
		{
			managed("instancePrefix: a, tags: {kubernetes.io/cluster/shop: owned, alpha.eksctl.io/nodegroup-name: g}"),
			"tags:{Name:a-shop-g-Node}", "alpha.eksctl.io are not set",
		},
		{selfManaged(core + ", minSize: 1, propagateASGTags: true"), "minSize:1,maxSize:1,autoscaler:true", "Cluster Autoscaler"},
		{
			selfManaged(core + `, containerRuntime: docker, ami: ami-01234567, overrideBootstrapCommand: '& $EKSBootstrapScriptFile ` +
				`-EKSClusterName "$EKSClusterName" -ContainerRuntime "containerd" 3>&1'`), "ami:ami-01234567", "only containerd",
		},
		{
			selfManaged(core + `, preBootstrapCommands: ["  a\n\tb \n", "“é” \u202e $(x) ${y} '", "\n# x: y", "true", "<<", "a  \nb\n\n"]`),
			"preBootstrapCommands:[  a", "keeps the node out",
		},
		{"cloudWatch: {clusterLogging: {}}\niam: {withOIDC: false, vpcResourceControllerPolicy: true}\n" +
			"vpc: {nat: {gateway: Single}, autoAllocateIPv6: false}\n" +
			managed("disableIMDSv1: true, disablePodIMDS: false, instanceSelector: {}, volumeIOPS: 3000, releaseVersion: "+
				"'', securityGroups: {withLocal: null}, iam: {withAddonPolicies: {ebs: false}}"), "new:{},", ""},
	} {
		result, err := translate(head+c.text, Options{New: true})
		if err != nil {
			t.Errorf("%s\ngives %v", c.text, err)
			continue
		}
		got, notes := brief(result.Config), strings.Join(result.Notes, "\n")
		if !strings.Contains(got, c.want) || !strings.Contains(notes, c.note) {
			t.Errorf("%s\ngives %s\n%s", c.text, got, notes)
		}
		wantRoundTrip(t, result.Config)
		// Otherwise `apply -f` after `create cluster -f` would replace the nodes.
		again, err := translate(head+c.text, Options{})
		if err != nil || again.Config.EKS.New != nil || !cmp.Equal(again.Config.Pools, result.Config.Pools) ||
			!cmp.Equal(again.Config.EKS.LinuxPools, result.Config.EKS.LinuxPools) {
			t.Errorf("%s\nfor an existing cluster gives %v, %v", c.text, again, err)
		}
	}
}

func TestUnsupportedFieldsAreRefusedByName(t *testing.T) {
	const m, s = "managedNodeGroups[0]", "nodeGroups[0]"
	for text, want := range map[string]string{
		"nodegroups: []":                         "nodegroups: unknown field; eksctl spells it nodeGroups",
		"nodeGroups: {name: g}":                  "nodeGroups: must be a list",
		"fargateProfiles: [{name: a}]":           "fargateProfiles: dormer does not support this setting",
		"iam: {withOIDC: true}":                  "iam.withOIDC: dormer does not",
		"iam: {vpcResourceControllerPolicy: no}": `iam.vpcResourceControllerPolicy: dormer does not support "no"`,
		"vpc: {nat: {gateway: HighlyAvailable}}": "vpc.nat.gateway:",
		"vpc: {id: vpc-01234567}":                "vpc.id:",
		"vpc: {cidr: 10.0.0.0/8}":                `vpc.cidr: "10.0.0.0/8" is not allowed`,
		"vpc: {subnets: {private: {a: {id: x}, b: {id: " + subnetA + "}}}}": `vpc.subnets.private.a.id: "x" is not allowed`,
		"vpc: {subnets: {private: {eu-west-1a: {cidr: 10.0.0.0/19}}}}":      "vpc.subnets.private.eu-west-1a: has no id",
		"vpc: {}\nprivateCluster: {enabled: true}":                          "vpc.extraCIDRs: is missing",
		"kubernetesNetworkConfig: {ipFamily: IPv6}":                         "kubernetesNetworkConfig.ipFamily: EKS has no Windows",
		"accessConfig: {authenticationMode: CONFIG_MAP}":                    `accessConfig.authenticationMode: "CONFIG_MAP" is not allowed`,
		"cloudWatch: {clusterLogging: {enableTypes: [api, etcd]}}":          `cloudWatch.clusterLogging.enableTypes[1]: "etcd" is not allowed`,
		"cloudWatch: {clusterLogging: {logRetentionInDays: 7}}":             "cloudWatch.clusterLogging.logRetentionInDays: no log is turned on",
		"addons: [{name: aws-ebs-csi-driver}]":                              "addons[0]: dormer installs only",
		"addons: [{name: vpc-cni, configurationValues: '{\"env\": {}}'}]":   "addons[0].configurationValues: dormer does not support env",
		"availabilityZones: [eu-west-1a, west]":                             `availabilityZones[1]: "west" is not allowed`,
		"managedNodeGroups: [{minSize: 1}]":                                 m + ".name: is missing",
		"managedNodeGroups: [{name: Big}]":                                  m + `.name: "Big" is not allowed`,
		managed("desiredCapcity: 0"):                                        m + ".desiredCapcity: unknown field",
		managed("amiFamily: Bottlerocket"):                                  m + ".amiFamily:",
		managed("amiFamily: WindowsServer20H2CoreContainer"):                m + ".amiFamily:",
		managed("ami: ami-01234567"):                                        m + ".ami:",
		managed("preBootstrapCommands: [ls]"):                               m + ".preBootstrapCommands:",
		managed("desiredCapacity: 1, minSize: 2"):                           m + ".desiredCapacity: 1 is less than " + m + ".minSize",
		managed("minSize: 3, maxSize: 2"):                                   m + ".maxSize: 2 is less than",
		managed("minSize: two"):                                             m + `.minSize: "two" is not allowed`,
		managed("spot: maybe"):                                              m + ".spot:",
		managed("instanceType: large"):                                      m + `.instanceType: "large" is not allowed`,
		managed("instanceType: “m5.large”"):                                 m + ".instanceType: “m5.large” contains a curly quote",
		managed("instanceType: m5.large, instanceTypes: [c5.large]"):        m + ".instanceType:",
		managed("labels: {node-role.kubernetes.io/a: b}"):                   m + ".labels.node-role.kubernetes.io/a:",
		managed(core + ", labels: {kubernetes.io/os: linux}"):               m + ".labels.kubernetes.io/os:",
		managed("taints: ['a=b:NoSchedule']"):                               m + ".taints[0]: is not a valid taint",
		managed("taints: [{key: a=b, effect: NoSchedule}]"):                 m + ".taints[0]: is not a valid taint",
		managed("subnets: [first]"):                                         m + ".subnets[0]:",
		managed("securityGroups: {withShared: false}"):                      m + ".securityGroups.withShared:",
		managed("disableIMDSv1: false"):                                     m + ".disableIMDSv1:",
		managed("ssh: {allow: true}"):                                       m + ".ssh.allow: dormer does not import keys",
		managed("ssh: {publicKeyPath: ~/.ssh/id_rsa.pub}"):                  m + ".ssh.publicKeyPath:",
		managed("iam: {withAddonPolicies: {autoScaler: true}}"):             m + ".iam.withAddonPolicies.autoScaler:",
		managed(core + ", volumeSize: 10"):                                  m + `.volumeSize: "10" is not allowed`,
		managed("maxPodsPerNode: 8"):                                        m + ".maxPodsPerNode: dormer does not",
		managed(core + ", maxPodsPerNode: 999"):                             m + `.maxPodsPerNode: "999" is not allowed`,
		managed("iam: {attachPolicyARNs: ['arn:x']}"):                       m + `.iam.attachPolicyARNs[0]: "arn:x" is not allowed`,
		managed(core + ", iam: {instanceRoleARN: 'arn:aws:iam::111122223333:role/w', withAddonPolicies: {ebs: true}}"): m +
			".iam.withAddonPolicies.ebs: dormer never changes",
		managed("launchTemplate: {id: lt-1}"): m + ".launchTemplate:",
		selfManaged("spot: true"):             s + ".spot: eksctl has this only for a managed group",
		selfManaged("instancesDistribution: {onDemandPercentageAboveBaseCapacity: 50}"): s +
			".instancesDistribution.onDemandPercentageAboveBaseCapacity:",
		selfManaged(core + `, overrideBootstrapCommand: '& $EKSBootstrapScriptFile -KubeletExtraArgs "--v=4"'`): s + ".overrideBootstrapCommand:",
		selfManaged(core + `, overrideBootstrapCommand: '& $EKSBootstrapScriptFile -EKSClusterName other'`):     s + ".overrideBootstrapCommand:",
		selfManaged(core + ", asgSuspendProcesses: [Launch]"): s +
			`.asgSuspendProcesses[0]: "Launch" is not allowed`,
		managed("updateConfig: {maxUnavailable: 1, maxUnavailablePercentage: 5}"): m +
			".updateConfig.maxUnavailablePercentage: the group also has",
	} {
		if _, err := translate(head+text, Options{New: true}); err == nil ||
			!strings.HasPrefix(err.Error(), "f:4: "+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngives %v", text, err)
		}
	}
}

func TestEveryProblemIsListedAtItsLine(t *testing.T) {
	_, err := translate(`apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  region: Ireland
  version: 1.20
nodeGroups:
  - &first
    name: a
    efaEnabled: true
    securityGroups:
      attachIDs:
        - sg-01234567
        - default
  - {<<: *first, securityGroups: {}}
`, Options{New: true})
	got := regexp.MustCompile(`(?m)^f:\d+: [^ :]+`).FindAllString(fmt.Sprint(err), -1)
	if diff := cmp.Diff([]string{
		"f:3: metadata.name", "f:4: metadata.region", "f:5: metadata.version",
		"f:8: nodeGroups[1].name", "f:9: nodeGroups[0].efaEnabled", "f:9: nodeGroups[1].efaEnabled",
		"f:13: nodeGroups[0].securityGroups.attachIDs[1]",
	}, got); diff != "" {
		t.Errorf("%s\n%v", diff, err)
	}
}

func TestFilesThatAreNotAValidClusterConfig(t *testing.T) {
	for text, want := range map[string]string{
		"kind: WindowsNodes": "not read as", "[a": "not read as", "": "not read as",
		"apiVersion: eksctl.io/v1alpha4\nkind: ClusterConfig\nx: y": `f:1: apiVersion: "eksctl.io/v1alpha4" is not allowed`,
		head + "metadata: {}":      "f:4: metadata: is already set on line 3",
		head + "addons: &a [*a]\n": "nested more than",
	} {
		if _, err := translate(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAnExistingCluster(t *testing.T) {
	text := head + "iam: {withOIDC: true}\nkarpenter: {version: '1'}\n" +
		"managedNodeGroups: [{name: Old, amiFamily: Bottlerocket}, {name: win, " + core + "}]"
	_, err := translate(text, Options{})
	refused, _ := errors.AsType[*RefusedError](err)
	if refused == nil || refused.Cluster.Cluster != "shop" ||
		!slices.Equal(refused.Groups, []string{"Old"}) || !strings.HasSuffix(err.Error(), "--exclude Old") {
		t.Fatal(err)
	}
	result, err := refused.Without([]string{"Old"})
	if err != nil || len(result.Config.Pools) != 1 || result.Config.EKS.LinuxPools != nil {
		t.Fatal(result, err)
	}
	notes := strings.Join(result.Notes, "\n")
	if !strings.Contains(notes, "iam, karpenter: dormer assumes that this describes") || !strings.Contains(notes, "Group Old exists") {
		t.Error(notes)
	}
	for _, options := range []Options{{Include: []string{"w*"}}, {Exclude: []string{"Old"}}} {
		if chosen, err := translate(text, options); err != nil || !cmp.Equal(chosen.Config, result.Config) {
			t.Errorf("%+v gives %v", options, err)
		}
	}
	if _, err := translate(head+managed(core), Options{Exclude: []string{"h"}}); err == nil ||
		!strings.Contains(err.Error(), "--exclude h: matches no group") {
		t.Error(err)
	}
	_, err = translate(text+"\nvcp: {}", Options{})
	if !errors.As(err, &refused) || refused.Cluster != nil {
		t.Errorf("a problem outside the groups gives %v", err)
	}
}

// The examples are eksctl's, so the project does not contain them. DORMER_EKSCTL names a checkout of it.
func TestEksctlsOwnExamples(t *testing.T) {
	folder := inputs.Eksctl.FolderOrSkip(t)
	files, _ := filepath.Glob(filepath.Join(folder, "examples", "*.yaml"))
	pages, _ := filepath.Glob(filepath.Join(folder, "userdocs", "src", "usage", "*.md"))
	counts := map[string]int{}
	for _, path := range append(files, pages...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts := []string{string(data)}
		if slices.Contains(pages, path) {
			texts = nil
			for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
				if strings.Contains(block[1], "amiFamily: Windows") && strings.Contains(block[1], kind) {
					texts = append(texts, block[1])
				} else if strings.Contains(block[1], "amiFamily: Windows") {
					texts = append(texts, head+block[1])
				}
			}
		}
		for _, text := range texts {
			for _, create := range []bool{true, false} {
				isWindows := strings.Contains(text, "amiFamily: Windows")
				result, err := translate(text, Options{New: create})
				counts[fmt.Sprintf("Windows %t, new %t, loads %t", isWindows, create, err == nil)]++
				if err == nil {
					wantRoundTrip(t, result.Config)
					continue
				}
				t.Logf("%s, new %t:\n%v", filepath.Base(path), create, err)
				_, byName := errors.AsType[*RefusedError](err)
				if isWindows || !byName || strings.Contains(err.Error(), "unknown field") {
					t.Errorf("%s, new %t: %v", path, create, err)
				}
			}
		}
	}
	t.Log(counts)
	if counts["Windows true, new true, loads true"] == 0 {
		t.Error("there is no Windows example in", folder)
	}
}
