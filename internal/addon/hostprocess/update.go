package hostprocess

import (
	"maps"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// ensure restarts running pods only for changes that the user asked for. A change that comes only from a newer dormer is written with the
// update strategy OnDelete, so that new nodes get it and adding one host does not restart a pod on every other.
func (d Daemon) ensure(in steps.Input, p *plan.Plan, step *plan.Step) {
	restart := &impact.Restart{Rolling: true, PodNetworkOutage: d.RestartImpact}
	desired := d.manifests()
	// An object that does not decode counts as absent, and is written in full.
	live, _ := snapshot.Decode[appsv1.DaemonSet](in.Snapshot.OwnObject(d.Ref()))
	files, _ := snapshot.Decode[corev1.ConfigMap](in.Snapshot.OwnObject(cluster.ConfigMaps.Named(d.Namespace, d.name())))
	pods := len(in.Snapshot.PodsOf(live.Is.UID))
	if live.Object == nil || pods == 0 || live.HasContentOf(desired.daemonSet()) || !desired.hasSettingsOf(live, files.Is.Data) {
		in.EnsureDaemon(p, step, restart, desired.configMap(), desired.daemonSet())
		return
	}
	onDelete := desired
	onDelete.set.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	if live.HasContentOf(onDelete.daemonSet()) && live.Is.Status.ObservedGeneration >= live.Is.Generation {
		pods = max(pods-int(live.Is.Status.UpdatedNumberScheduled), 0)
	}
	if pods == 0 {
		restart = nil
	}
	if in.RestartServices {
		in.EnsureDaemon(p, step, restart, desired.configMap(), desired.daemonSet())
		return
	}
	step.Reason = "This release of dormer has newer scripts, which new nodes get. No running pod is restarted."
	// The DaemonSet comes first, so that a run which is killed between the two is not mistaken for a change of settings.
	in.EnsureDaemon(p, step, nil, onDelete.daemonSet(), onDelete.configMap())
	if pods == 0 {
		return
	}
	how := "pass " + steps.RestartFlag
	if _, taken := live.AdoptedBy(); taken {
		how = "delete them once the new export is applied"
	}
	p.Notef("%s has %s from an older dormer. A pod takes the newer scripts when its node restarts or is upgraded. "+
		"To replace the pods now, one at a time, %s.", d.Ref(), words.Count(pods, "pod"), how)
}

// manifests are a daemon's two objects.
type manifests struct {
	files corev1.ConfigMap
	set   appsv1.DaemonSet
}

func (m manifests) configMap() *cluster.Object { return cluster.Own(cluster.ConfigMaps, &m.files) }
func (m manifests) daemonSet() *cluster.Object { return cluster.Own(cluster.DaemonSets, &m.set) }

func digestOf(files map[string]string) string { return cluster.Digest(cluster.JSON(files)) }

// hasSettingsOf reports whether the live objects agree with these in all that comes from dormer.yaml or from the cluster.
func (m manifests) hasSettingsOf(live snapshot.Typed[appsv1.DaemonSet], files map[string]string) bool {
	// Any other digest means that the pods have not started from these files.
	digest := live.Is.Spec.Template.Annotations[filesAnnotation]
	if digest != digestOf(files) && digest != digestOf(m.files.Data) || !maps.Equal(withoutScripts(files), withoutScripts(m.files.Data)) {
		return false
	}
	// The digest of what dormer asked for still matches if a webhook has rewritten the image or added variables.
	asked := manifests{set: *m.set.DeepCopy()}
	asked.set.Spec.Template.Annotations[filesAnnotation] = digest
	for _, strategy := range []appsv1.DaemonSetUpdateStrategyType{"", appsv1.OnDeleteDaemonSetStrategyType} {
		asked.set.Spec.UpdateStrategy.Type = strategy
		if live.HasContentOf(asked.daemonSet()) {
			return true
		}
	}
	return slices.Equal(podSettings(live.Is.Spec.Template.Spec), podSettings(m.set.Spec.Template.Spec))
}

func withoutScripts(files map[string]string) map[string]string {
	settings := maps.Clone(files)
	maps.DeleteFunc(settings, func(name, _ string) bool { return path.Ext(name) == ".ps1" })
	return settings
}

// podSettings lists the values in a pod that dormer does not choose itself.
func podSettings(pod corev1.PodSpec) []string {
	settings := []string{pod.ServiceAccountName}
	for _, container := range pod.Containers {
		settings = append(settings, container.Image)
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				settings = append(settings, variable.Name+"="+variable.Value)
			}
		}
	}
	return settings
}
