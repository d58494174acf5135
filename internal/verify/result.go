package verify

import (
	"cmp"
	"fmt"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// Check names one thing that is verified.
type Check string

// These checks involve only Linux. They show whether a failure is specific to Windows.
const (
	LinuxToLinuxPod     Check = "linux-to-linux-pod"
	LinuxToLinuxService Check = "linux-to-linux-service"
	LinuxDNS            Check = "linux-dns"
)

// The checks of each Windows node.
const (
	Placement               Check = "placement"
	DNSShortName            Check = "dns-short-name"
	DNSFullName             Check = "dns-full-name"
	LinuxToWindowsPod       Check = "linux-to-windows-pod"
	LinuxToWindowsService   Check = "linux-to-windows-service"
	WindowsToLinuxPod       Check = "windows-to-linux-pod"
	WindowsToLinuxService   Check = "windows-to-linux-service"
	WindowsToWindowsPod     Check = "windows-to-windows-pod"
	WindowsToWindowsService Check = "windows-to-windows-service"
	LargeReplyFromLinux     Check = "large-reply-from-linux"
	LargeReplyFromWindows   Check = "large-reply-from-windows"
	Logs                    Check = "logs"
)

// These are the extended checks of each Windows node, which cover more than pod-to-pod traffic.
const (
	WindowsToAPIServer     Check = "windows-to-api-server"
	WindowsToAPIService    Check = "windows-to-api-service"
	LinuxToWindowsNodePort Check = "linux-to-windows-node-port"
	WindowsToOwnService    Check = "windows-to-own-service"
	SecretVolume           Check = "secret-volume"
	EmptyDirVolume         Check = "empty-dir-volume"
)

// LoadBalancer is tried only if asked for, and on one Windows node.
const LoadBalancer Check = "load-balancer"

// The checks in the order in which they are shown.
var (
	LinuxChecks   = []Check{LinuxToLinuxPod, LinuxToLinuxService, LinuxDNS}
	WindowsChecks = []Check{
		Placement, DNSShortName, DNSFullName, LinuxToWindowsPod, LinuxToWindowsService, WindowsToLinuxPod, WindowsToLinuxService,
		WindowsToWindowsPod, WindowsToWindowsService, LargeReplyFromLinux, LargeReplyFromWindows, Logs,
		WindowsToAPIServer, WindowsToAPIService, LinuxToWindowsNodePort, WindowsToOwnService, SecretVolume, EmptyDirVolume,
	}
)

// Outcome is the result of one check on one node.
type Outcome string

// These are the outcomes. A check that was not tried has not passed.
const (
	Pass     Outcome = "pass"
	Fail     Outcome = "fail"
	NotTried Outcome = "not-tried"
	// Unsupported was tried and does not work, which is normal on the node's platform. It does not count against the result.
	Unsupported Outcome = "unsupported"
	// Skipped is named in verify.skip. It has not passed, and does not count against the result.
	Skipped Outcome = "skipped"
)

// Cause is the likely reason for a failure.
type Cause struct {
	// Rule is set if a rule found the cause, and is empty if the cause is inferred from the failed checks.
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Cell is one check on one node.
type Cell struct {
	Node    string  `json:"node"`
	Check   Check   `json:"check"`
	Outcome Outcome `json:"outcome"`
	// Peer is the node at the other end.
	Peer     string `json:"peer,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	Cause    *Cause `json:"cause,omitempty"`
	// NeedsLinuxImage is set if the check was not tried because Linux has no probe image.
	NeedsLinuxImage bool `json:"needsLinuxImage,omitempty"`
	// Blocked is set if a permission, a quota, a policy or a firewall prevented the check.
	Blocked bool `json:"blocked,omitempty"`
	// Denied is set together with Blocked if the API server refused something that only this check needs.
	// It does not count against the result.
	Denied bool `json:"denied,omitempty"`
}

func (c *Cell) block(evidence string, cause Cause) {
	c.Outcome = NotTried
	c.Blocked = true
	c.Evidence = evidence
	c.Cause = &cause
}

func (c *Cell) deny(evidence string, cause Cause) {
	c.block(evidence, cause)
	c.Denied = true
}

func (c *Cell) countsAgainst() bool { return c.Outcome == Fail || c.Outcome == NotTried && !c.Denied }

// IsGap reports whether the check was not tried for a reason that is unrelated to the node.
func (c *Cell) IsGap() bool { return c.NeedsLinuxImage || c.Blocked }

// Result contains the outcome of each check on each node.
type Result struct {
	Passed bool    `json:"passed"`
	Cells  []*Cell `json:"cells"`
	// Setups says what ran on each Windows node.
	Setups []Setup `json:"probes,omitempty"`

	// policies names the NetworkPolicies that covered the probes, if a check failed.
	policies []string
}

// IsPartial reports whether some cells are gaps, and nothing else keeps the result from passing.
func (r *Result) IsPartial() bool {
	against := func(c *Cell) bool { return c.Outcome == Fail || c.Outcome == NotTried && !c.IsGap() }
	return r.find((*Cell).IsGap) != nil && r.find(against) == nil
}

// LackingLinuxImage counts the checks that were not tried because Linux has no probe image.
func (r *Result) LackingLinuxImage() int {
	return len(lists.Where(r.Cells, func(c *Cell) bool { return c.NeedsLinuxImage }))
}

// BlockedChecks names, once each, the checks that the cluster kept from being tried.
func (r *Result) BlockedChecks() []string {
	return r.checksOf(func(c *Cell) bool { return c.Blocked })
}

// SkippedChecks names, once each, the checks that the configuration left out.
func (r *Result) SkippedChecks() []string {
	return r.checksOf(func(c *Cell) bool { return c.Outcome == Skipped })
}

func (r *Result) checksOf(match func(*Cell) bool) (names []string) {
	for _, cell := range lists.Where(r.Cells, match) {
		names = lists.AppendNew(names, string(cell.Check))
	}
	return names
}

// setupOf is the zero Setup for a Linux node.
func (r *Result) setupOf(node string) Setup {
	return lists.First(r.Setups, func(s Setup) bool { return s.Node == node })
}

// Cell finds a cell, or returns nil.
func (r *Result) Cell(node string, check Check) *Cell {
	return r.find(func(c *Cell) bool { return c.Node == node && c.Check == check })
}

func (r *Result) find(match func(*Cell) bool) *Cell { return lists.First(r.Cells, match) }

func (r *Result) add(node string, checks []Check) {
	for _, check := range checks {
		r.Cells = append(r.Cells, &Cell{Node: node, Check: check, Outcome: NotTried})
	}
}

// Count is the number of cells with an outcome.
func (r *Result) Count(outcome Outcome) int {
	return len(lists.Where(r.Cells, func(c *Cell) bool { return c.Outcome == outcome }))
}

// First describes the first cell that counts against the result.
func (r *Result) First() string {
	failed := r.find(func(c *Cell) bool { return c.Outcome == Fail })
	cell := cmp.Or(failed, r.find((*Cell).countsAgainst))
	if cell == nil {
		return ""
	}
	return fmt.Sprintf("%s on %s: %s", cell.Check, cell.Node, cell.Evidence)
}

// FailedError means that the probes ran and verification did not pass.
type FailedError struct{ Result *Result }

func (e *FailedError) Error() string {
	text := words.Count(e.Result.Count(Fail), "check") + " failed"
	if skipped := e.Result.Count(NotTried); skipped > 0 {
		text += fmt.Sprintf(", and %d could not be tried", skipped)
	}
	return text
}

// Err is a *FailedError unless the result passed.
func (r *Result) Err() error {
	if r.Passed {
		return nil
	}
	return &FailedError{r}
}
