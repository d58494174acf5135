// Package golden has the golden plans: what `dormer plan` and `dormer remove --dry-run`
// print for recorded clusters and AWS accounts. docs/testing.md says how to add a case.
package golden
