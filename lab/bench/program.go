package bench

import (
	"context"
	"fmt"
	"os"

	"dormer.dev/dormer/lab/tools"
)

func (b *bench) size(context.Context) error {
	dormer, err := os.Stat(b.dormer)
	if err != nil {
		return err
	}
	kubectl, err := os.Stat(b.kubectl)
	if err != nil {
		return err
	}
	ratio := float64(dormer.Size()) / float64(kubectl.Size())
	fmt.Printf("\nSize\n  dormer %.1f MB / kubectl %.1f MB: %.2f x%s\n",
		megabytes(dormer.Size()), megabytes(kubectl.Size()), ratio, target(1.2).verdict(ratio))
	return nil
}

func (b *bench) startUp(ctx context.Context) error {
	const rounds = 51
	printHeading("Start-up")
	took, err := b.measureAll(ctx,
		command{name: "dormer version", program: b.dormer, args: "version", rounds: rounds, verify: contains("installs containerd")},
		command{
			name: "kubectl version --client", program: b.kubectl, args: "version --client",
			rounds: rounds, verify: contains("Client Version: v" + tools.Newest),
		},
	)
	if err == nil {
		printRatio(took[0], took[1], 1)
	}
	return err
}
