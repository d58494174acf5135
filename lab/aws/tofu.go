package aws

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"dormer.dev/dormer/lab/tools"
)

// Tofu runs OpenTofu with the real AWS provider in dir, and returns what it printed. env is a
// Cloud's TestEnv, or nil for a command that needs no account. Its own files go in dir/.terraform.
func Tofu(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	home, err := filepath.Abs(filepath.Join(dir, ".terraform", "lab"))
	if err := errors.Join(err, tools.Require(tools.Terraform)); err != nil {
		return "", err
	}
	// The package stores the provider under Terraform's registry, but OpenTofu looks for hashicorp/aws under its own.
	mirror, settings := filepath.Join(home, "mirror"), filepath.Join(home, "tofurc")
	if err := mirrorProvider(filepath.Join(mirror, "registry.opentofu.org")); err != nil {
		return "", err
	}
	content := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	if err := os.WriteFile(settings, content, 0o600); err != nil {
		return "", err
	}
	// This proxy rejects every request that is not for a loopback address.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the lab has no "+r.Host, http.StatusForbidden)
	}))
	defer proxy.Close()
	cmd := tools.Command(ctx, home, tools.Path(tools.Terraform, "bin/tofu"), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "TF_CLI_CONFIG_FILE="+settings,
		"TF_CLI_ARGS=-no-color", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1", "GOGC=400",
		"HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL, "AWS_ENDPOINT_URL="+proxy.URL, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID="+testKey, "AWS_SECRET_ACCESS_KEY="+secretKey)
	cmd.Env = append(cmd.Env, env...)
	return tools.Output(cmd)
}

// mirrorProvider links each file, because OpenTofu does not follow a link to a folder.
func mirrorProvider(to string) error {
	from := tools.Path(tools.Terraform, "plugins/registry.terraform.io")
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		}
		if err := os.Symlink(filepath.Join(from, name), filepath.Join(to, name)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}
