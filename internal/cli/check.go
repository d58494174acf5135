package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
	"dormer.dev/dormer/internal/network/calico"
	"dormer.dev/dormer/internal/network/flannel"
	"dormer.dev/dormer/internal/platform/azure"
	"dormer.dev/dormer/internal/platform/eks"
	"dormer.dev/dormer/internal/registry"
	"dormer.dev/dormer/internal/report"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

var rules = slices.Concat(check.Common, flannel.Rules, calico.Rules, kubeproxy.Rules, eks.Rules, azure.Rules)

const never check.Severity = "never"

const noTaint = "none"

type checkOptions struct {
	live, images, allowPartial, full, noCloud, hosts bool
	release                                          int
	taints, ignore                                   []string
	failOn                                           check.Severity
	symptom, pod, node, explain                      string
}

func (a *app) checkCommand() *cobra.Command {
	options := checkOptions{failOn: check.Error}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Say what is wrong in a mixed cluster, or would be, and how to mend it",
		Long: `Check the live cluster, or files: manifests, folders, kustomizations, dumps,
bundles, and - for standard input. It changes nothing.

Where the input has no Windows node, it judges against the one that "dormer apply" would add.`,
		Example: `  dormer check
  helm template app ./chart | dormer check -
  dormer check --symptom dns --pod shop/iis-7d9f8-x2x4z
  dormer check --hosts
  dormer check --windows 2025 --images
  dormer check --explain may-land-on-windows`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			paths = expandWildcards(paths)
			if cmd.Flags().Changed("explain") {
				return a.explain(options.explain)
			}
			if err := validateRelease(cmd, options.release); err != nil {
				return err
			}
			return a.check(cmd.Context(), paths, options)
		},
	}
	a.addCommonFlags(cmd, sarifFormat)
	flags := cmd.Flags()
	flags.BoolVar(&options.live, "live", false, "Check the files on top of the live cluster")
	flags.StringVarP(&a.namespace, "namespace", "n", "", "Leave out what concerns only another `NAMESPACE`")
	flags.BoolVar(&options.images, "images", false, "Ask registries what each image is built for")
	flags.BoolVar(&options.hosts, "hosts", false, hostsUsage)
	flags.BoolVar(&options.noCloud, "no-cloud", false, noCloudUsage)
	flags.IntVar(&options.release, "windows", 0, "List what would not run on Windows Server `YEAR`, and assume that where there is no Windows node (default: the configuration's, or 2022)")
	flags.StringSliceVar(&options.taints, "taint", nil, "A `TAINT` of the assumed node, or none (default: the configuration's, or "+config.DefaultTaint+")")
	flags.StringSliceVar(&options.ignore, "ignore", nil, "Hide a `RULE`, or RULE=NAMESPACE/NAME for one object; may be repeated")
	addChoice(cmd, &options.failOn, "fail-on", "", "Exit with 1 for a finding this bad", append(slices.Clone(check.Severities), never)...)
	flags.BoolVar(&options.allowPartial, "allow-partial", false, "Do not exit with 2 where a read is forbidden or a host is not seen")
	addChoice(cmd, &options.symptom, "symptom", "", "List each possible cause of this", slices.Sorted(maps.Keys(check.SymptomChoices))...)
	flags.StringVar(&options.pod, "pod", "", "Only what can bear on this `[NAMESPACE/]POD`")
	flags.StringVar(&options.node, "node", "", "Only what can bear on this `NODE`")
	flags.BoolVar(&options.full, "full", false, "Show every finding with its own fix, and every rule that could not look")
	flags.StringVar(&options.explain, "explain", "", "Describe a `RULE`, or list all")
	var names []string
	for _, rule := range rules {
		names = append(names, rule.Name)
	}
	for _, flag := range []string{"explain", "ignore"} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	}
	return cmd
}

func (a *app) explain(name string) error {
	if name == "all" {
		show(a, report.NewRules(rules), a.out.RuleList)
		return nil
	}
	rule, err := check.Lookup(rules, name)
	if err == nil {
		show(a, report.NewRule(*rule), a.out.Rule)
	}
	return err
}

func (o checkOptions) validate(offline bool) error {
	if o.images && offline {
		return errors.New("--images asks registries, which --offline forbids")
	}
	for _, taint := range o.taints {
		if !config.IsTaint(taint) && !slices.Equal(o.taints, []string{noTaint}) {
			return fmt.Errorf("--taint %q: %s; or %s alone", taint, config.AllowedTaints, noTaint)
		}
	}
	for _, entry := range o.ignore {
		name, _, _ := strings.Cut(entry, "=")
		if _, err := check.Lookup(rules, name); err != nil {
			return fmt.Errorf("--ignore: %w", err)
		}
	}
	return nil
}

// pools are those of the configuration, or the one that `init` would write, with the flags laid over them.
func (o checkOptions) pools(c *config.Config) []config.Pool {
	pools := slices.Clone(c.Pools)
	if len(pools) == 0 {
		pools = []config.Pool{{Name: "win", Windows: windows.Server2022, Taints: []string{config.DefaultTaint}}}
	}
	for i := range pools {
		pools[i].Windows = cmp.Or(windows.Release(o.release), pools[i].Windows)
		if o.taints != nil {
			pools[i].Taints = slices.DeleteFunc(slices.Clone(o.taints), func(taint string) bool { return taint == noTaint })
		}
	}
	return pools
}

// liveInput reads the cluster. What is forbidden across it is looked for in the user's own namespace.
func (a *app) liveInput(ctx context.Context, c *config.Config, noCloud bool) (snapshot.Input, error) {
	s, err := a.open(ctx, loaded(c))
	if err != nil {
		return snapshot.Input{}, err
	}
	own, _, _ := a.connection.ToRawKubeConfigLoader().Namespace()
	input := snapshot.Input{Client: s.client, Namespace: cmp.Or(a.namespace, own), Management: s.managementInput()}
	if !noCloud {
		input.Cloud = s.cloud
	}
	return input, nil
}

const noCloudUsage = "Do not read the cluster's side in AWS"

func (a *app) check(ctx context.Context, paths []string, options checkOptions) error {
	if err := options.validate(a.offline); err != nil {
		return err
	}
	c, err := a.loadConfigIfAny()
	if err != nil && (len(paths) == 0 || options.live || options.hosts) {
		c, err = a.withoutExistingGroups(ctx, err)
	}
	if _, isEksctls := errors.AsType[*eksctl.RefusedError](err); err != nil && !isEksctls && a.fileNamed && len(paths) == 0 {
		return fmt.Errorf("%w\n-f names dormer's own configuration; to check manifests: dormer check %s", err, a.file)
	} else if err != nil {
		return err
	}
	var input snapshot.Input
	if len(paths) == 0 || options.live || options.hosts {
		input, err = a.liveInput(ctx, c, options.noCloud)
		if err != nil {
			return err
		}
	}
	if options.hosts {
		input.Machines = hostReader{app: a, config: c, overSSH: true, only: options.node}.read
	}
	tuneCollector()
	input.Paths, input.Stdin = paths, a.in
	seen, err := examine(ctx, input)
	if err != nil {
		return err
	}
	files := seen.Files
	if len(paths) > 0 && files.Files == 0 && len(files.Problems) == 0 {
		return fmt.Errorf("there is no Kubernetes object in %s", cmp.Or(words.List(slices.DeleteFunc(paths, func(path string) bool { return path == "-" })), "the standard input"))
	}
	known := check.Options{
		Pools: options.pools(c), Configured: c.Pools, LeaveAlone: c.LeaveAlone, Problems: files.Problems, OnlyHost: options.node,
		Move: check.Move{Release: windows.Release(options.release), Pools: c.Pools},
	}
	if options.images {
		images := check.ImagesToRead(seen)
		a.progress.Progress("", "Asking registries about "+words.Count(len(images), "image"))
		known.Images, err = registry.Read(ctx, images)
		if err != nil {
			return err
		}
	}
	in := check.NewInput(seen, known)
	result := check.Run(in, rules)
	if err := options.narrow(result, seen, a.namespace); err != nil {
		return err
	}
	shown := report.NewCheck(in, files, result, options.symptom)
	if !in.Assumes() && options.taints != nil {
		shown.Notes = append(shown.Notes, "--taint was not used: the input has Windows nodes of its own.")
	}
	shown.Notes = append(shown.Notes, options.absent(in, a.namespace)...)
	if a.format == sarifFormat {
		a.out.SARIF(shown, rules)
	} else {
		show(a, shown, func(shown report.Check) { a.out.Check(shown, options.full) })
	}
	if input.Client != nil && len(shown.Denied) > 0 && !options.allowPartial {
		return errors.New("some reads were forbidden, so the answer is incomplete; --allow-partial accepts that")
	} else if unseen := unseenHosts(seen); options.hosts && len(unseen) > 0 && !options.allowPartial {
		return fmt.Errorf("%s could not be seen, so the answer is incomplete; --allow-partial accepts that", words.List(unseen))
	} else if options.failOn != never && slices.ContainsFunc(result.Findings, func(f *check.Finding) bool { return f.Severity.AtLeast(options.failOn) }) {
		return errNo
	}
	return nil
}

// narrow keeps what the flags ask for.
func (o checkOptions) narrow(result *check.Result, seen *snapshot.Snapshot, namespace string) error {
	if namespace != "" {
		if seen.Namespace(namespace) == nil && seen.Covers(cluster.Namespaces, "") {
			return fmt.Errorf("--namespace: the cluster has no namespace %q", namespace)
		}
		result.OnlyNamespace(namespace)
	}
	if o.pod != "" {
		pod, err := findPod(seen, namespace, o.pod)
		if err != nil {
			return fmt.Errorf("--pod: %w", err)
		}
		result.OnlyPod(pod)
	}
	if o.node != "" {
		// A node that never registered is just what not-ready is asked about.
		if seen.Node(o.node) == nil && seen.Covers(cluster.Nodes, "") && o.symptom != "not-ready" && !slices.ContainsFunc(seen.Hosts, func(h snapshot.Host) bool { return h.Name == o.node }) {
			return fmt.Errorf("--node: there is no node %q", o.node)
		}
		result.OnlyNode(o.node)
	}
	result.Ignore(func(f *check.Finding) bool {
		return slices.Contains(o.ignore, f.Rule) || slices.Contains(o.ignore, f.Rule+"="+f.Object.Key())
	})
	return nil
}

// absent names what the flags ask about and the input lacks, since the answer then leaves most findings out.
func (o checkOptions) absent(in *check.Input, namespace string) (notes []string) {
	if namespace != "" && in.Namespace(namespace) == nil && !slices.ContainsFunc(in.Subjects, func(w *check.Subject) bool { return w.Ref.Namespace == namespace }) {
		notes = append(notes, fmt.Sprintf("The input has no workload in the namespace %s.", namespace))
	}
	if o.node != "" && in.Node(o.node) == nil && in.Covers(cluster.Nodes, "") {
		notes = append(notes, fmt.Sprintf("%s has not registered, so nothing in the cluster speaks of it. Its kubelet's log says why.", o.node))
	} else if o.node != "" && in.Node(o.node) == nil {
		notes = append(notes, fmt.Sprintf("The input has no node %s, so findings about single workloads are left out.", o.node))
	}
	return notes
}

func findPod(seen *snapshot.Snapshot, namespace, name string) (*snapshot.Pod, error) {
	if before, after, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = before, after
	}
	var found *snapshot.Pod
	for i := range seen.Pods {
		if pod := &seen.Pods[i]; pod.Name != name || namespace != "" && pod.Namespace != namespace {
			continue
		} else if found != nil {
			return nil, fmt.Errorf("both %s and %s have a pod %q; write NAMESPACE/%[3]s", found.Namespace, pod.Namespace, name)
		}
		found = &seen.Pods[i]
	}
	if found == nil {
		return nil, fmt.Errorf("the input holds no pod %q", cluster.Pods.Named(namespace, name).Key())
	}
	return found, nil
}
