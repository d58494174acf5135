// Package eksctl translates eksctl's files and flags to dormer's configuration. It does no I/O.
package eksctl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

const (
	apiVersion = "eksctl.io/v1alpha5"
	kind       = "ClusterConfig"
)

// Options select the parts of a ClusterConfig to translate.
type Options struct {
	// New means that dormer creates the cluster. Otherwise the cluster's fields describe an existing cluster.
	New bool
	// Include and Exclude choose groups by name, with the patterns of path.Match.
	Include, Exclude []string
	// NoGroups skips all node groups.
	NoGroups bool
	// Existing names node groups that another tool created. They are skipped.
	Existing []string

	// flagNotes are notes about the command's flags.
	flagNotes []string
	// flaggedLeaveAlone is the value of --leave-alone. It adds to the list in the file.
	flaggedLeaveAlone []string
}

// Result is a translated configuration.
type Result struct {
	Config *config.Config
	// Notes say what dormer does differently from eksctl.
	Notes []string
}

// Source is a ClusterConfig, from a file or from flags.
type Source struct {
	// file is empty for flags.
	file string
	root *config.Value
}

// Parse reads a file. It returns nil and no error if the file is not a ClusterConfig.
func Parse(name string, data []byte) (*Source, error) {
	root, err := config.ParseTree(name, data)
	identifiesEksctl := func(v *config.Value) bool {
		return v.Key == "kind" && v.Text == kind || v.Key == "apiVersion" && strings.HasPrefix(v.Text, "eksctl.io/")
	}
	if root == nil || !slices.ContainsFunc(root.Items, identifiesEksctl) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &Source{name, root}, nil
}

// RefusedError lists every invalid or unsupported setting, by its name in eksctl.
type RefusedError struct {
	// Cluster is set if all problems are in node groups of a file. Groups then names those groups.
	Cluster *config.EKS
	Groups  []string

	source   *Source
	options  Options
	problems []config.Problem
}

func (e *RefusedError) Error() string {
	if e.source.file == "" {
		return strings.Join(lists.Map(e.problems, config.Problem.String), "\n")
	}
	text := (&config.Error{File: e.source.file, Problems: e.problems}).Error()
	if e.Cluster != nil {
		text += "\nTo skip node groups that dormer should not create, " +
			"run `dormer eksctl create nodegroup` or `dormer init --from` with --exclude " + strings.Join(e.Groups, ",")
	}
	return text
}

// Without translates again, and skips the node groups that another tool created.
func (e *RefusedError) Without(existing []string) (*Result, error) {
	options := e.options
	options.Existing = existing
	return e.source.Translate(options)
}

// Translate returns a valid configuration, or a *RefusedError.
func (s *Source) Translate(options Options) (*Result, error) {
	t := &translation{
		reader:  reader{failed: map[string]bool{}, read: map[*config.Value][]string{}, origins: map[string]value{}},
		Options: options, fromFlags: s.file == "",
		config: &config.Config{
			APIVersion: config.APIVersion, Kind: config.Kind, Platform: "eks", Pools: []config.Pool{}, EKS: config.EKS{Connect: config.ConnectByAWS},
		},
	}
	root := value{s.root, &t.reader}
	t.origins[""] = root
	if t.fromFlags {
		t.config.Origin = config.EksctlFlags
	} else {
		t.config.Origin = config.EksctlFile
		t.header(root)
	}
	if len(t.problems) == 0 {
		t.cluster(root)
		t.groups(root)
		root.finish()
		t.generateNames()
		// These come after the generated names, which must not depend on them.
		t.keepPodIMDS()
		t.config.LeaveAlone = t.leaveAlone(t.annotations)
		t.validate(t.config)
	}
	if len(t.problems) == 0 {
		t.noteDefaults()
		return &Result{t.config, slices.Concat(options.flagNotes, t.formatNotes())}, nil
	}
	slices.SortStableFunc(t.problems, func(a, b config.Problem) int { return cmp.Compare(a.Line, b.Line) })
	refused := &RefusedError{source: s, options: options, problems: t.problems}
	if groups := t.invalidGroups(); groups != nil && !t.New && !t.fromFlags {
		refused.Cluster, refused.Groups = &t.config.EKS, groups
	}
	return nil, refused
}

// translation is the state of one Translate.
type translation struct {
	reader
	Options
	fromFlags bool
	config    *config.Config

	// subnets are those that the source lists, and isolated is set for a privateCluster.
	subnets  []subnet
	isolated bool
	// annotations are those under metadata.
	annotations value
	// chosen are the groups that were read.
	chosen []value
}

// header checks apiVersion and kind.
func (t *translation) header(root value) {
	for _, line := range [][2]string{{"apiVersion", apiVersion}, {"kind", kind}} {
		v := root.field(line[0])
		if !v.isSet() {
			v.fail("is missing; use " + line[1])
		} else if v.Text != line[1] {
			v.fail(fmt.Sprintf("%q is not allowed; use %s", v.Text, line[1]))
		}
	}
}

// invalidGroups names the node groups that have problems. It returns nil if any problem is outside a named group.
func (t *translation) invalidGroups() (names []string) {
	for _, problem := range t.problems {
		group, found := lists.Lookup(t.chosen, func(group value) bool { return strings.HasPrefix(problem.Field+".", group.Field+".") })
		if !found || group.field("name").Text == "" {
			return nil
		}
		names = append(names, group.field("name").Text)
	}
	return lists.Unique(names)
}

// noteDefaults adds notes about the differences from eksctl that no single field causes.
func (t *translation) noteDefaults() {
	c := t.config
	if len(c.Pools)+len(c.EKS.LinuxPools) > 0 {
		t.note("dormer calls AWS directly, so eksctl finds no CloudFormation stack; use `dormer remove` to delete what it creates. " +
			"Volumes are encrypted, and nodes get the label " + config.PoolLabel + " in place of alpha.eksctl.io/nodegroup-name.")
	}
	if len(c.Pools) == 0 && (t.New || !t.NoGroups) {
		t.note("There is no Windows node group. dormer still turns on Windows IPAM for the cluster, if it is off.")
	}
	if !t.New {
		return
	}
	t.note("The cluster gets the add-ons " + strings.Join(addOns, ", ") + ", and no metrics-server.")
	if len(c.EKS.LinuxPools) == 0 {
		t.note("CoreDNS runs only on Linux, so a cluster with no Linux group also gets the pool " + config.DefaultLinuxPool + " of two nodes. " +
			"After you add another Linux group, remove that pool with: " + t.removeLinux())
	}
}

func (t *translation) removeLinux() string {
	command := "dormer remove --pool " + config.DefaultLinuxPool + " --eks-cluster " + t.config.EKS.Cluster
	if region := t.config.EKS.Region; region != "" {
		command += " --region " + region
	}
	return command
}
