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
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

const (
	defaultPrefix   = "flannel.alpha.coreos.com"
	defaultConfPath = "/etc/kube-flannel/net-conf.json"
)

// installation is Flannel as it runs on Linux.
type installation struct {
	set       *appsv1.DaemonSet
	container corev1.Container
	// configMapRef contains net-conf.json under key. Its name is empty if the file does not come from a ConfigMap.
	configMapRef cluster.Ref
	key          string
}

func isFlanneld(c corev1.Container) bool {
	return snapshot.ContainerRuns(c, "flanneld") || snapshot.ContainerRuns(c, "flannel") && len(c.Command) == 0
}

// findInstallation looks for Flannel by what it runs, under any name in any namespace. It
// returns nil if there is none.
func findInstallation(s *snapshot.Snapshot) *installation {
	set := hostprocess.LinuxDaemonSet(s, isFlanneld)
	if set == nil {
		return nil
	}
	spec := set.Spec.Template.Spec
	linux := &installation{set: set, container: lists.First(spec.Containers, isFlanneld)}
	file := cmp.Or(linux.flag("net-config-path"), defaultConfPath)
	for _, mount := range linux.container.VolumeMounts {
		volume, isConfigMap := lists.Lookup(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.ConfigMap != nil })
		inside, found := strings.CutPrefix(file+"/", path.Clean(mount.MountPath)+"/")
		if !isConfigMap || !found {
			continue
		}
		source := volume.ConfigMap
		linux.configMapRef, linux.key = cluster.ConfigMaps.Named(set.Namespace, source.Name), path.Join(mount.SubPath, inside)
		if item := lists.Find(source.Items, func(item *corev1.KeyToPath) bool { return item.Path == linux.key }); item != nil {
			linux.key = item.Key
		}
	}
	return linux
}

// flag reads one of flanneld's flags, which it also takes from the environment.
func (linux *installation) flag(name string) string {
	line := strings.Fields(strings.Join(slices.Concat(linux.container.Command, linux.container.Args), " "))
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
	return network.Variable("FLANNELD_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")), linux.container)
}

func (linux *installation) ref() cluster.Ref { return snapshot.DaemonSetWorkload(linux.set).Ref }

func (linux *installation) prefix() string {
	return cmp.Or(linux.flag("kube-annotation-prefix"), defaultPrefix)
}

func (linux *installation) confPath() []string { return []string{"data", linux.key} }

// conf returns the configuration in the ConfigMap. Running pods may have started with an older one.
func (linux *installation) conf(s *snapshot.Snapshot) (*corev1.ConfigMap, netConf, error) {
	if linux.configMapRef.Name == "" {
		return nil, netConf{}, fmt.Errorf("%s does not read net-conf.json from a ConfigMap", linux.ref())
	}
	configMap, err := s.ConfigMap(linux.configMapRef.Namespace, linux.configMapRef.Name)
	if err != nil {
		return nil, netConf{}, err
	}
	if configMap == nil || configMap.Data[linux.key] == "" {
		return nil, netConf{}, fmt.Errorf("%s does not read net-conf.json from a ConfigMap that exists", linux.ref())
	}
	conf, err := parseNetConf(configMap.Data[linux.key])
	if err != nil {
		err = fmt.Errorf("%s of %s is not valid: %w", linux.key, linux.configMapRef, err)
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
func (linux *installation) nodes(s *snapshot.Snapshot) []*corev1.Node {
	return lists.Where(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
		return placement.FitOn(s, snapshot.DaemonSetWorkload(linux.set), placement.WithoutTransientTaints(node)).Schedulable()
	})
}

// nodesWithOtherVNI lists the Linux nodes that report another VNI than vni.
func (linux *installation) nodesWithOtherVNI(s *snapshot.Snapshot, vni int) []*corev1.Node {
	return lists.Where(linux.nodes(s), func(node *corev1.Node) bool {
		reported := reportedVNI(node, linux.prefix())
		return reported != 0 && reported != vni
	})
}

// isSplit reports whether nodes are on different tunnels. Probes between them fail until Flannel is restarted.
func (linux *installation) isSplit(s *snapshot.Snapshot) bool {
	vnis := map[int]bool{}
	for _, node := range linux.nodes(s) {
		vnis[reportedVNI(node, linux.prefix())] = true
	}
	delete(vnis, 0)
	return len(vnis) > 1
}

// startedBefore reports whether a pod started before net-conf.json was last
// written. It is the only sign of an old port, which nodes do not report.
func (linux *installation) startedBefore(s *snapshot.Snapshot, configMap *corev1.ConfigMap) bool {
	var written time.Time
	for _, entry := range configMap.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) && cluster.Manages(entry, linux.confPath()) {
			written = entry.Time.Time
		}
	}
	return slices.ContainsFunc(s.PodsOf(linux.set.UID), func(pod snapshot.Pod) bool {
		return !pod.Started.IsZero() && pod.Started.Before(written)
	})
}
