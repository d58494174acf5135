package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/windows"
)

const schemaPath = "../../dormer.schema.json"

var update = flag.Bool("update", false, "Rewrite dormer.schema.json")

func choices[T any](values ...T) (enum []any) {
	for _, value := range values {
		enum = append(enum, value)
	}
	return enum
}

// schema generates the JSON Schema. It is test code so that the dormer binary needs no schema library.
func schema(t *testing.T) []byte {
	t.Helper()
	root := (&jsonschema.Reflector{ExpandedStruct: true, Anonymous: true, RequiredFromJSONSchemaTags: true}).Reflect(&Config{})
	root.Title, root.Description = DefaultFile, "The configuration of dormer. docs/configuration.md explains each field."
	root.Required = []string{"apiVersion", "kind", "pools"}
	root.Definitions["Pool"].Required = []string{"name", "windows"}
	root.Definitions["LinuxPool"].Required = []string{"name"}
	root.Definitions["Host"].Required = []string{"address"}
	field := func(path string) *jsonschema.Schema {
		owner, name, nested := strings.Cut(path, ".")
		if !nested {
			return root.Properties.Value(path)
		}
		return root.Definitions[owner].Properties.Value(name)
	}
	for path, enum := range map[string][]any{
		"apiVersion": choices(APIVersion), "kind": choices(Kind), "platform": choices(platforms...),
		"Pool.windows": choices(windows.Releases...), "Verify.probe": choices(Probes...),
		"EKS.connect": choices("kubeconfig", ConnectByAWS), "EKS.endpoints": choices(RequireEndpoints, CreateEndpoints, SharedEndpoints),
		"NewEKS.authenticationMode": choices(AuthByAPIAndConfigMap, AuthByAPI), "NewEKS.supportType": choices(ExtendedSupport, StandardSupport),
		"EKSPool.group": choices(Managed, SelfManaged, Manual), "EKSPool.edition": choices("core", "full"),
	} {
		field(path).Enum = enum
	}
	field("EKS.managedElsewhere").Items.Enum = choices(ManageableElsewhere...)
	field("Verify.skip").Items.Enum = choices(SkippableChecks...)
	field("NewEKS.logs").Items.Enum = choices(LogTypes...)
	field("Pool.skipHostChecks").Items.Enum = choices(HostChecks...)
	field("Kubeadm.cloudProvider").Enum = choices(ExternalCloud, NoCloud)
	field("leaveAlone").Items.Pattern = leaveAloneEntry.String()
	field("downloads").PropertyNames = &jsonschema.Schema{Enum: choices(windows.DownloadNames...)}
	field("Pool.firewallPorts").Items = &jsonschema.Schema{OneOf: []*jsonschema.Schema{{Type: "integer"}, {Type: "string"}}}
	hosts := field("Pool.hosts")
	hosts.Items = &jsonschema.Schema{OneOf: []*jsonschema.Schema{{Type: "string"}, hosts.Items}}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

func TestTheSchemaIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(schemaPath, schema(t), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(schemaPath); err != nil || !bytes.Equal(stored, schema(t)) {
		t.Errorf("%s is out of date (%v); run: go test ./internal/config -run Schema -update", schemaPath, err)
	}
}

func TestTheSchemaAgreesWithParse(t *testing.T) {
	compiled, err := validator.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	valid := map[string]bool{
		head + "pools: [{name: a, windows: 2022, hosts: [one, {address: two}]}]": true,
		head:                        false,
		head + "pools: [{name: a}]": false,
		head + "pools: [{name: a, windows: 2016}]":                     false,
		head + "pools: [{name: a, windows: 2022, host: one}]":          false,
		head + "pools: [{name: a, windows: 2022, eks: {group: spot}}]": false,
		head + "pools: [{name: a, windows: 2022, eks: {size: two}}]":   false,
	}
	for entry, want := range map[string]bool{
		"a/b": true, "a/*": true, "CronJob/a/b": true, "a": false, "'*/*'": false, "a/b*": false, "a/b/c/d": false,
	} {
		valid[head+"pools: [{name: a, windows: 2022}]\nleaveAlone: ["+entry+"]"] = want
	}
	for _, example := range manualsExamples(t) {
		valid[example] = true
	}
	for text, want := range valid {
		data, _ := yaml.YAMLToJSON([]byte(text))
		document, _ := validator.UnmarshalJSON(bytes.NewReader(data))
		_, parseErr := Parse("example", []byte(text), platforms...)
		schemaErr := compiled.Validate(document)
		if (schemaErr == nil) != want || (parseErr == nil) != want {
			t.Errorf("want valid to be %t; the schema says %v, and Parse says %v, for\n%s", want, schemaErr, parseErr, text)
		}
	}
}

// manualsExamples lists the manual's configurations. It adds the required fields to a partial example.
func manualsExamples(t *testing.T) (examples []string) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)\n( *)```yaml(\n.*?)```").FindAllStringSubmatch(string(text), -1) {
			example := strings.ReplaceAll(block[2], "\n"+block[1], "\n")[1:]
			field, _, _ := strings.Cut(example, ":")
			switch {
			case strings.Contains(example, "kind: WindowsNodes"):
				examples = append(examples, example)
			case field == "apiVersion" || field == "spec":
				// This is a Kubernetes object or another tool's file.
			case strings.Contains("\n"+example, "\npools:"):
				examples = append(examples, head+example)
			default:
				examples = append(examples, head+"pools: [{name: win, windows: 2022}]\n"+example)
			}
		}
	}
	if len(examples) < 10 {
		t.Fatalf("only %d of the manual's examples were found", len(examples))
	}
	return examples
}
