package eksctl

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"dormer.dev/dormer/internal/config"
)

// bothKindsOfFile has a dormer.yaml and a ClusterConfig. Each has "Café" in a comment on line 1,
// in a key on line 4, in a value on line 5, and in a block of text on line 12.
var bothKindsOfFile = map[string]string{
	"dormer.yaml": `# Café 1
eks:
  tags:
    Café 4: a
    b: Café 5
pools:
  - name: win
    eks:
      preBootstrapCommands:
        - |
          cd C:\
          mkdir Café 12
    windows: 2022
apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
`,
	"cluster.yaml": `# Café 1
metadata:
  tags:
    Café 4: a
    b: Café 5
  name: shop
nodeGroups:
  - name: win
    preBootstrapCommands:
      - |
        cd C:\
        mkdir Café 12
    amiFamily: WindowsServer2022CoreContainer
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
`,
}

// loadEitherKind reads a file as the commands do.
func loadEitherKind(name, data string) (*config.Config, error) {
	source, err := Parse(name, []byte(data))
	if err != nil {
		return nil, err
	}
	if source == nil {
		return config.Parse(name, []byte(data))
	}
	result, err := source.Translate(Options{})
	if err != nil {
		return nil, err
	}
	return result.Config, nil
}

func TestEveryOrdinaryEncodingGivesTheSameConfiguration(t *testing.T) {
	for name, text := range bothKindsOfFile {
		want, err := loadEitherKind(name, text)
		if err != nil || want.EKS.Tags["b"] != "Café 5" {
			t.Fatalf("%s: got %+v, %v", name, want, err)
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for form, data := range map[string]string{
			"CRLF":                      crlf,
			"UTF-8 with a BOM":          "\xef\xbb\xbf" + text,
			"UTF-16LE with CRLF":        littleEndian,
			"UTF-16BE":                  bigEndian,
			"Windows-1252 after a BOM":  "\xef\xbb\xbf" + strings.Replace(text, "Café 1", "Caf\xe9 1", 1),
			"Windows-1252 in a comment": strings.Replace(crlf, "Café 1", "Caf\xe9 \x96 1\xe9", 1),
		} {
			got, err := loadEitherKind(name, data)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s as %s: %v\n%s", name, form, err, diff)
			}
		}
	}
}

func TestAKeyOrValueThatIsNotUTF8IsRefused(t *testing.T) {
	for name, text := range bothKindsOfFile {
		for _, line := range []string{"4", "5", "12"} {
			_, err := loadEitherKind(name, strings.Replace(text, "Café "+line, "Caf\xe9", 1))
			if err == nil || !strings.HasPrefix(err.Error(), name+":"+line+": ") || !strings.Contains(err.Error(), "save it as UTF-8") {
				t.Errorf("%s, line %s: got %v", name, line, err)
			}
		}
	}
}
