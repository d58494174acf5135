package cli

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// bundled is what `bundle` says of the file that it wrote.
type bundled struct {
	File   string   `json:"file"`
	Nodes  int      `json:"nodes"`
	Pods   int      `json:"pods"`
	Denied []string `json:"denied"`
	// Hosts counts the machines' own reports, and NotSeen names the machines that gave none.
	Hosts   int      `json:"hosts,omitempty"`
	NotSeen []string `json:"notSeen,omitempty"`
}

type bundleOptions struct {
	file                                   string
	allowPartial, noCloud, includeMessages bool
}

func (a *app) bundleCommand() *cobra.Command {
	var options bundleOptions
	hosts := hostReader{app: a}
	cmd := &cobra.Command{
		Use:   "bundle",
		Short: "Write what check reads to a file, with free text withheld",
		Long: `Write the objects that "dormer check" reads to one file, for support or for a closed network.
"dormer check FILE" then finds what it would find live.

The file holds names, labels, images, mount paths and addresses as they are. It holds no Secret.
Of messages, logs, commands, variables, annotations and ConfigMaps it holds only what dormer
recognises: known phrases and settings, error codes, addresses and the names of objects. The rest
is left out, or marked <withheld>.

It writes nothing to the cluster, but for the pods of --host-pod.`,
		Example: "  dormer bundle --out cluster.json.gz\n  dormer check cluster.json.gz",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.file == "" {
				options.file = time.Now().UTC().Format("dormer-bundle-20060102-150405.json.gz")
			}
			return a.bundle(cmd.Context(), options, hosts)
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().BoolVar(&options.noCloud, "no-cloud", false, noCloudUsage)
	cmd.Flags().BoolVar(&hosts.overSSH, "hosts", false, hostsUsage)
	cmd.Flags().BoolVar(&hosts.inPods, "host-pod", false, "Read the same in a short-lived HostProcess pod on each Windows node that SSH has not reached; asks first")
	cmd.Flags().StringVar(&hosts.only, "node", "", "With --hosts or --host-pod: ask only this `NODE`")
	cmd.Flags().BoolVarP(&hosts.yes, "yes", "y", false, "Do not ask; required for --host-pod without a terminal")
	cmd.Flags().DurationVar(&a.timeout, "timeout", defaultTimeout, "How long to wait for each such pod")
	cmd.Flags().StringVar(&options.file, "out", "", "The new `FILE`, compressed if it ends in .gz, or - (default: dormer-bundle-TIME.json.gz)")
	cmd.Flags().StringVarP(&a.namespace, "namespace", "n", "", "The `NAMESPACE` in which to read what is forbidden across the cluster")
	cmd.Flags().BoolVar(&options.allowPartial, "allow-partial", false, "Do not exit with 2 where a read is forbidden or a host is not seen")
	cmd.Flags().BoolVar(&options.includeMessages, "include-messages", false,
		"Keep whole messages and error lines of logs. They can hold passwords, tokens and keys, which then go to whoever gets the file")
	return cmd
}

func (a *app) bundle(ctx context.Context, options bundleOptions, hosts hostReader) error {
	file, asksHosts := options.file, hosts.overSSH || hosts.inPods
	if hosts.only != "" && !asksHosts {
		return errors.New("--node picks the node for --hosts or --host-pod; pass one of them")
	}
	c, err := a.loadConfigIfAny()
	if err != nil {
		c, err = a.withoutExistingGroups(ctx, err)
	}
	if err != nil {
		return err
	}
	var destination *output.File
	if file != "-" {
		destination, err = a.prepareOutput(file, bundleOutput, c)
	}
	if err != nil {
		return err
	}
	input, err := a.liveInput(ctx, c, options.noCloud)
	if err != nil {
		return err
	}
	hosts.client, hosts.config = input.Client, c
	if asksHosts {
		input.Machines = hosts.read
	}
	var seen *snapshot.Snapshot
	write := func(out io.Writer) (err error) {
		input.Bundle = newBundle(out, c, options.includeMessages)
		seen, err = snapshot.Read(ctx, input, snapshot.ForRules)
		return err
	}
	if file == "-" {
		err, a.out = write(a.rawOut), a.errOut
	} else {
		err = destination.Stream(zippedFor(file, write))
	}
	if err != nil {
		return err
	}
	unseen := unseenHosts(seen)
	show(a, bundled{file, len(seen.Nodes), len(seen.Pods), append([]string{}, seen.Denied()...), len(seen.Hosts) - len(unseen), unseen}, func(b bundled) {
		held := []string{words.Count(b.Nodes, "node"), words.Count(b.Pods, "pod")}
		if asksHosts {
			held = append(held, words.Count(b.Hosts, "host report"))
		}
		a.out.Line(fmt.Sprintf("Wrote %s to %s.", words.List(held), b.File))
		a.out.Line(contents(options.includeMessages))
		for _, report := range seen.Hosts {
			if report.NotSeen != "" {
				a.out.Line(report.Name + " was not seen: " + report.NotSeen)
			}
		}
		a.out.Forbidden(b.Denied)
	})
	if len(seen.Denied()) > 0 && !options.allowPartial {
		return errors.New("some reads were forbidden, so the bundle is incomplete; --allow-partial accepts that")
	} else if len(unseen) > 0 && !options.allowPartial {
		return fmt.Errorf("%s could not be seen, so the bundle is incomplete; --allow-partial accepts that", words.List(unseen))
	}
	return nil
}

// newBundle knows the names of the rules, and the taints that check assumes where it sees no Windows node.
func newBundle(out io.Writer, c *config.Config, includeMessages bool) *snapshot.Bundle {
	bundle := &snapshot.Bundle{Out: out, IncludeMessages: includeMessages}
	for _, rule := range rules {
		bundle.Names = append(bundle.Names, rule.Name)
	}
	for _, pool := range (checkOptions{}).pools(c) {
		for _, taint := range pool.NodeTaints() {
			bundle.Names = append(bundle.Names, taint.Key, taint.Value)
		}
	}
	return bundle
}

// contents tells the user what to weigh before passing the file on.
func contents(includeMessages bool) string {
	if includeMessages {
		return "It holds whole messages, which can contain passwords, tokens and keys. It is JSON: read it before you pass it on."
	}
	return "It holds names, labels, images, paths and addresses. Text that dormer does not recognise is withheld; --include-messages keeps messages whole."
}

// zippedFor compresses what write writes, if the file's name asks for that.
func zippedFor(file string, write func(io.Writer) error) func(io.Writer) error {
	if !strings.HasSuffix(file, ".gz") {
		return write
	}
	return func(out io.Writer) error {
		zipped := gzip.NewWriter(out)
		return errors.Join(write(zipped), zipped.Close())
	}
}
