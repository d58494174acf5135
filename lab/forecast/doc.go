// Package forecast tests that a plan's predicted impact is correct. It generates random workloads, budgets and changes,
// has dormer apply the changes against the real controllers and scheduler, and watches every pod.
package forecast
