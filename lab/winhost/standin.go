package winhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// call is one run of a stand-in.
type call struct {
	// file is the executable that was run.
	file, dir   string
	args        []string
	env         map[string]string
	in          io.Reader
	out, errOut io.Writer
	// warm lets a script run in a PowerShell process that is reused.
	warm bool
}

type standin func(ctx context.Context, c *call) error

func (h *Host) standin(name string) standin {
	return map[string]standin{
		"login": h.login, "powershell": h.powershell, "cmdlet": h.cmdlet,
		"whoami": h.whoami, "hostname": h.hostname, "cmd": h.cmd, "curl": h.curl, "tar": h.tar, "sc": h.sc, "shutdown": h.shutdown,
		"kubelet": kubeletVersion, "containerd": h.containerd, "kubeadm": h.kubeadm,
		"flanneld": h.flanneld, "kube-proxy": h.kubeProxy, "host-local": h.hostLocal,
		"cloud-node-manager": h.cloudNodeManager, "ctr": h.ctr, "schtasks": h.schtasks,
	}[name]
}

func (h *Host) socket() string { return filepath.Join(h.dir, "socket") }

func (h *Host) serveStandins() error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: h.socket()})
	if err != nil {
		return err
	}
	context.AfterFunc(h.life, func() { _ = listener.Close() })
	h.running.Go(func() {
		for {
			connection, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			h.running.Go(func() { h.answer(connection) })
		}
	})
	return nil
}

func receiveFiles(connection *net.UnixConn) ([]*os.File, error) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	_, n, _, _, err := connection.ReadMsgUnix([]byte{0}, control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	var files []*os.File
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "standin"))
	}
	return files, err
}

func (h *Host) answer(connection *net.UnixConn) {
	defer connection.Close()
	files, err := receiveFiles(connection)
	for _, file := range files {
		defer file.Close()
	}
	var request struct {
		Args, Env []string
		Dir       string
	}
	if err != nil || json.NewDecoder(connection).Decode(&request) != nil {
		return
	}
	// A program ends when its process is killed.
	ctx, cancel := context.WithCancel(h.life)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, connection)
		cancel()
	}()
	c := &call{
		file: request.Args[1], dir: request.Dir, args: request.Args[2:], env: map[string]string{}, in: files[0], out: files[1], errOut: files[2],
	}
	for _, variable := range request.Env {
		name, value, _ := strings.Cut(variable, "=")
		c.env[name] = value
	}
	err = fmt.Errorf("the lab does not run %s by itself", request.Args[0])
	if program := h.standin(request.Args[0]); program != nil {
		err = program(ctx, c)
	}
	status := 0
	// A wrapped exit error is not matched here, because it has a message to print.
	if ended, ok := err.(interface{ ExitCode() int }); ok {
		status = ended.ExitCode()
	} else if err != nil {
		status = 1
		_, _ = fmt.Fprintln(c.errOut, err)
	}
	_, _ = connection.Write([]byte{byte(status)})
}

// path resolves a file name as the program would. It looks in the pod's mounts first,
// and resolves a path without a drive from the working directory.
func (h *Host) path(c *call, name string) string {
	path := strings.ReplaceAll(name, `\`, "/")
	if rest, found := strings.CutPrefix(path, "C:/"); found && c.env["LAB_MOUNTS"] != "" {
		if _, err := os.Stat(filepath.Join(c.env["LAB_MOUNTS"], rest)); err == nil {
			return filepath.Join(c.env["LAB_MOUNTS"], rest)
		}
	}
	path = h.Path(path)
	if strings.HasPrefix(path, h.dir+"/") {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// versionOf is the version that an Executable was made with.
func versionOf(file string) string {
	content, _ := os.ReadFile(file)
	_, version, _ := strings.Cut(string(content), "\n")
	return strings.TrimSpace(version)
}

func minorOf(version string) (minor int) {
	_, _ = fmt.Sscanf(version, "v1.%d.", &minor)
	return minor
}
