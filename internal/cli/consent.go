package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
	"dormer.dev/dormer/internal/workflow"
)

func addApprovalFlags(cmd *cobra.Command, approval *workflow.Approval) {
	flags := cmd.Flags()
	flags.BoolVarP(&approval.Yes, "yes", "y", false, "Do not ask; required without a terminal")
	outage := flags.VarPF(outageFlag{&approval.Consent}, "allow-outage", "",
		"Allow an outage in any step, or only in each `STEP` named, separated by commas")
	outage.NoOptDefVal = anyStep
	flags.BoolVar(&approval.Force, "force", false, "Continue even if a workload could not be scheduled again, or would lose its volume")
	flags.BoolVar(&approval.DeleteEmptyDirData, "delete-emptydir-data", false, "Evict pods even if the data in their emptyDir volumes is lost")
}

// noArgsAfterOutage refuses arguments. The value of --allow-outage is optional, so a step that follows it after a space is an argument.
func noArgsAfterOutage(approval *workflow.Approval) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && approval.Outage {
			return fmt.Errorf("%s takes no arguments; to name a step, write %s=%s", cmd.Name(), plan.AllowOutageFlag, words.Shell(args[0]))
		}
		return noArgs(cmd, args)
	}
}

const anyStep = "all"

// outageFlag is a switch, or a list of steps. A step that is not in the plan is no error, since an earlier run may have done it.
type outageFlag struct{ *plan.Consent }

func (f outageFlag) String() string { return strings.Join(f.OutageIn, ",") }
func (outageFlag) Type() string     { return "steps" }

func (f outageFlag) Set(value string) error {
	allowed, err := strconv.ParseBool(value)
	switch steps := strings.Split(value, ","); {
	case err == nil || value == anyStep:
		f.Outage = allowed || value == anyStep
	case slices.Contains(steps, ""):
		return errors.New("name steps as `dormer plan` shows them, or leave out the = to allow any")
	default:
		f.OutageIn = append(f.OutageIn, steps...)
	}
	return nil
}
