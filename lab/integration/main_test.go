package integration

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/klog/v2"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/crds"
	"dormer.dev/dormer/lab/tools"
)

// hangLimit ends a wait that will never succeed. No test expects to reach it.
const hangLimit = 5 * time.Minute

var server *controlplane.ControlPlane

var calicoCRDs = []crds.CRD{
	{Set: "tigera-operator-v1.42.4", Group: "operator.tigera.io", Version: "v1", Kind: "Installation", Plural: "installations", Status: true},
	{Set: "calico-v3.32.1", Group: "crd.projectcalico.org", Version: "v1", Kind: "IPPool", Plural: "ippools"},
	{Set: "calico-v3.32.1", Group: "crd.projectcalico.org", Version: "v1", Kind: "IPAMConfig", Plural: "ipamconfigs"},
}

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	klog.SetLogger(klog.Logger{})
	status, err := runWithServer(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(status)
}

func runWithServer(m *testing.M) (int, error) {
	if err := tools.Require(tools.Common, tools.Newest); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "dormer-integration-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	defer cancel()
	server, err = controlplane.Start(ctx, dir, controlplane.Options{Release: tools.Newest, NoControllers: true})
	if err != nil {
		return 0, err
	}
	defer server.Stop()
	if err := prepare(ctx); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// prepare adds what all tests share and none changes.
func prepare(ctx context.Context) error {
	if err := crds.Install(ctx, server.Client, calicoCRDs...); err != nil {
		return err
	}
	if err := createFrom(ctx, "shared.yaml"); err != nil {
		return err
	}
	// The API server learns of new roles a moment after it has stored them.
	if err := tools.Until(ctx, func() bool { return rolesAreInForce(ctx) }); err != nil {
		return fmt.Errorf("waiting for the roles: %w", err)
	}
	return markSharedKeys(ctx)
}

// startWith resets the cluster to the shared objects and those of the given files in testdata.
func startWith(t *testing.T, files ...string) {
	t.Helper()
	// Go reuses a cached pass unless a file that a test opened has changed. Otherwise, only kubectl and TestMain would open these.
	for _, file := range []string{filepath.Join(tools.Checkout(), "deploy", "roles.yaml"), filepath.Join("testdata", "shared.yaml")} {
		_, err := os.ReadFile(file)
		must(t, err)
	}
	checkpoint{}.restore(t)
	for _, file := range files {
		must(t, createFrom(t.Context(), file))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
