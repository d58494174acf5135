package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/providers"
)

func TestASignalStopsACommandThatWaitsForItsInput(t *testing.T) {
	for _, line := range []string{"pin -", "check -"} {
		t.Run(line, func(t *testing.T) {
			in, open, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer in.Close()
			defer open.Close()
			ctx, cancel := context.WithCancelCause(t.Context())
			go func() {
				// A pipe holds less than this, so the command is reading when the write returns.
				_, _ = open.WriteString(strings.Repeat("# a comment\n", 100_000))
				cancel(errInterrupted)
			}()
			var out strings.Builder
			if status := Run(ctx, providers.All(), strings.Fields(line), in, &out, io.Discard); status != exitFailed || out.Len() > 0 {
				t.Errorf("it ends with %d, and prints %q", status, &out)
			}
		})
	}
}
