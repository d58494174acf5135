package kubeadm

import (
	"context"
	"errors"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
)

// Draft adds the host settings to a new dormer.yaml, with an example for each one that the flags did not set.
func (*Cluster) Draft(_ context.Context, _ platform.Request, draft *platform.Draft, _ platform.Prompter) error {
	if draft.Flags.Size != config.DefaultSize || draft.Flags.InstanceType != config.DefaultInstanceType {
		return errors.New("--size and --instance-type: on kubeadm you supply the machines; use --host, or check --context")
	}
	draft.Pools[0].AllowReboot = draft.Flags.AllowReboot
	draft.AddComments(config.Comments{
		"pools.allowReboot": {Example: "true", Inline: "A host without the Containers feature needs one restart."},
		"pools.hosts": {
			Inline:  `dormer joins these over SSH. Others can join with "dormer export join-script".`,
			Example: "\n  - address: 10.0.0.21",
		},
		"ssh": {
			Inline:  "The defaults come from your SSH agent, ssh_config and known_hosts.",
			Example: "\n  user: Administrator\n  identityFile: ~/.ssh/id_ed25519",
		},
	})
	return nil
}
