package winhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

func (c *call) run(cmd *exec.Cmd) error {
	cmd.Stdin = c.in
	cmd.Stdout = c.out
	cmd.Stderr = c.errOut
	return cmd.Run()
}

func (h *Host) pwsh(ctx context.Context, c *call, args ...string) *exec.Cmd {
	cmd := tools.PowerShell(ctx, h.dir, args...)
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Env, "LAB_HOST="+h.dir, "LAB_SOCKET="+h.socket(),
		"XDG_CONFIG_HOME="+filepath.Join(h.dir, "config"), "PATH="+h.Path(`C:\Windows\System32`))
	return cmd
}

// commandLine simulates cmd.exe. It rejects a line with any character that cmd.exe would interpret.
func (h *Host) commandLine(ctx context.Context, c *call, line string) error {
	words := strings.Fields(line)
	switch {
	case len(line) > 8191:
		return errors.New("the command line is too long")
	case strings.ContainsAny(line, `&|<>^%"`):
		return fmt.Errorf("cmd.exe would act on a character of: %s", line)
	case len(words) == 0 || words[0] != "powershell.exe":
		return fmt.Errorf("'%s' is not recognized as an internal or external command", line)
	}
	c.args = words[1:]
	return h.powershell(ctx, c)
}

// powershell runs a script file under profile.ps1.
func (h *Host) powershell(ctx context.Context, c *call) error {
	at := slices.Index(c.args, "-File")
	if at < 0 || at == len(c.args)-1 {
		return errors.New("the lab's powershell.exe runs only -File")
	}
	script := h.path(c, c.args[at+1])
	content, err := os.ReadFile(script)
	forbidden := slices.ContainsFunc(h.State().Policies, func(p Policy) bool { return p.Name == "ExecutionPolicy" })
	switch {
	case err != nil || filepath.Ext(script) != ".ps1":
		return fmt.Errorf("the argument '%s' to the -File parameter does not exist, or is no .ps1 file", c.args[at+1])
	case forbidden || !strings.Contains(strings.Join(c.args[:at], " "), "-ExecutionPolicy Bypass"):
		return fmt.Errorf("file %s is not digitally signed. For more information, see about_Execution_Policies", c.args[at+1])
	case strings.ContainsFunc(string(content), func(r rune) bool { return r > unicode.MaxASCII }):
		return fmt.Errorf("%s is not ASCII, and Windows PowerShell would read it in the ANSI code page", c.args[at+1])
	}
	cmd := h.pwsh(ctx, c, append([]string{"-NonInteractive", "-File", script}, c.args[at+2:]...)...)
	if !c.warm {
		return c.run(cmd)
	}
	return tools.Script{
		Profile: filepath.Join(h.dir, "config/powershell/profile.ps1"), File: script, Args: c.args[at+2:],
		Dir: cmd.Dir, Env: cmd.Env, Stdout: c.out, Stderr: c.errOut,
	}.RunWarm(ctx)
}

// Run runs a command line as if it were typed at the console, in the administrator's home folder.
func (h *Host) Run(ctx context.Context, line string, output io.Writer) error {
	return h.commandLine(ctx, &call{dir: h.home(), out: output, errOut: output}, line)
}

// hostProcess runs a HostProcess container's own command, with its mounts.
func (h *Host) hostProcess(ctx context.Context, container *sim.Container) error {
	options := container.WindowsOptions()
	if options.RunAsUserName == nil || !strings.EqualFold(*options.RunAsUserName, `NT AUTHORITY\SYSTEM`) {
		return errors.New("access is denied")
	}
	mounts := filepath.Join(h.dir, "pods", fmt.Sprint(h.nextID()))
	defer func() { _ = os.RemoveAll(mounts) }()
	for path, content := range container.Files {
		if err := h.write(filepath.Join(mounts, path), []byte(content)); err != nil {
			return err
		}
	}
	if strings.Contains(container.Spec.Image, sim.AzureNodeManager) {
		if err := h.write(filepath.Join(mounts, "cloud-node-manager.exe"), Executable(h.site.Standin, "cloud-node-manager", "")); err != nil {
			return err
		}
	}
	container.Env["LAB_MOUNTS"] = mounts
	container.Env["CONTAINER_SANDBOX_MOUNT_POINT"] = mounts
	return h.commandLine(ctx, &call{dir: h.Path(`C:\`), env: container.Env, out: container.Log, errOut: container.Log},
		strings.Join(container.Command, " "))
}
