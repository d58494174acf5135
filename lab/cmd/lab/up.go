package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
)

// stayUp sets the scenario up, and leaves it to the user until Ctrl-C.
func (s scene) stayUp(ctx context.Context) error {
	if err := s.scenario.setUp(s, ctx); err != nil {
		return err
	}
	if err := errors.Join(s.writeBin(), os.WriteFile(s.Path("env"), []byte(s.envFile()), 0o600)); err != nil {
		return err
	}
	fmt.Printf(`
The lab is up. In another terminal (sh, bash or zsh):

  . %s
  dormer %s

That file changes to the lab's folder, which contains dormer.yaml, and puts dormer, kubectl and helm on PATH.
It clears your own AWS, proxy and SSH agent variables, and sets these:
  %s

%s
Ctrl-C here ends the lab and deletes its folder. Close the other terminal then, since it keeps those variables.
`, shellQuote(s.Path("env")), cmp.Or(s.scenario.first, "plan"), strings.Join(s.env(controlplane.Lab), "\n  "), s.aboutKubeconfigs())
	<-ctx.Done()
	return nil
}

func (s scene) aboutKubeconfigs() string {
	switch {
	case s.Azure != nil:
		return fmt.Sprintf("That kubeconfig has administrator access to the management cluster. For the workload cluster:\n"+
			"  kubectl --kubeconfig %s get nodes\n", s.Kubeconfig(controlplane.Lab))
	case s.signsInByAWS():
		return fmt.Sprintf("dormer signs in with those dummy AWS keys, and needs no kubeconfig. To look at the cluster directly:\n"+
			"  kubectl --kubeconfig %s get nodes\n", s.Kubeconfig(controlplane.Lab))
	}
	return fmt.Sprintf("That kubeconfig has administrator access. These have only the role dormer:apply or dormer:read:\n  %s\n  %s\n",
		s.Kubeconfig(controlplane.Operator), s.Kubeconfig(controlplane.Reader))
}

// envFile is what the user's shell sources.
func (s scene) envFile() string {
	var text strings.Builder
	text.WriteString(`# These would send a command to another account, server or proxy, or offer the lab's hosts other keys.
unset NO_PROXY no_proxy ALL_PROXY all_proxy http_proxy https_proxy SSH_AUTH_SOCK KUBERNETES_MASTER KUBERNETES_SERVICE_HOST
for lab_variable in $(env | sed -n -E 's/^((AWS_|HELM_KUBE)[A-Za-z0-9_]*)=.*/\1/p'); do unset "$lab_variable"; done
unset lab_variable
`)
	for _, variable := range s.env(controlplane.Lab) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&text, "export %s=%s\n", name, shellQuote(value))
	}
	fmt.Fprintf(&text, "export PATH=%s:\"$PATH\"\ncd %s\n", shellQuote(s.Path("bin")), shellQuote(s.Dir))
	return text.String()
}

// writeBin creates the folder for PATH. Its programs use the lab's folder as HOME, as in the demo, so that they
// neither read the user's ~/.ssh nor leave caches behind. The shell keeps its own HOME, for the user's editor and git.
func (s scene) writeBin() error {
	err := os.Mkdir(s.Path("bin"), 0o700)
	for name, program := range map[string]string{
		"dormer": s.dormer, "kubectl": tools.Path(tools.Newest, "bin/kubectl"), "helm": tools.Path(tools.Common, "bin/helm"),
	} {
		script := fmt.Sprintf("#!/bin/sh\nHOME=%s exec %s \"$@\"\n", shellQuote(s.Dir), shellQuote(program))
		err = errors.Join(err, os.WriteFile(s.Path("bin/"+name), []byte(script), 0o700))
	}
	return err
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
