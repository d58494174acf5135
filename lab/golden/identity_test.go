package golden

import (
	"os"
	"strings"
	"testing"
)

const (
	otherCluster = "-- dormer.yaml --\ncluster: {id: 0-0-0}\n"
	noNamespaces = "-- cluster.yaml --\nkind: RecordedAPIServer\nforbidden: [namespaces]\n"
)

// connecting has the flags to test each command that uses dormer.yaml with a cluster.
var connecting = map[string][]string{
	"check":              {"", "--hosts", "--live kubeconfig", "--allow-partial"},
	"plan":               {"--offline --skip-hosts"},
	"apply":              {"--offline --yes"},
	"verify":             {""},
	"remove":             {"--all --yes", "--all --dry-run", "--pool win --out removal.plan"},
	"export manifests":   {""},
	"export terraform":   {""},
	"export join-script": {"", "--no-token"},
	"export user-data":   {""},
	"bundle":             {"", "--hosts", "--host-pod --yes", "--out -"},
	"mirror":             {""},
}

// exempt says why cluster.id does not stop the other commands.
var exempt = map[string]string{
	"status": "is documented to show any cluster",
	"init":   "reads no configuration",

	"show": offline, "pin": offline, "export diagnose-script": offline, "version": offline,

	"eksctl create cluster": eksctl, "eksctl create nodegroup": eksctl, "eksctl utils install-vpc-controllers": eksctl,
}

const (
	offline = "contacts no cluster"
	eksctl  = "reads only a ClusterConfig, which has no cluster.id"
)

// commandsUnder lists a command's subcommands through shell completion.
func (u user) commandsUnder(parent string) (names []string) {
	for line := range strings.Lines(command{}.run(u.T, append(strings.Fields("__complete "+parent), "")).stdout) {
		name, _, isCommand := strings.Cut(line, "\t")
		if isCommand && name != "help" && name != "completion" && !strings.HasPrefix(name, "-") {
			names = append(names, u.commandsUnder(strings.TrimSpace(parent+" "+name))...)
		}
	}
	if names == nil {
		return []string{parent}
	}
	return names
}

func TestEveryCommandRefusesAnotherCluster(t *testing.T) {
	for _, fixture := range []string{"flannel-applied", "eks-applied", "eks-new-applied", "azure-applied", "azure-new-applied"} {
		t.Run(fixture, func(t *testing.T) {
			u := userOf(t, "recorded/"+fixture, otherCluster)
			names := u.commandsUnder("")
			if len(names) != len(connecting)+len(exempt) {
				t.Errorf("each of these belongs in connecting or in exempt: %q", names)
			}
			for _, name := range names {
				if connecting[name] == nil && exempt[name] == "" {
					t.Errorf("say whether %s connects to a cluster", name)
				}
				// For these commands, the file alone says what to mirror.
				if name == "mirror" && (strings.HasPrefix(fixture, "eks") || fixture == "azure-new-applied") {
					continue
				}
				for _, flags := range connecting[name] {
					if refusal := u.isRefused(name+" "+flags, "dormer.yaml is for the cluster 0-0-0, and the one at"); refusal.stdout != "" {
						t.Errorf("%s%s", refusal.line, refusal.stdout)
					}
				}
			}
			if entries, _ := os.ReadDir("."); len(entries) != 2 {
				t.Errorf("want only dormer.yaml and the kubeconfig, got %v", entries)
			}
			u.finds(u.runs("status").stdout, "dormer.yaml is for another cluster")
		})
	}
}

func TestNoClusterIsCreatedOrDeletedForAnotherClustersFile(t *testing.T) {
	for fixture, lines := range map[string][]string{
		"recorded/eks-new-fresh":            {"apply --offline --yes", "export terraform"},
		"recorded/eks-new-applied":          {"remove --yes --delete-cluster shop"},
		"eks-new/delete-cluster-unreadable": {"remove --yes --delete-cluster shop"},
		"recorded/azure-new-fresh":          {"apply --offline --yes", "export manifests"},
		"recorded/azure-new-applied":        {"remove --yes --delete-cluster fleet/myazurecluster"},
		"azure-new/delete-half-done":        {"remove --yes --delete-cluster fleet/myazurecluster"},
	} {
		t.Run(fixture, func(t *testing.T) {
			u := userOf(t, fixture, otherCluster)
			for _, line := range lines {
				u.isRefused(line, "dormer.yaml is for the cluster 0-0-0")
			}
		})
	}
}

func TestAUserWhoCannotSeeWhichClusterItIs(t *testing.T) {
	const unknown = "dormer cannot tell whether this is it: you lack permission to get the namespace kube-system"
	t.Run("reads, and is told", func(t *testing.T) {
		u := userOf(t, "recorded/flannel-applied", otherCluster+noNamespaces)
		u.finds(u.runs("check --allow-partial").stderr, "Warning: ", unknown)
		u.finds(u.runs("bundle --allow-partial").stderr, "Warning: ", unknown)
		u.isRefused("bundle --allow-partial --host-pod --yes --out pods.json", "--host-pod runs pods as SYSTEM", unknown)
		u.isRefused("remove --all --yes", "namespaces")
		u.must(os.Remove("dormer.yaml"))
		if stderr := u.runs("check --allow-partial").stderr; stderr != "" {
			t.Errorf("without a file there is nothing to warn of, and check says %s", stderr)
		}
	})
	t.Run("deletes no cluster", func(t *testing.T) {
		userOf(t, "recorded/eks-new-applied", otherCluster+noNamespaces).isRefused("remove --yes --delete-cluster shop", unknown)
	})
}

// kubeadmFile turns the file of an EKS fixture into one for another platform.
const kubeadmFile = "-- dormer.yaml --\nplatform: kubeadm\neks: null\npools: [{name: win, windows: 2022}]\n"

func TestAFlagForAnotherPlatform(t *testing.T) {
	const status = "status --eks-cluster lab --region eu-west-1"
	t.Run("stops a plan, but not status", func(t *testing.T) {
		u := userOf(t, "recorded/eks-applied", kubeadmFile)
		u.isRefused("plan --offline --eks-cluster lab", "more than one platform: kubeadm and eks")
		u.finds(u.runs(status).stdout, "dormer.yaml is for another cluster")
	})
	t.Run("keeps the file's route to the API server", func(t *testing.T) {
		u := userOf(t, "recorded/eks-applied", kubeadmFile+"-- dormer.yaml --\neks: {jumpHost: 127.0.0.1}\n")
		u.isRefused(status, "jump host", "missing")
	})
}

func TestABundleHasTheCloudThatTheClusterShows(t *testing.T) {
	u := userOf(t, "recorded/eks-applied", kubeadmFile)
	u.finds(u.runs("bundle --allow-partial --out -").stdout, `"AWSAccount"`)
}

func TestThePlatformOfAClusterToDeleteIsNeverGuessed(t *testing.T) {
	t.Run("a pool for EKS names no account", func(t *testing.T) {
		u := userOf(t, "recorded/eks-new-applied", "")
		t.Setenv("AWS_REGION", "eu-west-1")
		u.write("dormer.yaml", "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\n"+
			"pools: [{name: win, windows: 2022, eks: {instanceTypes: [m6i.large]}}]\n")
		u.isRefused("remove --dry-run --delete-cluster shop", "--region")
		u.runs("remove --dry-run --delete-cluster shop --region eu-west-1")
	})
	t.Run("an AWS region contradicts a file for Azure", func(t *testing.T) {
		userOf(t, "recorded/azure-new-applied", "").
			isRefused("remove --dry-run --delete-cluster myazurecluster --region eu-west-1", "more than one platform")
	})
}
