// Package forecast tests that a plan's impact comes true. It makes random workloads, budgets and changes, has dormer's
// planners and executor carry the changes out against the real controllers and scheduler, and watches every pod.
package forecast
