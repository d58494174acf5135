package journey

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// This file has parts of the main job. They need the nodes win-1 and win-2, and leave the cluster and the file as they were.

// budgetedDeployment is a Windows Deployment with a disruption budget that allows one eviction at a time.
func budgetedDeployment(name string, replicas int, placement string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: "registry.example.com/windows/shop:ltsc2022"}], %[3]s}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %[1]s}
spec: {minAvailable: %[4]d, selector: {matchLabels: {app: %[1]s}}}
`, name, replicas, placement, replicas-1)
}

// database keeps its data on win-1.
const database = `---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-of-win-1}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [win-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: disk-of-win-1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      runtimeClassName: windows-2022
      containers:
        - name: db
          image: registry.example.com/windows/db:ltsc2022
          volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /scratch}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: scratch, emptyDir: {}}]
`

// fewestReady runs work, and returns the lowest number of an application's ready pods. It uses a watch, to miss no change.
func (w *world) fewestReady(app string, work func()) int {
	w.t.Helper()
	pods, options := w.Client.CoreV1().Pods(metav1.NamespaceDefault), metav1.ListOptions{LabelSelector: "app=" + app}
	list, ready := try(pods.List(w.t.Context(), options)).ok(w), map[string]bool{}
	note := func(pod *corev1.Pod, exists bool) {
		delete(ready, pod.Name)
		for _, c := range pod.Status.Conditions {
			if exists && pod.DeletionTimestamp == nil && c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
				ready[pod.Name] = true
			}
		}
	}
	for i := range list.Items {
		note(&list.Items[i], true)
	}
	options.ResourceVersion = list.ResourceVersion
	events, fewest := try(pods.Watch(w.t.Context(), options)).ok(w), make(chan int, 1)
	go func() {
		lowest := math.MaxInt
		for event := range events.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod {
				note(pod, event.Type != watch.Deleted)
				lowest = min(lowest, len(ready))
			}
		}
		fewest <- lowest
	}()
	work()
	events.Stop()
	return <-fewest
}

// addPoolFields adds fields to the pool of init's file, and returns a function that removes them again.
func (w *world) addPoolFields(fields ...string) (revert func()) {
	w.t.Helper()
	const pool = "  - name: win\n"
	original := w.read("dormer.yaml")
	for _, field := range fields {
		w.edit(pool, pool+"    "+field+"\n")
	}
	return func() { w.write("dormer.yaml", original) }
}

func checkNoExecuteComesAndGoes(w *world) {
	const (
		labelsAndTaints = windowsNodes + "{.items[*].metadata.labels.team},{.items[*].spec.taints[*].key}"
		tolerations     = "get runtimeclass windows-2022 -o jsonpath={.scheduling.tolerations[*].key}"
		podNames        = "get pods -l app=shop -o name"
	)
	shop := budgetedDeployment("shop", 2, "runtimeClassName: windows-2022")
	w.kubectl(shop, "create -f -")
	w.settle()

	revert := w.addPoolFields("labels: {team: shop}", "taints: [os=windows:NoSchedule, tier=legacy:NoExecute]")
	fewest := w.fewestReady("shop", func() {
		w.dormer(0, applyQuickly)
		w.settle()
	})
	equal(w, "the fewest ready pods", fewest, 1)
	w.awaitOutput(labelsAndTaints, "shop shop,os tier os tier")
	w.awaitOutput(`get pods -l app=shop -o jsonpath={.items[*].spec.tolerations[?(@.key=="tier")].value}`, "legacy legacy")
	moved := w.kubectl("", podNames)

	revert()
	w.dormer(0, applyQuickly)
	w.awaitOutput(labelsAndTaints, ",os os")
	w.awaitOutput(tolerations, "os")
	equal(w, "the pods", w.kubectl("", podNames), moved)
	w.writesNothing(func() { w.dormer(0, "apply").says("Nothing to do") })
	w.kubectl(shop, "delete --cascade=foreground -f -")
}

func checkDisruptionNeedsConsent(w *world) {
	// It has no RuntimeClass, so nothing gives it the toleration of a new taint.
	legacy := budgetedDeployment("legacy", 4, "nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]")
	w.kubectl(legacy+database, "create -f -")
	w.settle()
	w.awaitOutput("get statefulset db -o jsonpath={.status.readyReplicas}", "1")

	w.writesNothing(func() {
		const onTheNode = "StatefulSet default/db, in drain/win-1: "
		const volume = "no other node that it fits can reach its PersistentVolume disk-of-win-1"
		const scratch = onTheNode + "the data in its emptyDir scratch is deleted"
		w.dormer(2, "remove --host win-1 --yes").omits("default/legacy").
			failsWith(onTheNode+volume, "--force", scratch, "--delete-emptydir-data", "--allow-outage=drain/win-1")
		w.dormer(2, "remove --host win-1 --yes --force --allow-outage").failsWith(scratch)
		w.dormer(2, "remove --all --yes").failsWith(onTheNode, "Deployment default/legacy", "--force")

		defer w.addPoolFields("taints: [dedicated=win:NoExecute]")()
		const outage = "Deployment default/legacy, in node/win-2: "
		w.dormer(2, "apply --yes").failsWith(outage, "--allow-outage=node/", "does not tolerate the taint dedicated=win:NoExecute", "--force")
		w.dormer(2, "apply --yes --force --delete-emptydir-data --allow-outage=node/win-1").failsWith(outage, "--allow-outage=node/")
	})
	w.kubectl(legacy+database, "delete --cascade=foreground -f -")
}
