package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/host"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/kubeadm"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

type joinScriptOptions struct {
	pool, out string
	noToken   bool
	tokenLife time.Duration
}

type exportedScript struct {
	File    string    `json:"file"`
	Command string    `json:"command"`
	Expires time.Time `json:"tokenExpires,omitzero"`
}

// plainFileName needs no quoting in cmd or PowerShell.
var plainFileName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*\.ps1$`)

var errScriptName = errors.New("--out: PowerShell runs only a file that ends in .ps1; name it with letters, digits, dashes and dots")

func (a *app) joinScriptCommand() *cobra.Command {
	var options joinScriptOptions
	cmd := &cobra.Command{
		Use:   "join-script",
		Short: "Write the script that joins a host, and print its command line",
		Long: `Write the PowerShell script that dormer runs over SSH, for a host that you reach
by RDP or user data. The script holds no secret. The command line holds a new
join token, which is the one thing written to the cluster.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.tokenLife < time.Minute || options.tokenLife > 24*time.Hour {
				return errors.New("--token-ttl must be between 1m and 24h")
			}
			if options.out != "" && !plainFileName.MatchString(filepath.Base(options.out)) {
				return errScriptName
			}
			return a.exportJoinScript(cmd.Context(), options)
		},
	}
	a.addCommonFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.pool, "pool", "", "The `POOL` to join; needed if the file has several")
	flags.StringVar(&options.out, "out", "", "The `FILE` to write (default dormer-POOL.ps1)")
	flags.BoolVar(&options.noToken, "no-token", false, "Make no token: for review, or to check, upgrade or reset a host")
	flags.DurationVar(&options.tokenLife, "token-ttl", 2*time.Hour, "How long the token lasts")
	return cmd
}

func (a *app) exportJoinScript(ctx context.Context, options joinScriptOptions) error {
	c, err := a.load(ctx, a.loadConfig)
	if err != nil {
		return err
	}
	pool, err := a.choosePool(c, options.pool)
	if err != nil {
		return err
	}
	file, err := a.prepareOutput(cmp.Or(options.out, "dormer-"+pool.Name+".ps1"), joinScriptOutput, c)
	if err != nil {
		return err
	}
	s, err := a.open(ctx, loaded(c))
	if err != nil {
		return err
	}
	found, p, err := s.plan(ctx, plan.Options{NoVerify: true}, pool)
	if err != nil {
		return err
	}
	built, ok := found.platform.(*kubeadm.Cluster)
	if !ok {
		return errors.New("hosts join by script only on kubeadm; on EKS, see `dormer export user-data`")
	}
	if !options.noToken {
		if err := requirePrepared(p); err != nil {
			return err
		}
	}
	done := exportedScript{File: file.Path}
	if err := file.Write(built.Script(s.config, pool)); err != nil {
		return err
	}
	arguments, advice := []string{"-Action", "Check"}, "To check a host, copy it there and run this as an administrator.\n"+
		"-Action Upgrade upgrades a drained node, and -Action Leave resets one. Add -NodeName NAME, so that the script refuses any other node."
	if !options.noToken {
		waiter := wait.Waiter{Timeout: time.Minute, Say: func(string) {}}
		token, err := built.NewToken(ctx, s.client, waiter, options.tokenLife, nil)
		if err != nil {
			return err
		}
		arguments, done.Expires = []string{"-Action", "Join", "-Token", token.Secret}, token.Expires
		if pool.AllowReboot {
			arguments = append(arguments, "-AllowReboot")
		}
		advice = fmt.Sprintf("Copy it to each host and run this as an administrator, and again after a restart. Then run `dormer verify`.\nThe token is a secret, and lasts until %s.", token.Expires.Format(time.RFC3339))
	}
	done.Command = host.Command(filepath.Base(done.File), arguments...)
	show(s.app, done, func(exportedScript) {
		s.errOut.Line("Wrote " + done.File + ". " + advice + "\n")
		s.out.Line(done.Command)
	})
	return nil
}

// requirePrepared keeps a host from joining before the pins and the network are in place.
func requirePrepared(p *plan.Plan) error {
	if err := p.Refusal(); err != nil {
		return err
	}
	if pending := slices.DeleteFunc(p.IDs(), func(id string) bool { return p.Step(id).OnHost }); len(pending) > 0 {
		return fmt.Errorf("no token was made, because the cluster is not ready for Windows: %s must be done first. Run `dormer apply`, or pass --no-token for the script alone", words.List(pending))
	}
	return nil
}

func (a *app) diagnoseScriptCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "diagnose-script",
		Short: "Write the script that check --hosts runs, for a node without SSH",
		Long: `Write the PowerShell script that reads a Windows node's services, HNS, firewall, disk and logs.
It changes nothing, suits any cluster, and writes a JSON file that "dormer check" reads.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if !plainFileName.MatchString(filepath.Base(file)) {
				return errScriptName
			}
			script, err := a.prepareOutput(file, diagnoseScriptOutput, config.Empty())
			if err != nil {
				return err
			}
			if err := script.Write([]byte(host.DiagnoseScript)); err != nil {
				return err
			}
			show(a, exportedScript{File: file, Command: host.Command(filepath.Base(file))}, func(done exportedScript) {
				a.errOut.Line("Wrote " + file + ". Copy it to the node and run this as an administrator. Then: dormer check --live dormer-host-NAME.json\n")
				a.out.Line(done.Command)
			})
			return nil
		},
	}
	a.addCommonFlags(cmd)
	cmd.Flags().StringVar(&file, "out", "dormer-diagnose.ps1", "The `FILE` to write")
	return cmd
}
