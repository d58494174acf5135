package golden

import "testing"

func TestAMistakeOnTheCommandLineIsToldWhatToDo(t *testing.T) {
	u := userOf(t, "recorded/flannel-applied", "")
	for line, want := range map[string]string{
		"plan dormer.yaml":                  `takes no arguments, but got "dormer.yaml"`,
		"check typo":                        "there is no file or folder typo; check the path",
		"show typo":                         "there is no file or folder typo; check the path",
		"status --kubeconfig typo":          "there is no file or folder typo; check the path",
		"bundle --out typo/cluster.json":    "create its folder first",
		"apply --plan saved --no-verify":    "--no-verify cannot be used with --plan",
		"mirror --check --folder typo":      "typo is not a mirror folder, because it has no mirror.json; pass --folder",
		"remove":                            "name what to remove with --host",
		"remove --all --pool win":           "leave out --host and --pool",
		"export join-script --pool unknown": "--pool must name a pool of dormer.yaml; use win",
	} {
		u.isRefused(line, want)
	}
}
