// Stopwatch runs a program, and writes to a file its wall time and processor time in
// nanoseconds and its peak memory in bytes. It is a process of its own because Linux
// includes the memory of a parent, such as the lab, in the peak of its child.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"dormer.dev/dormer/lab/tools"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stopwatch:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: stopwatch FILE PROGRAM [ARGUMENT...]")
	}
	// The program is killed when the thread that started it ends.
	runtime.LockOSThread()
	cmd := tools.Command(context.Background(), ".", args[1], args[2:]...)
	cmd.Env = os.Environ()
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	wall, state := time.Since(start), cmd.ProcessState
	return os.WriteFile(args[0],
		fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss*1024), 0o600)
}
