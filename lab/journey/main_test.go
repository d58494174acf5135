package journey

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"k8s.io/klog/v2"

	"dormer.dev/dormer/lab/inputs"
	"dormer.dev/dormer/lab/tools"
)

// program is the built dormer.
var program string

// afterAllJourneys gives an exit status for what can be judged only once every journey has run.
var afterAllJourneys = func() int { return 0 }

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status = max(status, afterAllJourneys())
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if err := tools.DisableTestCache(); err != nil {
		return 0, err
	}
	used, err := inputs.Describe(inputs.Corpus, inputs.CRDs, inputs.Charts)
	if err != nil {
		return 0, err
	}
	fmt.Print(used)
	klog.SetLogger(klog.Logger{})
	dir, err := os.MkdirTemp("", "dormer-build-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program, err = tools.Build(context.Background(), "cmd/dormer", dir)
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}
