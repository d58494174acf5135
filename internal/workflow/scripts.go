package workflow

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/words"
)

// JoinScriptOptions are the flags of `dormer export join-script`.
type JoinScriptOptions struct {
	Pool, Out string
	NoToken   bool
	TokenTTL  time.Duration
}

// exportedScript is the JSON output of the exports that write a script.
type exportedScript struct {
	File    string    `json:"file"`
	Command string    `json:"command"`
	Expires time.Time `json:"tokenExpires,omitzero"`
}

// ExportJoinScript writes the script that joins a host, and prints its command line with a new join token.
func ExportJoinScript(ctx context.Context, e *Env, o JoinScriptOptions) error {
	c, err := e.loadConfig(ctx)
	if err != nil {
		return err
	}
	pool, err := e.choosePool(c, o.Pool)
	if err != nil {
		return err
	}
	file, err := e.prepareOutput(cmp.Or(o.Out, "dormer-"+pool.Name+".ps1"), joinScriptOutput, c)
	if err != nil {
		return err
	}
	s, err := e.connect(ctx, c)
	if err != nil {
		return err
	}
	work, err := s.plan(ctx, plan.Options{NoVerify: true}, pool)
	if err != nil {
		return err
	}
	exports := work.exports()
	if exports.JoinScript == nil {
		return s.errCannotExport("join-script", work)
	}
	if !o.NoToken {
		if err := requirePrepared(work.plan); err != nil {
			return err
		}
	}
	if err := file.Write(exports.JoinScript(c, pool)); err != nil {
		return err
	}
	if o.NoToken {
		e.showScript(exportedScript{File: file.Path}, []string{"-Action", "Check"},
			"To check a host, copy it there and run this as an administrator.\n"+
				"-Action Upgrade upgrades a drained node, and -Action Leave resets one. Add -NodeName NAME, so that the script refuses any other node.")
		return nil
	}

	token, expires, err := exports.JoinToken(ctx, s.client(), o.TokenTTL)
	if err != nil {
		return err
	}
	arguments := []string{"-Action", "Join", "-Token", token}
	if pool.AllowReboot {
		arguments = append(arguments, "-AllowReboot")
	}
	e.showScript(exportedScript{File: file.Path, Expires: expires}, arguments,
		"Copy it to each host and run this as an administrator, and again after a restart. Then run `dormer verify`.\n"+
			"The token is a secret, and lasts until "+expires.Format(time.RFC3339)+".")
	return nil
}

// requirePrepared keeps a host from joining before the pins and the network are in place.
func requirePrepared(p *plan.Plan) error {
	if err := p.Refusal(); err != nil {
		return err
	}
	pending := slices.DeleteFunc(p.IDs(), func(id string) bool { return p.Step(id).OnHost })
	if len(pending) > 0 {
		return fmt.Errorf("no token was made, because the cluster is not ready for Windows: %s must be done first. "+
			"Run `dormer apply`, or pass --no-token for the script alone", words.List(pending))
	}
	return nil
}

// ExportDiagnoseScript writes the script that `check --hosts` runs.
func ExportDiagnoseScript(e *Env, path string) error {
	file, err := e.prepareOutput(path, diagnoseScriptOutput, config.Empty())
	if err != nil {
		return err
	}
	if err := file.Write([]byte(host.DiagnoseScript)); err != nil {
		return err
	}
	e.showScript(exportedScript{File: path}, nil,
		"Copy it to the node and run this as an administrator. Then run: dormer check --live dormer-host-NAME.json")
	return nil
}

// showScript prints only the command on standard output, so that it can be piped.
func (e *Env) showScript(script exportedScript, arguments []string, advice string) {
	script.Command = host.Command(filepath.Base(script.File), arguments...)
	Show(e, script, func(exportedScript) {
		e.ErrOut.Line("Wrote " + script.File + ". " + advice + "\n")
		e.Out.Line(script.Command)
	})
}
