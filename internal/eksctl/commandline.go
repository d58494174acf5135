package eksctl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
)

// CommandLine is a command's flags, once they are parsed.
type CommandLine struct {
	command Command
	set     *pflag.FlagSet
	// File is the value of -f.
	File    string
	options Options
}

// AddFlags adds eksctl's flags for a command.
func AddFlags(command Command, set *pflag.FlagSet) *CommandLine {
	l := &CommandLine{command: command, set: set, options: Options{New: command == CreateCluster, NoGroups: command == InstallVPCControllers}}
	set.StringVarP(&l.File, "config-file", "f", "", "A ClusterConfig `FILE`, or - for standard input")
	switch command {
	case CreateNodeGroup:
		AddFilterFlags(set, &l.options)
	case CreateCluster:
		set.BoolVar(&l.options.NoGroups, "without-nodegroup", false, "Do not create any node group")
	}
	set.StringSliceVar(&l.options.flaggedLeaveAlone, leaveAloneFlag, nil,
		"`WORKLOADS` that may be scheduled on Windows nodes, as namespace/name or namespace/* (not in eksctl)")
	for _, f := range l.flags() {
		name, short, _ := strings.Cut(f.names, " ")
		switch f.valueType {
		case stringFlag:
			set.StringP(name, short, f.defaultValue, f.usage)
		case intFlag:
			set.IntP(name, short, 0, f.usage)
		case boolFlag:
			set.BoolP(name, short, f.defaultValue == "true", f.usage)
		case listFlag:
			set.StringSliceP(name, short, nil, f.usage)
		case mapFlag:
			set.StringToStringP(name, short, nil, f.usage)
			set.Lookup(name).DefValue = ""
		}
		set.Lookup(name).Hidden = f.usage == ""
	}
	return l
}

// AddFilterFlags adds the flags that choose among a file's groups.
func AddFilterFlags(set *pflag.FlagSet, options *Options) {
	set.StringSliceVar(&options.Include, "include", nil, "Use only the ClusterConfig's node groups that match these `PATTERNS`, such as win-*")
	set.StringSliceVar(&options.Exclude, "exclude", nil, "Skip the ClusterConfig's node groups that match these `PATTERNS`")
}

func (l *CommandLine) flags() []flag {
	return lists.Where(flags, func(f flag) bool { return f.commands&l.command != 0 })
}

// Translate returns the configuration of the command line. file is the content of l.File, and args may contain a name.
func (l *CommandLine) Translate(file *Source, args []string) (*Result, error) {
	if err := l.takeName(args); err != nil {
		return nil, err
	}
	var refused []error
	var notes []string
	if l.command == InstallVPCControllers {
		notes = append(notes, noController)
	}
	for _, f := range l.flags() {
		given := l.set.Lookup(f.name())
		switch {
		case !given.Changed:
		case f.field == ignored:
			notes = append(notes, "--"+given.Name+": "+f.defaultValue)
		case f.field == superseded:
			notes = append(notes, "--"+given.Name+": "+noController)
		case f.field == "" && given.Value.String() != given.DefValue:
			refused = append(refused, errors.New("--"+given.Name+": "+notSupported+"; remove it"))
		case f.field != "" && file != nil:
			refused = append(refused, errors.New("--"+given.Name+": cannot be used with -f; set it in the file"))
		case strings.HasPrefix(f.field, ".") && l.options.NoGroups:
			refused = append(refused, errors.New("--"+given.Name+": cannot be used with --without-nodegroup"))
		}
	}
	if file == nil {
		if len(l.options.Include)+len(l.options.Exclude) > 0 {
			return nil, errors.New("--include and --exclude select node groups from a file; name it with -f")
		}
		if !l.options.New && l.text("cluster") == "" {
			return nil, errors.New("name the cluster with --cluster, or a ClusterConfig with -f")
		}
		file = l.source()
	}
	l.options.flagNotes = notes
	result, err := file.Translate(l.options)
	if len(refused) == 0 {
		return result, err
	}
	if err != nil {
		// The error is not wrapped, so that callers do not retry without some groups. That would not fix the flags.
		refused = append(refused, errors.New(err.Error()))
	}
	return nil, errors.Join(refused...)
}

func (l *CommandLine) text(name string) string { return l.set.Lookup(name).Value.String() }

// takeName treats an argument, and the older --name for a cluster, as the flag that they stand for.
func (l *CommandLine) takeName(args []string) error {
	flag := "name"
	if l.command == InstallVPCControllers {
		flag = "cluster"
		if l.set.Changed("name") {
			args = append(args, l.text("name"))
		}
	}
	for _, name := range args {
		if strings.EqualFold(name, "true") || strings.EqualFold(name, "false") {
			return fmt.Errorf("%s would be read as a name; attach it to its flag with =, as in --managed=%s", name, strings.ToLower(name))
		}
		if l.set.Changed(flag) && l.text(flag) != name {
			return fmt.Errorf("there are two names, %q and %q; give one", l.text(flag), name)
		}
		if err := l.set.Set(flag, name); err != nil {
			return err
		}
	}
	return nil
}

// source builds the ClusterConfig that is equivalent to the flags. Messages about a value name its flag.
func (l *CommandLine) source() *Source {
	root := &config.Value{Shape: config.Mapping}
	group := &config.Value{Shape: config.Mapping, Field: "the group"}
	if l.command != InstallVPCControllers {
		groups := &config.Value{Key: managedList, Shape: config.List, Items: []*config.Value{group}}
		if l.text(managedFlag) == "false" {
			groups.Key = selfManagedList
			group.Field = "--managed=false"
		}
		root.Items = append(root.Items, groups)
	}
	for _, f := range l.flags() {
		v := root
		if strings.HasPrefix(f.field, ".") {
			v = group
		}
		if slices.Contains([]string{"", ".", ignored, superseded}, f.field) {
			continue
		}
		for key := range strings.SplitSeq(strings.TrimPrefix(f.field, "."), ".") {
			v = child(v, key)
		}
		if v.Field == "" {
			v.Field = "--" + f.name()
			l.fill(v, f)
		}
	}
	return &Source{root: root}
}

func child(parent *config.Value, key string) *config.Value {
	entry := lists.First(parent.Items, func(v *config.Value) bool { return v.Key == key })
	if entry == nil {
		entry = &config.Value{Key: key}
		parent.Shape = config.Mapping
		parent.Items = append(parent.Items, entry)
	}
	return entry
}

func (l *CommandLine) fill(v *config.Value, f flag) {
	if !l.set.Changed(f.name()) {
		return
	}
	scalar := func(key, text string) *config.Value {
		return &config.Value{Key: key, Field: v.Field, Shape: config.Scalar, Text: text}
	}
	texts, _ := l.set.GetStringSlice(f.name())
	pairs, _ := l.set.GetStringToString(f.name())
	switch {
	case strings.HasPrefix(f.field, subnetsField):
		v.Shape = config.Mapping
		for _, id := range texts {
			v.Items = append(v.Items, &config.Value{Key: id, Field: v.Field, Shape: config.Mapping, Items: []*config.Value{scalar("id", id)}})
		}
	case f.valueType == listFlag:
		v.Shape = config.List
		for _, text := range texts {
			v.Items = append(v.Items, scalar("", text))
		}
	case f.valueType == mapFlag:
		v.Shape = config.Mapping
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			v.Items = append(v.Items, scalar(key, pairs[key]))
		}
	default:
		v.Shape, v.Text = config.Scalar, l.text(f.name())
	}
}
