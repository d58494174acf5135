// Standin stands in for every Windows program on a lab host. It sends its command line,
// environment and standard streams to the lab, which simulates the program.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

func main() {
	run := call
	if len(os.Args) > 3 && os.Args[1] == "with-passwd" {
		run = withPasswd
	}
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "standin:", err)
		status = 125
	}
	os.Exit(status)
}

// withPasswd runs a program that sees another /etc/passwd. The caller has given
// it a mount namespace of its own.
func withPasswd() (int, error) {
	if err := syscall.Mount(os.Args[2], "/etc/passwd", "", syscall.MS_BIND, ""); err != nil {
		return 0, err
	}
	return 0, syscall.Exec(os.Args[3], os.Args[3:], os.Environ())
}

func call() (int, error) {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		err = syscall.Connect(socket, &syscall.SockaddrUnix{Name: os.Getenv("LAB_SOCKET")})
	}
	if err == nil {
		err = syscall.Sendmsg(socket, []byte{0}, syscall.UnixRights(0, 1, 2), nil, 0)
	}
	if err != nil {
		return 0, err
	}
	lab := os.NewFile(uintptr(socket), "lab")
	dir, err := os.Getwd()
	request := struct {
		Args, Env []string
		Dir       string
	}{os.Args[1:], os.Environ(), dir}
	if err := errors.Join(err, json.NewEncoder(lab).Encode(request)); err != nil {
		return 0, err
	}
	status := []byte{0}
	_, err = io.ReadFull(lab, status)
	return int(status[0]), err
}
