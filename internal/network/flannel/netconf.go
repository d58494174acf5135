package flannel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dormer.dev/dormer/internal/jsonedit"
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

// member finds a key as Flannel does: in any case, and the last one if there are duplicates.
func member(object gjson.Result, name string) (last gjson.Result) {
	for key, value := range object.ForEach {
		if strings.EqualFold(key.Str, name) {
			last = value
		}
	}
	return last
}

// setBackendField changes no other byte of net-conf.json. A new field gets the indentation of the first one.
func setBackendField(text, field string, value int) (string, error) {
	section := member(gjson.Parse(text), "Backend")
	if old := member(section, field); old.Exists() {
		return text[:old.Index] + strconv.Itoa(value) + text[old.Index+len(old.Raw):], nil
	}
	if len(section.Map()) == 0 {
		return "", errors.New("its Backend is empty or is not a JSON object")
	}
	indent, _, _ := strings.Cut(section.Raw[1:], `"`)
	return jsonedit.Append(text, section, fmt.Sprintf("%s%q: %d", cmp.Or(indent, " "), field, value)), nil
}

// withTunnel sets the VNI and the port in the text of net-conf.json.
func withTunnel(text string, tunnel backend) (string, error) {
	text, err := setBackendField(text, "VNI", tunnel.VNI)
	if err != nil {
		return "", err
	}
	return setBackendField(text, "Port", tunnel.Port)
}
