package flannel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The tunnel that Windows needs, and Flannel's defaults on Linux.
const (
	minVNI      = 4096
	vxlanPort   = 4789
	defaultVNI  = 1
	defaultPort = 8472
)

// netConf is the part of net-conf.json that matters here. Like Flannel, Go's
// decoder matches keys in any case.
type netConf struct {
	Network    string
	EnableIPv6 bool `json:",omitempty"`
	Backend    backend
}

type backend struct {
	Type          string
	VNI           int
	Port          int
	DirectRouting bool `json:",omitempty"`
	GBP           bool `json:",omitempty"`
}

func parseNetConf(text string) (netConf, error) {
	var conf netConf
	err := json.Unmarshal([]byte(text), &conf)
	conf.Backend.Type = strings.ToLower(cmp.Or(conf.Backend.Type, "udp"))
	conf.Backend.VNI, conf.Backend.Port = cmp.Or(conf.Backend.VNI, defaultVNI), cmp.Or(conf.Backend.Port, defaultPort)
	return conf, err
}

// forWindows returns the configuration with a VNI and a port that Windows supports. It keeps a VNI that is high enough.
func (c netConf) forWindows() netConf {
	c.Backend.VNI, c.Backend.Port = max(c.Backend.VNI, minVNI), vxlanPort
	return c
}

// lastMember returns the value of the last member whose key matches. For a duplicate key, that is the one that Flannel uses.
func lastMember(object gjson.Result, matches func(key string) bool) (last gjson.Result) {
	for key, value := range object.ForEach {
		if matches(key.Str) {
			last = value
		}
	}
	return last
}

// setBackendField changes no other byte of net-conf.json. A new field gets the indentation of the first one.
func setBackendField(text, field string, value int) (string, error) {
	section := lastMember(gjson.Parse(text), func(key string) bool { return strings.EqualFold(key, "Backend") })
	if old := lastMember(section, func(key string) bool { return strings.EqualFold(key, field) }); old.Exists() {
		return text[:old.Index] + strconv.Itoa(value) + text[old.Index+len(old.Raw):], nil
	}
	last := lastMember(section, func(string) bool { return true })
	if !section.IsObject() || !last.Exists() {
		return "", errors.New("its Backend is empty or is not a JSON object")
	}
	indent, _, _ := strings.Cut(section.Raw[1:], `"`)
	end := last.Index + len(last.Raw)
	return fmt.Sprintf("%s,%s%q: %d%s", text[:end], cmp.Or(indent, " "), field, value, text[end:]), nil
}

// withTunnel sets the VNI and the port in the text of net-conf.json.
func withTunnel(text string, tunnel backend) (string, error) {
	text, err := setBackendField(text, "VNI", tunnel.VNI)
	if err != nil {
		return "", err
	}
	return setBackendField(text, "Port", tunnel.Port)
}
