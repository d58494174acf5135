package sim

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
)

// NewFlags makes a flag set that, like a real program, fails on a flag it does not know.
func NewFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// agnhost simulates Kubernetes' test image: its subcommands, and the curl that the image also contains.
func agnhost(ctx context.Context, c *Container) error {
	programs := map[string]Program{
		"netexec": netexec, "serve-hostname": serveHostname, "connect": connect, "mounttest": mountTest, "pause": serveDeclaredPorts,
	}
	if len(c.Spec.Command) > 0 {
		programs = map[string]Program{"curl": curl}
	}
	if len(c.Command) == 0 || programs[c.Command[0]] == nil {
		return fmt.Errorf("unknown command %q", c.Command)
	}
	return programs[c.Command[0]](ctx, c)
}

func serve(ctx context.Context, c *Container, port Port, reply int) error {
	stop, err := c.Stack.Listen(port, reply)
	if err != nil {
		return err
	}
	defer stop()
	_, _ = fmt.Fprintf(c.Log, "Started %s server on port %d\n", port.Protocol, port.Number)
	<-ctx.Done()
	return nil
}

func netexec(ctx context.Context, c *Container) error {
	flags := NewFlags()
	port, override := flags.Int("http-port", 8080, ""), flags.String("http-override", "", "")
	flags.Int("udp-port", 8081, "")
	if err := flags.Parse(c.Command[1:]); err != nil {
		return err
	}
	target, err := url.Parse(*override)
	if err != nil || *override == "" {
		// Without --http-override, the real netexec would serve /shell to anyone.
		return errors.New("the lab refuses a netexec that exposes a shell")
	}
	return serve(ctx, c, Port{corev1.ProtocolTCP, *port}, len(target.Query().Get("msg")))
}

func serveHostname(ctx context.Context, c *Container) error {
	flags := NewFlags()
	udp := flags.Bool("udp", false, "")
	http := flags.Bool("http", true, "")
	port := flags.Int("port", 9376, "")
	if err := flags.Parse(c.Command[1:]); err != nil {
		return err
	}
	if *udp && *http {
		return errors.New("can't serve TCP/UDP mode and HTTP mode at the same time")
	}
	if *udp {
		return serve(ctx, c, Port{corev1.ProtocolUDP, *port}, 1)
	}
	return serve(ctx, c, Port{corev1.ProtocolTCP, *port}, 1)
}

func dialAddress(ctx context.Context, c *Container, address, protocol string, read bool) error {
	host, text, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	number, err := strconv.Atoi(text)
	if err != nil {
		return err
	}
	return c.Stack.dial(ctx, host, Port{corev1.Protocol(strings.ToUpper(protocol)), number}, read)
}

func connect(ctx context.Context, c *Container) error {
	flags := NewFlags()
	protocol := flags.String("protocol", "tcp", "")
	flags.Duration("timeout", 0, "")
	if err := flags.Parse(c.Command[1:]); err != nil {
		return err
	}
	switch err := dialAddress(ctx, c, flags.Arg(0), *protocol, false); {
	case err == nil:
		return nil
	case errors.Is(err, errNoName):
		return fmt.Errorf("DNS: lookup %s: %w", flags.Arg(0), err)
	case errors.Is(err, errTimeout):
		return errors.New("TIMEOUT")
	case errors.Is(err, errRefused):
		return errors.New("REFUSED")
	default:
		return fmt.Errorf("OTHER: %w", err)
	}
}

func curl(ctx context.Context, c *Container) error {
	flags := NewFlags()
	for _, name := range []string{"silent", "show-error", "fail"} {
		flags.Bool(name, false, "")
	}
	flags.String("noproxy", "", "")
	flags.Int("max-time", 0, "")
	flags.Int("connect-timeout", 0, "")
	retries := flags.Int("retry", 0, "")
	delay := flags.Int("retry-delay", 1, "")
	afterRefusal := flags.Bool("retry-connrefused", false, "")
	output, authority := flags.String("output", "", ""), flags.String("cacert", "", "")
	if err := flags.Parse(c.Command[1:]); err != nil {
		return err
	}
	if *output != map[corev1.OSName]string{corev1.Linux: "/dev/null", corev1.Windows: "NUL"}[c.kubelet.Machine.OS] {
		return errors.New("curl: (23) Failure writing output to destination")
	}
	target, err := url.Parse(flags.Arg(0))
	if err == nil && target.Scheme == "https" {
		if c.lookUp(target.Hostname()) != nil {
			return errors.New("curl: (6) Could not resolve host: " + target.Hostname())
		}
		return handshake(ctx, target, c.Files[*authority])
	}
	if err == nil {
		err = dialAddress(ctx, c, target.Host, "tcp", true)
	}
	for ; *retries > 0 && (errors.Is(err, errTimeout) || *afterRefusal && errors.Is(err, errRefused)); *retries-- {
		c.Stack.pause(ctx, target.Hostname(), time.Duration(*delay)*time.Second)
		err = dialAddress(ctx, c, target.Host, "tcp", true)
	}
	if err != nil {
		return fmt.Errorf("curl: (28) %w", err)
	}
	return nil
}

// handshake makes a real TLS connection, so it connects only to loopback addresses.
func handshake(ctx context.Context, target *url.URL, authority string) error {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(authority)) {
		return errors.New("curl: (77) error setting certificate file")
	}
	if !isLoopback(target.Hostname()) {
		return fmt.Errorf("curl: (28) %w", errTimeout)
	}
	connection, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots}}).DialContext(ctx, "tcp", target.Host)
	if err != nil {
		return fmt.Errorf("curl: %w", err)
	}
	return connection.Close()
}
