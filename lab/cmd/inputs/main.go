// Inputs prints which outside inputs the tests use. The Makefile runs it, since `go test` hides what a passing package prints.
package main

import (
	"fmt"
	"os"

	"dormer.dev/dormer/lab/inputs"
)

func main() {
	text, err := inputs.Describe(inputs.All...)
	if err != nil {
		fmt.Fprintln(os.Stderr, "inputs:", err)
		os.Exit(1)
	}
	fmt.Print(text)
}
