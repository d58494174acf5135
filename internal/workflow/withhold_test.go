package workflow

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
)

// bundled checks the fixture, and gives the same fixture with its bundle as the input.
func (f fixture) bundled(t *testing.T, includeMessages bool) (*check.Result, fixture) {
	var out strings.Builder
	f.bundle = newBundle(&out, config.Empty(), rules, includeMessages)
	result := f.run(t)
	f.text, f.bundle = out.String(), nil
	return result, f
}

var (
	errorCode = regexp.MustCompile(`0x[[:xdigit:]]+|exit code -?\d+`)
	withheld  = regexp.MustCompile(`<withheld( \d+)?>|withheld`)
)

func evidence(result *check.Result) (all []string) {
	for _, f := range result.Findings {
		all = append(all, f.Evidence...)
	}
	return all
}

func errorCodes(result *check.Result) []string {
	return errorCode.FindAllString(strings.Join(evidence(result), " "), -1)
}

// wantSameFindings compares all but the evidence's words and the fix, which differs between a file and a cluster.
// Where the bundle's message has a marker, the live one may have anything.
func wantSameFindings(t *testing.T, live, bundled *check.Result) {
	t.Helper()
	// A file that does not parse is no part of a cluster.
	found := slices.DeleteFunc(slices.Clone(live.Findings), func(f *check.Finding) bool { return f.Object.Type == check.FileKind })
	outline := func(findings []*check.Finding) (lines []string) {
		for _, f := range findings {
			lines = append(lines, fmt.Sprintln(f.Rule, f.Severity, f.Now, f.Object, f.Nodes, f.Symptoms, len(f.Evidence)))
		}
		return lines
	}
	if got, want := outline(bundled.Findings), outline(found); !slices.Equal(got, want) || bundled.Ignored != live.Ignored {
		t.Fatalf("the bundle gives\n%s\nwant\n%s", got, want)
	}
	for i, f := range bundled.Findings {
		if !regexp.MustCompile("^" + withheld.ReplaceAllString(regexp.QuoteMeta(f.Message), ".*") + "$").MatchString(found[i].Message) {
			t.Errorf("the bundle says %q, want %q", f.Message, found[i].Message)
		}
	}
	sameRule := func(skipped, other check.Skipped) bool { return skipped.Rule == other.Rule }
	if !slices.EqualFunc(bundled.Skipped, live.Skipped, sameRule) {
		t.Errorf("the bundle skips %v, want %v", bundled.Skipped, live.Skipped)
	}
}

func TestEachFixtureGivesTheSameFindingsAsItsBundle(t *testing.T) {
	for _, rule := range rules {
		if rule.Find == nil {
			continue
		}
		for _, f := range fixturesOf(t, rule.Name) {
			t.Run(rule.Name+" "+f.title, func(t *testing.T) {
				live, bundle := f.bundled(t, false)
				result := bundle.run(t)
				wantSameFindings(t, live, result)
				if got, want := errorCodes(result), errorCodes(live); !slices.Equal(got, want) {
					t.Errorf("the bundle's evidence has the codes %q, want %q", got, want)
				}
			})
		}
	}
}

// Each of these has a secret right beside a recognised fragment, or in the place of its variable part.
var leakyMessages = []string{
	`-t cifs -o user=svc,pass=$S //files/share`, `map[password:$S username:svc]`, `Bearer $S`, `$S`, `https://me:$S@proxy:3128/?sig=$S`,
	`$Sno match for platform$S`, `no match $S for platform`, `hcs::CreateComputeSystem $S: Access is denied.$S`, "x509: $S\n$S",
	`RuntimeClass "$S" not found`, `cred spec $S does not exist`,
	`failed calling webhook "$Sgmsa$S"`, `admission webhook "$S" denied the request: $S`,
	`driver name $S not found in the list of registered CSI drivers`, `had untolerated taint {$S: $S}`, `{os: $S}`, `/var/run/$S.sock`,
	`Failed to pull image "$S"`, `volume "$S"`, `unknown flag: --$S`,
	`invalid argument "$S"`, `AWS denies $S`, `dial tcp $S:443`, `dial tcp 10.0.0.1:$S`,
	`exit code $S`, `exit status 1 $S`, `(0x$S)`, `0x8007$S`, `0xc0370101$S`,
	`-107$S`, `rpc error: code = $S desc = $S`, `$S/3 nodes are available`,
}

// planter makes secrets of many shapes, and remembers a random piece of each.
type planter struct {
	*rand.Rand
	pieces []string
}

func (p *planter) piece(alphabet string, length int) string {
	piece := make([]byte, length)
	for i := range piece {
		piece[i] = alphabet[p.IntN(len(alphabet))]
	}
	p.pieces = append(p.pieces, string(piece[:8]), string(piece[length-8:]))
	return string(piece)
}

func (p *planter) secret() string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	switch p.IntN(9) {
	case 0:
		return p.piece(lower, 8)
	case 1:
		return p.piece(digits, 16)
	case 2:
		return p.piece(digits+"abcdef", 40)
	case 3:
		return "AKIA" + p.piece(upper+digits, 16)
	case 4:
		return p.piece(lower+upper+digits+"+/", 42) + "=="
	case 5:
		return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + p.piece(lower+upper+digits+"-_", 30)
	case 6:
		return p.piece(lower, 8) + "-" + p.piece(lower, 8) + "." + p.piece(lower+digits, 8)
	case 7:
		return p.piece(lower, 8) + " " + p.piece(upper, 8)
	}
	return "P@" + p.piece(lower+upper+digits, 10) + "/!é"
}

var placeholder = regexp.MustCompile(`\$[SMX]`)

// plant fills in the placeholders of JSON text.
func (p *planter) plant(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(place string) string {
		switch place {
		case "$S":
			return p.secret()
		case "$X":
			return "Key: " + p.secret()
		}
		var parts []string
		for range 1 + p.IntN(4) {
			parts = append(parts, leakyMessages[p.IntN(len(leakyMessages))])
		}
		quoted := string(cluster.JSON(strings.Join(parts, ": ")))
		return p.plant(quoted[1 : len(quoted)-1])
	})
}

func (p *planter) foundIn(text string) []string {
	return slices.DeleteFunc(slices.Clone(p.pieces), func(piece string) bool { return !strings.Contains(text, piece) })
}

func TestNoPlantedSecretReachesABundle(t *testing.T) {
	template, err := yaml.YAMLToJSON([]byte(readFile(t, "testdata/free-text.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(40) {
		p := &planter{Rand: rand.New(rand.NewPCG(seed, 0))}
		live, bundle := fixture{text: p.plant(string(template))}.bundled(t, false)
		if got, want := strings.Count(bundle.text, "\n{"), strings.Count(string(template), `"apiVersion"`); got != want {
			t.Fatalf("seed %d: the bundle has %d items, want %d: %v", seed, got, want, live.Findings)
		}
		for line := range strings.Lines(bundle.text) {
			if leaked := p.foundIn(line); len(leaked) > 0 {
				t.Fatalf("seed %d: %q is in %s", seed, leaked, line)
			}
		}
		wantSameFindings(t, live, bundle.run(t))
	}
}

// Two nodes are down for reasons that dormer does not know, and a pod has an event that it does not know either.
const unrecognised = `
{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/os: windows}},
 status: {conditions: [{type: Ready, status: "False", message: the fan stopped}], nodeInfo: {kubeletVersion: v1.34.1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b, labels: {kubernetes.io/os: windows}},
 status: {conditions: [{type: Ready, status: "False", message: the roof leaks}], nodeInfo: {kubeletVersion: v1.34.1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop},
 spec: {nodeName: a, os: {name: windows}, containers: [{name: a, image: a, args: [hunter2]}],
 volumes: [{name: a, csi: {driver: a, fsType: ext4}}]},
 status: {phase: Pending, message: the disk is odd}}
---
{apiVersion: v1, kind: Event, metadata: {name: web.1}, involvedObject: {kind: Pod, namespace: shop, name: web},
 type: Warning, reason: FailedMount, message: the disk is odd}
`

func TestMessagesAreWholeLiveAndOnRequest(t *testing.T) {
	live, bundle := fixture{text: unrecognised}.bundled(t, false)
	wantSameFindings(t, live, bundle.run(t))
	if said := evidence(live); !slices.Contains(said, "the roof leaks") {
		t.Errorf("the live evidence is %q", said)
	}
	if said := evidence(bundle.run(t)); !slices.Contains(said, "<withheld>") || strings.Contains(bundle.text, "roof") {
		t.Errorf("the bundle's evidence is %q", said)
	}
	_, whole := fixture{text: unrecognised}.bundled(t, true)
	if said := evidence(whole.run(t)); !slices.Equal(said, evidence(live)) || strings.Contains(whole.text, "hunter2") {
		t.Errorf("with its messages, the evidence is %q, and the bundle %s", said, whole.text)
	}
}
