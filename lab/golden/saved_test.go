package golden

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	planLine   = "plan --offline --skip-hosts"
	removeLine = "remove --skip-hosts"
	// A replay accepts no write, so a saved removal is only planned again and compared.
	savedRemoval = "remove --skip-hosts --dry-run --force --plan "
)

func TestASavedPlanIsShownAsItWasPlanned(t *testing.T) {
	for name, lines := range map[string][]string{
		"flannel-fresh": {planLine, planLine + " --until flannel/vni --no-verify"},
		"flannel-applied": {
			planLine, removeLine + " --host win-1", removeLine + " --host win-2 --forget", removeLine + " --all --restore --no-verify",
		},
		"calico-applied":    {removeLine + " --all"},
		"eks-applied":       {removeLine + " --all"},
		"eks-new-fresh":     {planLine},
		"eks-new-applied":   {removeLine + " --delete-cluster shop"},
		"azure-applied":     {removeLine + " --all"},
		"azure-new-fresh":   {planLine},
		"azure-new-applied": {removeLine + " --delete-cluster fleet/myazurecluster"},
	} {
		for _, line := range lines {
			t.Run(name+"/"+line, func(t *testing.T) {
				u := userOf(t, "recorded/"+name, "")
				printed := map[string]string{}
				for _, form := range []string{"", " --full", " -o json"} {
					printed[form] = u.runs(line + form + " --out change.plan").stdout
				}
				u.must(os.Remove("dormer.yaml"))
				next := "dormer apply --plan change.plan"
				if strings.HasPrefix(line, "remove") {
					next = "dormer remove --plan change.plan"
					if diff := cmp.Diff(printed[""], u.runs(savedRemoval+"change.plan").stdout); diff != "" {
						t.Errorf("planned again:\n%s", diff)
					}
				}

				u.must(os.Remove("kubeconfig"))
				u.write("dormer.yaml", "not a configuration")
				u.finds(u.runs("show change.plan").stdout, printed[""], "To run it:   "+next, "Saved at:    20")
				u.finds(u.runs("show change.plan --full").stdout, printed[" --full"])
				var shown document
				u.must(json.Unmarshal([]byte(u.runs("show change.plan -o json").stdout), &shown))
				if diff := cmp.Diff(parsePlan(t, printed[" -o json"]), &shown); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestASavedRemovalIsRefusedAfterAChange(t *testing.T) {
	const rebuilt = "-- cluster.yaml --\nkind: Namespace\nmetadata: {name: kube-system, uid: rebuilt}\n"
	const otherManagement = "-- management.yaml --\nkind: Namespace\nmetadata: {name: kube-system, uid: other}\n"
	const nodeGone = "-- cluster.yaml --\nkind: Node\nmetadata: {name: win-2}\n$delete: true\n"
	const nodeReplaced = "-- cluster.yaml --\nkind: Node\nmetadata: {name: win-1, uid: another}\n"
	for name, c := range map[string]struct{ fixture, target, change, want string }{
		"a node has gone":          {"flannel-applied", "--all", nodeGone, "step drain/win-2 is no longer needed"},
		"a node was replaced":      {"flannel-applied", "--host win-1", nodeReplaced, "the node win-1 has been replaced"},
		"kubeadm, rebuilt":         {"flannel-applied", "--host win-1", rebuilt, "is rebuilt; check --context, or make a new plan"},
		"EKS, rebuilt":             {"eks-applied", "--all", rebuilt, "is rebuilt;"},
		"EKS deletion, rebuilt":    {"eks-new-applied", "--delete-cluster shop", rebuilt, "is rebuilt;"},
		"Azure, rebuilt":           {"azure-applied", "--all", rebuilt, "is rebuilt;"},
		"Azure deletion, rebuilt":  {"azure-new-applied", "--delete-cluster fleet/myazurecluster", rebuilt, "is rebuilt;"},
		"Azure deletion, new home": {"azure-new-applied", "--delete-cluster fleet/myazurecluster", otherManagement, "this one is other;"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "removal.plan")
			userOf(t, "recorded/"+c.fixture, "").runs(removeLine + " " + c.target + " --out " + path)
			userOf(t, "recorded/"+c.fixture, c.change).isRefused("remove --yes --allow-outage --plan "+path, c.want)
		})
	}
}

func TestARemovalIsSavedWithoutAConfiguration(t *testing.T) {
	for fixture, flags := range map[string]string{
		"flannel-applied":   "--host win-1 --forget",
		"eks-applied":       "--all --eks-cluster lab --region eu-west-1",
		"eks-new-applied":   "--delete-cluster shop --region eu-west-1",
		"azure-applied":     "--all --azure-cluster fleet/myazurecluster",
		"azure-new-applied": "--delete-cluster fleet/myazurecluster",
	} {
		t.Run(fixture, func(t *testing.T) {
			u := userOf(t, "recorded/"+fixture, "")
			u.must(os.Remove("dormer.yaml"))
			if strings.Contains(flags, "--region") {
				u.must(os.Remove("kubeconfig"))
			}
			planned := u.runs(removeLine + " " + flags + " --out removal.plan").stdout
			if diff := cmp.Diff(planned, u.runs(savedRemoval+"removal.plan").stdout); diff != "" {
				t.Error(diff)
			}
			u.finds(u.runs("show removal.plan").stdout, "Planned as:  dormer remove --dry-run "+strings.Join(strings.Fields(flags)[:2], " "))
		})
	}
}

func TestASavedPlanIsCarriedOutOnlyByItsOwnCommand(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	u.runs(planLine + " --out change.plan")
	u.runs(removeLine + " --host win-1 --yes --out removal.plan")
	u.isRefused("apply --yes --plan removal.plan", "removal.plan is a plan for `dormer remove`")
	u.isRefused("remove --yes --plan change.plan", "change.plan is a plan for `dormer apply`")
	u.isRefused("remove --yes --plan removal.plan --all", "--all cannot be used with --plan")
	u.isRefused("remove --yes --plan removal.plan --skip-hosts", "--skip-hosts needs --dry-run or --out")
	u.isRefused("remove --yes --all --out=", "name a file")
	u.isRefused("apply --yes --plan=", "name a file")

	u.write("wider.plan", strings.Replace(u.read("removal.plan"), `"win-1"`, `"win-1", "win-2"`, 1))
	u.isRefused("remove --yes --plan wider.plan", "step drain/win-2 is new")
	u.write("unclear.plan", strings.Replace(u.read("removal.plan"), `"remove": {`, `"remove": {"all": true,`, 1))
	u.isRefused("remove --yes --plan unclear.plan", "unclear.plan is damaged")
}

func TestARefusedPlanIsNotSaved(t *testing.T) {
	u := userOf(t, "kubeadm/refused-remove-bare-pod", "")
	u.isRefused(removeLine+" --all --out removal.plan", "could never evict")
	u.isRefused(planLine+" --namespace missing --out change.plan", `--namespace: the cluster has no namespace "missing"`)
	if saved, _ := filepath.Glob("*.plan"); len(saved) > 0 {
		t.Errorf("saved %v", saved)
	}
}

func TestASavedPlanKeepsTheNamespaceOfItsProbes(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	u.runs(planLine + " --namespace default --out change.plan")
	u.finds(u.runs("show change.plan").stdout, "dormer plan --namespace default")
	u.write("change.plan", strings.Replace(u.read("change.plan"), `"namespace": "default"`, `"namespace": "gone"`, 1))
	u.isRefused("apply --plan change.plan", `no namespace "gone"`)
	u.finds(u.runs("apply --plan change.plan --namespace default").stdout, "Nothing to do")
}
