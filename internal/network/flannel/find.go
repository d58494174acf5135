package flannel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

const (
	defaultPrefix   = "flannel.alpha.coreos.com"
	defaultConfPath = "/etc/kube-flannel/net-conf.json"
)

// Install is Flannel as it runs on Linux.
type Install struct {
	set       *appsv1.DaemonSet
	container corev1.Container
	// ConfigMap holds net-conf.json under key. Its name is empty if none does.
	ConfigMap cluster.Ref
	key       string
}

func isFlanneld(c corev1.Container) bool {
	return snapshot.ContainerRuns(c, "flanneld") || snapshot.ContainerRuns(c, "flannel") && len(c.Command) == 0
}

// Find looks for Flannel by what it runs, under any name in any namespace. It
// returns nil if there is none.
func Find(s *snapshot.Snapshot) *Install {
	set := hostprocess.LinuxDaemonSet(s, isFlanneld)
	if set == nil {
		return nil
	}
	spec := set.Spec.Template.Spec
	in := &Install{set: set, container: spec.Containers[slices.IndexFunc(spec.Containers, isFlanneld)]}
	file := cmp.Or(in.flag("net-config-path"), defaultConfPath)
	for _, mount := range in.container.VolumeMounts {
		volume := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.ConfigMap != nil })
		inside, found := strings.CutPrefix(file+"/", path.Clean(mount.MountPath)+"/")
		if volume < 0 || !found {
			continue
		}
		source := spec.Volumes[volume].ConfigMap
		in.ConfigMap, in.key = cluster.ConfigMaps.Named(set.Namespace, source.Name), path.Join(mount.SubPath, inside)
		if i := slices.IndexFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Path == in.key }); i >= 0 {
			in.key = source.Items[i].Key
		}
	}
	return in
}

// flag reads one of flanneld's flags, which it also takes from the environment.
func (in *Install) flag(name string) string {
	var line []string
	for _, word := range slices.Concat(in.container.Command, in.container.Args) {
		line = append(line, strings.Fields(word)...)
	}
	for i, word := range line {
		key, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		switch {
		case key != name || !strings.HasPrefix(word, "-"):
		case hasValue:
			return value
		case i+1 < len(line) && !strings.HasPrefix(line[i+1], "-"):
			return line[i+1]
		default:
			return "true"
		}
	}
	variable := "FLANNELD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if i := slices.IndexFunc(in.container.Env, func(e corev1.EnvVar) bool { return e.Name == variable }); i >= 0 {
		return in.container.Env[i].Value
	}
	return ""
}

func (in *Install) ref() cluster.Ref { return snapshot.DaemonSetWorkload(in.set).Ref }

func (in *Install) prefix() string { return cmp.Or(in.flag("kube-annotation-prefix"), defaultPrefix) }

func (in *Install) confPath() []string { return []string{"data", in.key} }

// conf is what the ConfigMap holds, which running pods may not have read.
func (in *Install) conf(s *snapshot.Snapshot) (*corev1.ConfigMap, netConf, error) {
	configMap, err := s.ConfigMap(in.ConfigMap.Namespace, in.ConfigMap.Name)
	if err != nil {
		return nil, netConf{}, err
	}
	if configMap == nil || configMap.Data[in.key] == "" {
		return nil, netConf{}, fmt.Errorf("%s does not read net-conf.json from a ConfigMap that exists", in.ref())
	}
	conf, err := parseNetConf(configMap.Data[in.key])
	if err != nil {
		err = fmt.Errorf("%s of %s is not valid: %w", in.key, in.ConfigMap, err)
	}
	return configMap, conf, err
}

// reportedVNI is the VNI that flanneld last started with on a node, or 0.
func reportedVNI(node *corev1.Node, prefix string) int {
	if !strings.Contains(prefix, "/") {
		prefix += "/"
	} else if !strings.HasSuffix(prefix, "/") && !strings.HasSuffix(prefix, "-") {
		prefix += "-"
	}
	var data struct{ VNI int }
	if json.Unmarshal([]byte(node.Annotations[prefix+"backend-data"]), &data) != nil {
		return 0
	}
	return data.VNI
}

// nodes lists the Linux nodes that Flannel is meant to run on.
func (in *Install) nodes(s *snapshot.Snapshot) []*corev1.Node {
	return slices.DeleteFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
		return !placement.FitOn(s, snapshot.DaemonSetWorkload(in.set), placement.WithoutTransientTaints(node)).Schedulable()
	})
}

// nodesOff lists the Linux nodes that report another VNI than vni.
func (in *Install) nodesOff(s *snapshot.Snapshot, vni int) []*corev1.Node {
	return slices.DeleteFunc(in.nodes(s), func(node *corev1.Node) bool {
		reported := reportedVNI(node, in.prefix())
		return reported == 0 || reported == vni
	})
}

// isSplit reports whether nodes are on different tunnels. They cannot pass a probe then, and a restart is the cure.
func (in *Install) isSplit(s *snapshot.Snapshot) bool {
	vnis := map[int]bool{}
	for _, node := range in.nodes(s) {
		vnis[reportedVNI(node, in.prefix())] = true
	}
	delete(vnis, 0)
	return len(vnis) > 1
}

// startedBefore reports whether a pod started before net-conf.json was last
// written. It is the only sign of an old port, which nodes do not report.
func (in *Install) startedBefore(s *snapshot.Snapshot, configMap *corev1.ConfigMap) bool {
	var written time.Time
	for _, entry := range configMap.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) && cluster.Manages(entry, in.confPath()) {
			written = entry.Time.Time
		}
	}
	return slices.ContainsFunc(s.PodsOf(in.set.UID), func(pod snapshot.Pod) bool { return !pod.Started.IsZero() && pod.Started.Before(written) })
}
