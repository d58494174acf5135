package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func render(t *testing.T, d Document) string {
	t.Helper()
	text, err := d.Render()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestCommentsAndExamplesAreWrittenAtTheirFields(t *testing.T) {
	d := Document{Header: "A header.", Config: Config{
		APIVersion: APIVersion, Kind: Kind,
		Pools: []Pool{{Name: "a", Windows: 2022}, {Name: "b", Windows: 2025, Taints: []string{}}},
		EKS:   EKS{ManagedElsewhere: []string{}},
		Azure: Azure{New: &NewCluster{}},
	}}
	d.AddComments(Comments{
		"owner":                {Above: "A field that is not set and has no example is left out."},
		"pools":                {Above: "Two\nlines."},
		"pools.windows":        {Inline: "Only in the first item."},
		"pools.hosts":          {Above: "A block.", Example: "\n  - address: one"},
		"ssh":                  {Example: "{user: jo}", Inline: "Between two fields."},
		"eks.managedElsewhere": {Inline: "Empty, but set."},
		"azure.new":            {Inline: "On a block."},
		"azure.new.version":    {Inline: "Required."},
		"azure.new.sshKey":     {Example: "ssh-rsa AAAA"},
		"admissionWarning":     {Example: "true"},
	})
	const want = `# A header.
apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
# Two
# lines.
pools:
  - name: a
    windows: 2022 # Only in the first item.
    # A block.
    # hosts:
    #   - address: one
  - name: b
    windows: 2025
    taints: []
# ssh: {user: jo} # Between two fields.
eks:
  managedElsewhere: [] # Empty, but set.
azure:
  new: # On a block.
    version: "" # Required.
    location: ""
    subscription: ""
    tenant: ""
    clientID: ""
    identity: ""
    # sshKey: ssh-rsa AAAA
# admissionWarning: true
`
	if diff := cmp.Diff(want, render(t, d)); diff != "" {
		t.Error(diff)
	}
}

func TestAWrittenFileReadsBackTheSame(t *testing.T) {
	for _, example := range manualsExamples(t) {
		c := parse(t, example)
		if diff := cmp.Diff(c, parse(t, render(t, Document{Config: *c})), cmpopts.IgnoreFields(Config{}, "Sources")); diff != "" {
			t.Errorf("%s\n%s", example, diff)
		}
	}
}

func TestADocumentKeepsTextAsText(t *testing.T) {
	const user = "CORP\\jo \"x\"\npools: []"
	d := Document{Header: "a\nkind: Pod", Comments: Comments{"ssh.user": {Inline: "A comment."}}, Config: Config{
		APIVersion: APIVersion, Kind: Kind, Cluster: Cluster{ID: "1e3"}, SSH: SSH{User: user},
		Pools: []Pool{{Name: "123", Windows: 2025, Hosts: []Host{{Address: "[::1]:2222"}, {Address: "null"}}}},
	}}
	c := parse(t, render(t, d))
	hosts := c.Pools[0].Hosts
	if c.SSH.User != user || c.Cluster.ID != "1e3" || hosts[0].Address != "[::1]:2222" || hosts[1].Address != "null" {
		t.Fatalf("%+v", c)
	}
	d.Pools[0].Windows = 2012
	if err := d.Validate(); err == nil || !strings.HasPrefix(err.Error(), "pools[0].windows") {
		t.Fatal(err)
	}
}
