package inventory

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"

	"dormer.dev/dormer/internal/lists"
)

// MaxUserData is EC2's limit, before encoding.
const MaxUserData = 16 << 10

// quote makes a PowerShell literal of text that holds only ASCII.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// UserData returns a script that runs the user's commands and then joins the cluster.
// Without kubelet arguments it does not join: EKS appends its own call for a managed node group with a
// stock AMI, and passes everything except the Service CIDR.
func UserData(c Cluster, commands, kubelet []string) string {
	lines := []string{"<powershell>"}
	if len(commands) > 0 {
		// The commands run in their own scope, so that they do not change how the bootstrap script handles errors.
		lines = append(lines, "& {", "$ErrorActionPreference = 'Stop'")
		lines = append(lines, lists.Map(commands, asUserData)...)
		lines = append(lines, "}")
	}
	if kubelet == nil {
		lines = append(lines,
			fmt.Sprintf("[Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', %s, 'Machine')", quote(c.ServiceCIDR)),
			"$env:SERVICE_IPV4_CIDR = "+quote(c.ServiceCIDR))
	} else {
		lines = append(lines, fmt.Sprintf(`& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -EKSClusterName `+
			`%s -APIServerEndpoint %s -Base64ClusterCA %s -ServiceCIDR %s -DNSClusterIP %s -KubeletExtraArgs %s 3>&1 4>&1 5>&1 6>&1`,
			quote(c.Name), quote(c.Endpoint), quote(c.CA), quote(c.ServiceCIDR), quote(c.DNSAddress()), quote(strings.Join(kubelet, " "))))
	}
	return strings.Join(append(lines, "</powershell>", ""), "\n")
}

// launchTag matches the EC2Launch tags, which would end the script early or add to it.
var launchTag = regexp.MustCompile(`(?i)</?(powershell|script|persist|detach|runAsLocalSystem)`)

// asUserData encodes a command that EC2Launch would cut, or that Windows PowerShell would read in another code page.
func asUserData(command string) string {
	if !launchTag.MatchString(command) && !strings.ContainsFunc(command, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.TrimRight(command, "\r\n")
	}
	return ". ([ScriptBlock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('" +
		base64.StdEncoding.EncodeToString([]byte(command)) + "'))))"
}

func decodeUserData(encoded *string) string {
	text, _ := base64.StdEncoding.DecodeString(aws.ToString(encoded))
	return string(text)
}

// Bootstrap is a summary of user data. The text itself is not kept, because it may contain secrets.
type Bootstrap struct {
	PowerShell bool `json:"powershell,omitempty"`
	// Calls is set if the user data runs the bootstrap script.
	Calls bool `json:"calls,omitempty"`
	// Each of these is empty if it is not passed, and Computed if its value is an expression.
	Cluster     string `json:"cluster,omitempty"`
	Endpoint    string `json:"endpoint,omitempty"`
	ServiceCIDR string `json:"serviceCIDR,omitempty"`
	DNS         string `json:"dnsAddress,omitempty"`
	CA          bool   `json:"ca,omitempty"`
	// StaleCA is set if the user data lacks one of the cluster's certificate authorities.
	StaleCA bool `json:"staleCA,omitempty"`
}

// Computed stands for a value that the script computes when it runs.
const Computed = "(computed)"

var plainValue = regexp.MustCompile(`^[\w.:/-]+$`)

func withoutComments(text string) string {
	isComment := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(text, "\n"), isComment), "")
}

func parseBootstrap(text string) *Bootstrap {
	text = withoutComments(text)
	// A value is passed as a parameter, or as a key of a hash table for splatting.
	passed := func(name string) string {
		match := regexp.MustCompile(`(?i)(?:-(?:`+name+`)[\s:]+|\b(?:`+name+`)["']?\s*[=,]\s*)["']?([^\s"';)]+)`).FindAllStringSubmatch(text, -1)
		if match == nil {
			return ""
		}
		if value := match[len(match)-1][1]; plainValue.MatchString(value) {
			return value
		}
		return Computed
	}
	lower := strings.ToLower(text)
	return &Bootstrap{
		PowerShell: strings.Contains(lower, "powershell>"), Calls: strings.Contains(lower, "start-eksbootstrap"),
		Cluster: passed("EKSClusterName"), Endpoint: passed("APIServerEndpoint"), CA: passed("Base64ClusterCA") != "",
		ServiceCIDR: passed("ServiceCIDR|SERVICE_IPV4_CIDR"), DNS: passed("DNSClusterIP"),
	}
}

// encodedPEM finds "-----BEGIN" and what follows in Base64, whichever variable or parameter holds it.
var encodedPEM = regexp.MustCompile(`LS0tLS1CRUdJT[A-Za-z0-9+/]+=*`)

func certificatesIn(text string) (certificates []string) {
	for _, encoded := range encodedPEM.FindAllString(text, -1) {
		// The part before an error is still decoded.
		rest, _ := base64.StdEncoding.DecodeString(encoded)
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			certificates = append(certificates, string(block.Bytes))
		}
	}
	return certificates
}

var passesCA = regexp.MustCompile(`(?i)Base64ClusterCA["']?[\s:=,]+["']?LS0tLS1CRUdJT`)

// lacksCA reports whether user data contains the cluster's certificate authorities literally, and lacks a current one.
// An extra one does no harm. User data that looks them up always has the current ones.
func lacksCA(userData, cas string) bool {
	userData = withoutComments(userData)
	trusted := certificatesIn(userData)
	return passesCA.MatchString(userData) &&
		slices.ContainsFunc(certificatesIn(cas), func(certificate string) bool { return !slices.Contains(trusted, certificate) })
}
