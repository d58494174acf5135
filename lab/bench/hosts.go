package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/winhost"
)

func (b *bench) hosts(ctx context.Context) error {
	printHeading("apply, on the lab's simulated hosts")
	one, err := b.apply(ctx, "1 host", 1)
	if err != nil {
		return err
	}
	twenty, err := b.apply(ctx, "20 hosts", 20)
	if err == nil {
		printRatio(twenty, one, noTarget)
	}
	return err
}

// apply times the whole job in a new lab.
func (b *bench) apply(ctx context.Context, name string, hosts int) (_ usage, err error) {
	l, err := lab.Start(ctx, lab.Options{Hosts: hosts})
	if err != nil {
		return usage{}, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	var names []string
	for i, host := range l.Hosts {
		// Otherwise the time would include a simulated restart, whose duration is arbitrary.
		host.Change(func(s *winhost.State) { s.Containers = "Installed" })
		names = append(names, fmt.Sprint("win-", i+1))
	}
	file := l.Path("dormer.yaml")
	pools := "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools:\n  - name: win\n    windows: 2022\n    hosts: [" +
		strings.Join(names, ", ") + "]\n"
	if err := os.WriteFile(file, []byte(pools+l.Settings()), 0o600); err != nil {
		return usage{}, err
	}
	env := append(l.Env(), "KUBECONFIG="+l.Kubeconfig(controlplane.Operator))
	took, err := b.measureAll(ctx, command{
		name: name, program: b.dormer, args: "apply --yes --allow-outage -f " + file, env: env, rounds: 1, verify: contains("checks pass"),
	})
	if err != nil {
		return usage{}, err
	}
	if _, err := b.time(ctx,
		command{program: b.dormer, args: "plan --exit-code -f " + file, env: env, verify: contains("Nothing to do")}); err != nil {
		return usage{}, fmt.Errorf("a second plan: %w", err)
	}
	return took[0], verifyJoined(ctx, l)
}

func verifyJoined(ctx context.Context, l *lab.Lab) error {
	nodes, err := l.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=" + string(corev1.Windows)})
	if err != nil {
		return err
	}
	ready := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool {
		return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
	})
	if len(ready) != len(l.Hosts) {
		return fmt.Errorf("%d of %d hosts are Ready nodes", len(ready), len(l.Hosts))
	}
	if linuxPods := l.Registry.TakeMisplacedPods(); len(linuxPods) > 0 {
		return fmt.Errorf("these Linux pods were bound to Windows: %v", linuxPods)
	}
	return nil
}
