package pin

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const (
	selectorLines = "      nodeSelector:\n        kubernetes.io/os: linux\n"
	unpinned      = "# café\n" + deployment
)

var pinned = strings.Replace(unpinned, "      containers", selectorLines+"      containers", 1)

func encode(t *testing.T, codec encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := codec.NewEncoder().String(text)
	must(t, err)
	return encoded
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s contains %q, want %q", path, got, want)
	}
}

func TestEditKeepsTheEncoding(t *testing.T) {
	for name, codec := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"Windows-1252":   charmap.Windows1252,
	} {
		for endingName, ending := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
			t.Run(name+"/"+endingName, func(t *testing.T) {
				before := encode(t, codec, strings.ReplaceAll(unpinned, "\n", ending))
				want := encode(t, codec, strings.ReplaceAll(pinned, "\n", ending))
				streamed, _, err := Stream(t.Context(), []byte(before), defaultOptions())
				must(t, err)
				if string(streamed) != want {
					t.Errorf("the stream is %q, want %q", streamed, want)
				}
				folder(t, files{"a.yaml": before})
				result, err := Files(t.Context(), []string{"."}, defaultOptions())
				must(t, err)
				must(t, Write(result.Files))
				expectContent(t, "a.yaml", want)
				diff := result.Files[0].Diff()
				added := "+      nodeSelector:" + ending + "+        kubernetes.io/os: linux" + ending
				if !strings.Contains(diff, added) || strings.Contains(diff, "\n-") {
					t.Errorf("the diff is %q", diff)
				}
			})
		}
	}
}

func TestEditKeepsAByteThatIsNotUTF8AfterAByteOrderMark(t *testing.T) {
	folder(t, files{"a.yaml": "\ufeff" + encode(t, charmap.Windows1252, unpinned)})
	result, err := Files(t.Context(), []string{"."}, defaultOptions())
	must(t, err)
	must(t, Write(result.Files))
	expectContent(t, "a.yaml", "\ufeff"+encode(t, charmap.Windows1252, pinned))
}

func TestFileThatCannotBeWrittenBackIsLeftAndTheOthersAreWritten(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(unpinned))
	must(t, err)
	must(t, zipper.Close())
	// The last comment ends in half of a surrogate pair.
	damaged := encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unpinned+"# ") + "\x00\xd8"
	for reason, content := range map[string]string{"unpack it first": zipped.String(), "in UTF-8": damaged} {
		t.Run(reason, func(t *testing.T) {
			folder(t, files{"a.yaml": content, "b.yaml": unpinned})
			expect(t, ".", "b.yaml", reason)
			result, err := Files(t.Context(), []string{"."}, defaultOptions())
			must(t, err)
			must(t, Write(result.Files))
			expectContent(t, "a.yaml", content)
			expectContent(t, "b.yaml", pinned)

			streamed, result, err := Stream(t.Context(), []byte(content), defaultOptions())
			must(t, err)
			if string(streamed) != content || !strings.Contains(result.Workloads[0].SkipReason, reason) {
				t.Errorf("the stream is %q, and the reason is %q", streamed, result.Workloads[0].SkipReason)
			}
		})
	}
}
