package journey

import (
	"os"
	"path/filepath"
	"strings"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/winhost"
)

// atConsole is a script that runs on a host without an SSH connection, whose loss would end it.
type atConsole struct {
	output sim.Log
	ended  chan error
}

// beginAtConsole copies a script of the user's folder to a host, starts it, and waits until it has printed the phrase.
func (w *world) beginAtConsole(host *winhost.Host, script, arguments, phrase string) *atConsole {
	w.t.Helper()
	w.must(os.WriteFile(filepath.Join(host.Path(`C:\Users\Administrator`), script), []byte(w.read(script)), 0o600))
	c := &atConsole{ended: make(chan error, 1)}
	go func() {
		c.ended <- host.Run(w.t.Context(), "powershell.exe -ExecutionPolicy Bypass -File "+script+" "+arguments, &c.output)
	}()
	w.eventually(func() string {
		if output := c.output.String(); !strings.Contains(output, phrase) {
			return phrase + " is missing from: " + output
		}
		return ""
	})
	return c
}

func (c *atConsole) wait() (string, error) {
	err := <-c.ended
	return c.output.String(), err
}

// console runs such a script to its end.
func (w *world) console(host *winhost.Host, script, arguments string) (string, error) {
	w.t.Helper()
	return w.beginAtConsole(host, script, arguments, "").wait()
}
