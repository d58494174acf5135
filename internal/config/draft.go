package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Draft is what a first configuration is made from.
type Draft struct {
	// About describes the cluster, for the comment at the top.
	About               string
	Platform, ClusterID string
	// Owner is set where the cluster has another file's pools.
	Owner string

	Pool           string
	Windows        windows.Release
	Hosts          []string
	AllowReboot    bool
	SSH            SSH
	InstallFlannel bool

	EKS          EKS
	Size         int
	InstanceType string
	// Isolated is set where the nodes would have no route out.
	Isolated, CreateEndpoints bool
	// StockImage is set where a managed group must leave its image to EKS, and so can reserve no memory.
	StockImage bool

	Azure     Azure
	AzurePool AzurePool
}

var plainScalar = regexp.MustCompile(`^[A-Za-z0-9/][A-Za-z0-9._/:-]*$`)

// scalar quotes text unless YAML reads it back as the same string.
func scalar(text string) string {
	var node yaml.Node
	if plainScalar.MatchString(text) && yaml.Unmarshal([]byte(text), &node) == nil && node.Content[0].Tag == "!!str" {
		return text
	}
	return strconv.Quote(text)
}

// Render writes the file, with what most people set next as comments.
func (d Draft) Render() string {
	var text strings.Builder
	identity := "cluster:\n  id: " + scalar(d.ClusterID) + " # dormer refuses any other cluster.\n"
	if d.EKS.New != nil {
		identity = ""
	}
	if d.Owner != "" {
		identity += "owner: " + scalar(d.Owner) + " # The cluster has pools already. This name keeps this file apart from the one that made them.\n"
	}
	fmt.Fprintf(&text, `# For the cluster %s.
apiVersion: %s
kind: %s
platform: %s
%spools:
  - name: %s
    windows: %d # 2019, 2022 or 2025
    # Nodes get the taint %s unless you list others under taints.
`, words.OneLine(d.About), APIVersion, Kind, scalar(d.Platform), identity, scalar(d.Pool), d.Windows, DefaultTaint)
	switch d.Platform {
	case "eks":
		d.renderEKS(&text)
	case "azure":
		d.renderAzure(&text)
	default:
		d.renderHosts(&text)
	}
	if d.SSH != (SSH{}) {
		text.WriteString("ssh:\n" + setting("user", d.SSH.User) + setting("identityFile", d.SSH.IdentityFile))
	}
	if d.InstallFlannel {
		text.WriteString("network:\n  installFlannel: true # Only if no node has a pod network.\n")
	}
	return text.String()
}

// setting is a line of a top-level block, or empty.
func setting(name, value string) string {
	if value == "" {
		return ""
	}
	return "  " + name + ": " + scalar(value) + "\n"
}

func (d Draft) renderHosts(text *strings.Builder) {
	fmt.Fprintf(text, "    allowReboot: %t # A host without the Containers feature needs one restart.\n", d.AllowReboot)
	if len(d.Hosts) == 0 {
		text.WriteString(`    # Hosts to join over SSH. Others can join by "dormer export join-script".
    # hosts:
    #   - address: 10.0.0.21
`)
	} else {
		text.WriteString("    hosts:\n")
	}
	for _, host := range d.Hosts {
		text.WriteString("      - address: " + scalar(host) + "\n")
	}

	if d.SSH == (SSH{}) {
		text.WriteString(`# Without this block dormer uses your SSH agent, ssh_config and known_hosts.
# ssh:
#   user: Administrator
#   identityFile: ~/.ssh/id_ed25519
`)
	}
}

// Validate judges the draft as the file would be, leaving out the lines, which no user has seen.
func (d Draft) Validate() error {
	_, err := Parse(DefaultFile, []byte(d.Render()))
	d.Platform = "eks"
	if err == nil && d.InstanceType != "" {
		// The platform is not known yet, and each shows other flags.
		_, err = Parse(DefaultFile, []byte(d.Render()))
	}
	invalid, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	var problems []error
	for _, problem := range invalid.Problems {
		problems = append(problems, fmt.Errorf("%s: %s", problem.Field, problem.Message))
	}
	return errors.Join(problems...)
}
