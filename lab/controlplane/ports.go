package controlplane

import (
	"context"
	"errors"
	"strconv"
	"syscall"
)

// ReservePort picks a loopback port for a server that another package starts.
func ReservePort(life context.Context) (string, error) {
	ports, err := reservePorts(life, 1)
	if err != nil {
		return "", err
	}
	return ports[0], nil
}

// reservePorts picks loopback ports that the kernel assigns to nobody else until life ends. Each is bound with
// SO_REUSEADDR but not listened on, so a server that asks for it by number can still use it.
func reservePorts(life context.Context, n int) ([]string, error) {
	var ports []string
	for range n {
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(life, func() { _ = syscall.Close(socket) })
		unbound := errors.Join(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
			syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
		address, err := syscall.Getsockname(socket)
		if err := errors.Join(unbound, err); err != nil {
			return nil, err
		}
		ports = append(ports, strconv.Itoa(address.(*syscall.SockaddrInet4).Port))
	}
	return ports, nil
}
