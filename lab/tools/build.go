package tools

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

var (
	building sync.Mutex
	// built has each program that this process has compiled, by its package.
	built = map[string][]byte{}
)

// Build puts one of this module's programs into a folder. It compiles each once.
func Build(ctx context.Context, pkg, folder string) (program string, err error) {
	building.Lock()
	defer building.Unlock()
	program = filepath.Join(folder, filepath.Base(pkg))
	if content := built[pkg]; content != nil {
		// A child process forked now would inherit the open file, and running the program would fail with ETXTBSY.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		return program, os.WriteFile(program, content, 0o700)
	}
	// Debug information takes most of the linker's time. A panic names its lines without it.
	if _, err := Output(exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", program, "dormer.dev/dormer/"+pkg)); err != nil {
		return program, err
	}
	built[pkg], err = os.ReadFile(program)
	return program, err
}

// Checkout returns the root of the source tree from which the lab was built.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}
