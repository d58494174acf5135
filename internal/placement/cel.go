package placement

import (
	"cmp"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// These are the parts of CanRunOnWindowsNode in CEL, for a DaemonSet that is being admitted.
const (
	celTerms = `variables.pod.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])`

	// An empty term matches no node.
	celFullTerms = `variables.terms.filter(t, size(t.?matchExpressions.orValue([])) + size(t.?matchFields.orValue([])) > 0)`

	// The name of a node that has not joined is in no list.
	celSelects = `variables.selector.all(k, k in LABELS && LABELS[k] == variables.selector[k]) && ` +
		`(size(variables.terms) == 0 || variables.fullTerms.exists(t,
		t.?matchFields.orValue([]).all(r, r.operator == "NotIn") &&
		t.?matchExpressions.orValue([]).all(r,
			!(r.key in LABELS) ? r.operator in ["NotIn", "DoesNotExist"] :
			r.operator in ["In", "NotIn"] ? (LABELS[r.key] in r.values) == (r.operator == "In") :
			r.operator in ["Gt", "Lt"] ? [LABELS[r.key], string(r.values[0])].all(n, n.matches("^[0-9]{1,18}$")) &&
				(r.operator == "Gt" ? int(LABELS[r.key]) > int(r.values[0]) : int(LABELS[r.key]) < int(r.values[0])) :
			r.operator == "Exists")))`

	celTolerates = `variables.pod.?tolerations.orValue([]).exists(t, t.?key.orValue("") in ["", %q] && t.?effect.orValue("") in ["", %q] &&
		(t.?operator.orValue("") == "Exists" || t.?value.orValue("") == %q))`

	celRulesOutLinux = `variables.selector.exists(k, k == BUILD || k in SYSTEM && variables.selector[k] != "linux") ||
		size(variables.fullTerms) > 0 && variables.fullTerms.all(t, t.?matchExpressions.orValue([]).exists(r,
			r.key == BUILD ? r.operator in ["In", "Exists"] :
			r.key in SYSTEM && (r.operator in ["In", "NotIn"] ? ("linux" in r.values) != (r.operator == "In") : r.operator != "Exists")))`

	celNamesWindows = `variables.terms.exists(t, t.?matchExpressions.orValue([]).exists(r, ` +
		`r.operator == "In" && (r.key == BUILD || r.key in SYSTEM && "windows" in r.values)))`

	celContexts = `[variables.pod.?securityContext.orValue({})] + variables.pod.containers.map(c, c.?securityContext.orValue({}))`

	celWindowsOptions = `variables.contexts.exists(c, has(c.windowsOptions) && ` +
		`(c.windowsOptions.?hostProcess.orValue(false) || has(c.windowsOptions.gmsaCredentialSpecName) ||
		has(c.windowsOptions.runAsUserName) && !variables.contexts.exists(other, has(other.runAsUser))))`

	celForWindows = `variables.rulesOutLinux || (has(variables.pod.os) ? variables.pod.os.name == "windows" :
		variables.namesWindows || variables.windowsOptions ||
		(variables.pod.containers + variables.pod.?initContainers.orValue([])).exists(c, c.?image.orValue("").matches(%q)))`
)

// CanRunOnWindowsNodeCEL is CanRunOnWindowsNode for an admission policy on DaemonSets.
// A policy cannot read other objects, so it skips a DaemonSet that names a RuntimeClass, a pool or a node.
func CanRunOnWindowsNodeCEL(nodes []*corev1.Node, leaveAlone []string) (variables []admissionv1.Variable, expression string) {
	known := strings.NewReplacer("BUILD", fmt.Sprintf("%q", corev1.LabelWindowsBuild),
		"SYSTEM", fmt.Sprintf("[%q, %q]", corev1.LabelOSStable, BetaOSLabel))
	define := func(name, expression string) string {
		variables = append(variables, admissionv1.Variable{Name: name, Expression: words.OneLine(expression)})
		return "variables." + name
	}
	define("pod", "dyn(object.spec.template.spec)")
	define("selector", "variables.pod.?nodeSelector.orValue({})")
	define("terms", celTerms)
	define("fullTerms", celFullTerms)
	define("contexts", celContexts)
	define("rulesOutLinux", known.Replace(celRulesOutLinux))
	define("namesWindows", known.Replace(celNamesWindows))
	define("windowsOptions", celWindowsOptions)
	forWindows := define("forWindows", fmt.Sprintf(celForWindows, windows.BaseImagePattern))
	exempt := define("exempt", fmt.Sprintf(`has(variables.pod.runtimeClassName) || has(variables.pod.nodeName) || %q in variables.selector ||
		object.metadata.?annotations[?%q].orValue("") == "true" ||
		%s.exists(key, key == request.namespace + "/" + object.metadata.name || key == request.namespace + "/*")`,
		config.PoolLabel, LeaveAloneAnnotation, cluster.JSON(listedDaemonSets(leaveAlone))))
	var fitsPool []string
	for i, node := range nodes {
		labels := define(fmt.Sprint("labels", i), string(cluster.JSON(node.Labels)))
		parts := []string{strings.ReplaceAll(celSelects, "LABELS", labels)}
		for _, taint := range node.Spec.Taints {
			if taint.Effect != corev1.TaintEffectPreferNoSchedule {
				parts = append(parts, fmt.Sprintf(celTolerates, taint.Key, taint.Effect, taint.Value))
			}
		}
		fitsPool = append(fitsPool, define(fmt.Sprint("landsOnPool", i), strings.Join(parts, " && ")))
	}
	return variables, fmt.Sprintf("!%s && (%s) && !%s", exempt, cmp.Or(strings.Join(fitsPool, " || "), "false"), forWindows)
}

// listedDaemonSets returns the entries of leaveAlone that cover DaemonSets, as namespace/name or namespace/*.
func listedDaemonSets(leaveAlone []string) []string {
	keys := []string{}
	for _, entry := range leaveAlone {
		if listed, _ := config.ParseLeaveAlone(entry); listed.HasKind(cluster.DaemonSets.Kind) {
			keys = append(keys, listed.Namespace+"/"+cmp.Or(listed.Name, "*"))
		}
	}
	return keys
}
