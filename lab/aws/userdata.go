package aws

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"dormer.dev/dormer/lab/tools"
)

const bootstrapScript = "Program Files/Amazon/EKS/Start-EKSBootstrap.ps1"

// Console is the output and the files that an instance's user data produced.
type Console struct {
	// Output is everything that the user data printed.
	Output string
	// Files has the files that it wrote to drive C:, by a path such as "Windows/Temp/note.txt".
	Files map[string]string
}

// boot is one run of user data. Instances with the same user data share it. The other fields are set before done is.
type boot struct {
	done    atomic.Bool
	console Console
	// call has the arguments of the bootstrap script.
	call  struct{ Cluster, Endpoint, CA, ServiceCIDR, DNSAddress, KubeletArgs string }
	flags map[string][]string
	err   error
}

// Consoles returns the Console of each running Windows instance, by instance ID.
func (c *Cloud) Consoles() map[string]Console {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	consoles := map[string]Console{}
	for id, m := range c.machines {
		if m.boot != nil && m.boot.done.Load() {
			consoles[id] = m.boot.console
		}
	}
	return consoles
}

func encodeUserData(script string) string {
	return base64.StdEncoding.EncodeToString([]byte("<powershell>\n" + script + "\n</powershell>\n"))
}

// scriptOf extracts the PowerShell script from user data. The script ends at the first closing tag, even one inside a string.
func scriptOf(encoded string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	rest, opens := strings.CutPrefix(strings.TrimSpace(string(data)), "<powershell>")
	script, after, closes := strings.Cut(rest, "</powershell>")
	if err != nil || !opens || !closes || strings.Contains(after, "powershell>") {
		return "", errors.New("the user data is not one <powershell> block")
	}
	return script, nil
}

func (c *Cloud) bootWith(userData string) *boot {
	if c.boots[userData] == nil {
		b, dir := &boot{}, filepath.Join(c.dir, fmt.Sprint("boot-", len(c.boots)))
		c.boots[userData] = b
		c.running.Go(func() {
			defer b.done.Store(true)
			b.err = b.run(c.life, dir, userData)
			if b.err == nil {
				b.err = b.readKubeletArgs(c.life, dir, c.site.Release)
			}
		})
	}
	return c.boots[userData]
}

func (b *boot) run(ctx context.Context, dir, userData string) error {
	script, err := scriptOf(userData)
	if err != nil {
		return err
	}
	drive := filepath.Join(dir, "C")
	for _, folder := range []string{filepath.Dir(bootstrapScript), "ProgramData", "Windows/Temp"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(drive, folder), 0o700))
	}
	for _, name := range []string{"launch.ps1", "C/" + bootstrapScript} {
		content, missing := files.ReadFile("files/" + filepath.Base(name))
		err = errors.Join(err, missing, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "user-data.ps1"), []byte(script), 0o600)); err != nil {
		return err
	}
	cmd := tools.PowerShell(ctx, dir, "-NoProfile", "-NonInteractive", "-File", "launch.ps1")
	// Windows has none of this machine's programs.
	cmd.Env = append(cmd.Env, "LAB_INSTANCE="+dir, "PATH="+filepath.Join(drive, "Windows"), "AWS_EC2_METADATA_DISABLED=true")
	// As with EC2Launch, a failure matters only if the bootstrap script did not run.
	output, _ := cmd.CombinedOutput()
	b.console = Console{Output: string(output), Files: map[string]string{}}
	_ = fs.WalkDir(os.DirFS(drive), ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(filepath.Join(drive, name)); err == nil && name != bootstrapScript {
			b.console.Files[name] = string(content)
		}
		return nil
	})
	calls, _ := os.ReadFile(filepath.Join(dir, "calls"))
	switch bytes.Count(calls, []byte("\n")) {
	case 0:
		return fmt.Errorf("the user data did not run the bootstrap script: %.600s", bytes.TrimSpace(output))
	case 1:
		return json.Unmarshal(calls, &b.call)
	}
	return errors.New("the bootstrap script ran twice; in a managed group without an AMI id, EKS calls it itself")
}

// readKubeletArgs has the real kubelet validate the arguments, and then parses them.
// The kubelet exits at the missing configuration file, before it changes anything.
func (b *boot) readKubeletArgs(ctx context.Context, dir, release string) error {
	words := slices.DeleteFunc(strings.Fields(b.call.KubeletArgs), func(word string) bool { return strings.HasPrefix(word, "--windows-") })
	_, kubeletErr := tools.Output(tools.Command(ctx, dir, tools.Path(release, "bin/kubelet"),
		append(words, "--config="+filepath.Join(dir, "no-such-config"))...))
	if kubeletErr == nil || !strings.Contains(kubeletErr.Error(), "failed to load kubelet config file") {
		return fmt.Errorf("the real kubelet refuses its arguments: %.600w", kubeletErr)
	}
	b.flags = map[string][]string{}
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		b.flags[name] = append(b.flags[name], strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
	}
	return nil
}
