package journey

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"k8s.io/klog/v2"

	"dormer.dev/dormer/lab/tools"
)

// program is the built dormer.
var program string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return
	}
	klog.SetLogger(klog.Logger{})
	dir, err := os.MkdirTemp("", "dormer-build-")
	if err == nil {
		program, err = tools.Build(context.Background(), "cmd/dormer", dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	given := func(name string) string { return flag.Lookup("test." + name).Value.String() }
	if ranAllOfEKS := given("run")+given("list") == "" && (given("skip") == "" || given("skip") == "Crash"); ranAllOfEKS {
		status = max(status, reportUnusedActions())
	}
	os.Exit(status)
}
