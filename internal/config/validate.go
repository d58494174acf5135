package config

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// Advice for an invalid release or taint.
const (
	AllowedReleases = "use 2019, 2022 or 2025"
	AllowedTaints   = "use key=value:Effect, where Effect is NoSchedule, PreferNoSchedule or NoExecute"
)

const allowedDNSLabel = "use up to 63 lower-case letters, digits and dashes"

var (
	isHostName    = matching(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)
	isChecksum    = matching(`^[0-9a-fA-F]{64}$`)
	isFingerprint = matching(`^SHA256:[A-Za-z0-9+/]{43}$`)
	isImageName   = matching(`^[A-Za-z0-9][A-Za-z0-9._/:@-]*$`)
	isPlainURL    = matching(`^[A-Za-z0-9._~:/%+,=@-]+$`)
)

// require records a problem unless ok. allowed says what would be accepted.
func (r *reader) require(ok bool, field, value, allowed string) {
	switch {
	case ok:
	case value == "" || value == "0":
		r.fail(field, "is missing; "+allowed)
	default:
		r.fail(field, fmt.Sprintf("%q is not allowed; %s", value, allowed))
	}
}

// unique records a problem when value was seen before under another field.
func (r *reader) unique(seen map[string]string, field, value string) {
	if first, ok := seen[value]; ok {
		r.fail(field, fmt.Sprintf("repeats line %d; use each value only once", r.line(first)))
	} else if value != "" {
		seen[value] = field
	}
}

func (r *reader) validate(c *Config) {
	r.require(c.APIVersion == APIVersion, "apiVersion", c.APIVersion, "use "+APIVersion)
	r.require(c.Kind == Kind, "kind", c.Kind, "use "+Kind)
	r.optional(isDNSLabel, "owner", c.Owner, allowedDNSLabel)
	// On EKS an empty list still has a meaning: dormer turns on Windows support for node groups that other tools create.
	r.require(len(c.Pools) > 0 || c.Pools != nil && c.Platform == "eks",
		"pools", "", "list at least one pool, with a name and a Windows release")
	r.validateSSH(c.SSH, "ssh")
	if endpoint := c.Kubeadm.APIEndpoint; endpoint != "" {
		name, port, err := net.SplitHostPort(endpoint)
		r.require(err == nil && isHost(name) && isPort(port), "kubeadm.apiEndpoint", endpoint, "use host:port, such as 10.0.0.10:6443")
	}
	for i, entry := range c.LeaveAlone {
		_, valid := ParseLeaveAlone(entry)
		r.require(valid, Item("leaveAlone", i), entry, AllowedLeaveAlone)
	}
	r.validateJoining(c)
	r.validateEKS(c.EKS)
	r.validateNewEKS(c)
	r.validateAzure(c)
	r.validateImages(c.Images)
	r.validateVerify(c.Verify)
	r.validateDownloads(c.Downloads)
	r.validateEgress(c)

	pools, hosts, nodeNames := map[string]string{}, map[string]string{}, map[string]string{}
	for i, pool := range c.Pools {
		field := Item("pools", i)
		r.validatePool(pool, field)
		r.validateNodeFields(c, pool, field)
		r.validateEKSPool(pool.EKS, field+".eks")
		r.unique(pools, field+".name", pool.Name)
		for j, host := range pool.Hosts {
			field := Item(field+".hosts", j)
			r.validateHost(host, field)
			host.SSH = host.SSH.withDefaults(c.SSH)
			r.unique(hosts, field+".address", host.ID())
			r.unique(nodeNames, field+".nodeName", host.NodeName)
		}
	}
	r.validateLinuxPools(c, pools)
}

// IsTaint reports whether text is a taint as kubectl writes it.
func IsTaint(text string) bool {
	taint := splitTaint(text)
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	return len(content.IsLabelKey(taint.Key)) == 0 && len(content.IsLabelValue(taint.Value)) == 0 && slices.Contains(effects, taint.Effect)
}

func (r *reader) validatePool(pool Pool, field string) {
	r.check(isDNSLabel, field+".name", pool.Name, allowedDNSLabel)
	r.require(slices.Contains(windows.Releases, pool.Windows), field+".windows", strconv.Itoa(int(pool.Windows)), AllowedReleases)
	r.require(pool.MaxUnavailable >= 0, field+".maxUnavailable", strconv.Itoa(pool.MaxUnavailable), "use 1 or more")
	r.validateTaintsAndLabels(pool, field)
}

func (r *reader) validateTaintsAndLabels(pool Pool, field string) {
	taints := map[string]string{}
	for i, taint := range pool.NodeTaints() {
		field := Item(field+".taints", i)
		r.check(IsTaint, field, pool.Taints[i], AllowedTaints)
		r.unique(taints, field, taint.Key+":"+string(taint.Effect))
	}
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		field := field + ".labels." + key
		r.require(len(content.IsLabelKey(key)) == 0, field, key, "use a Kubernetes label name, such as team or example.com/team")
		r.check(kubeletMaySet, field, key,
			"the kubelet may not set this label; under kubernetes.io use the prefix node.kubernetes.io/, or set it with kubectl")
		r.require(!strings.HasPrefix(key, "dormer.dev/"), field, key, "dormer sets the labels under dormer.dev/; use another prefix")
		r.require(len(content.IsLabelValue(pool.Labels[key])) == 0, field,
			pool.Labels[key], "use up to 63 letters, digits, dashes, dots and underscores")
	}
}

// kubeletMaySet follows the NodeRestriction admission plugin. It also rejects the labels that the kubelet computes itself.
func kubeletMaySet(key string) bool {
	prefix, _, found := strings.Cut(key, "/")
	under := func(domain string) bool { return prefix == domain || strings.HasSuffix(prefix, "."+domain) }
	switch {
	case key == corev1.LabelWindowsBuild:
		return false
	case key == corev1.LabelTopologyZone, key == corev1.LabelTopologyRegion:
		return true
	case under("node.kubernetes.io"), under("kubelet.kubernetes.io"):
		return true
	}
	return !found || !under("kubernetes.io") && !under("k8s.io")
}

func (r *reader) validateHost(host Host, field string) {
	name, port := host.Endpoint()
	r.require(isHost(name) && (name == host.Address || isPort(strconv.Itoa(port))), field+".address", host.Address,
		"use an IP address, a DNS name or an ssh_config alias, with an optional :port; the user goes in ssh.user")
	if host.NodeName != "" {
		r.require(isDNSName(host.NodeName) && len(host.NodeName) <= 63,
			field+".nodeName", host.NodeName, "use up to 63 lower-case letters, digits, dashes and dots")
	}
	if host.NodeIP != "" {
		ip, err := netip.ParseAddr(host.NodeIP)
		r.require(err == nil && ip.Is4(), field+".nodeIP", host.NodeIP, "use one IPv4 address of the host")
	}
	r.optional(isFingerprint, field+".hostKey", host.HostKey, "use the SHA256:... fingerprint that ssh-keygen -l prints")
	r.validateSSH(host.SSH, field+".ssh")
}

func (r *reader) validateSSH(ssh SSH, field string) {
	r.between(1, 65535, field+".port", ssh.Port, "use 1 to 65535")
}

func (r *reader) validateImages(images Images) {
	for _, image := range []struct{ field, name string }{
		{"pause", images.Pause}, {"hostProcess", images.HostProcess},
		{"linuxProbe", images.LinuxProbe}, {"windowsProbe", images.WindowsProbe},
		{"flannel", images.Flannel}, {"flannelCNI", images.FlannelCNI},
	} {
		r.optional(IsImage, "images."+image.field, image.name, "use an image name such as registry.example.com/pause:3.10.2")
	}
}

func (r *reader) validateDownloads(downloads map[string]Download) {
	for _, name := range slices.Sorted(maps.Keys(downloads)) {
		download, field := downloads[name], "downloads."+name
		r.check(isOneOf(windows.DownloadNames), field, name, "use one of "+strings.Join(windows.DownloadNames, ", "))
		r.optional(isChecksum, field+".sha256", download.SHA256, "use 64 hexadecimal digits")
		r.validateURL(field+".url", strings.ReplaceAll(download.URL, versionPlaceholder, "VERSION"))
	}
}

func (r *reader) validateURL(field, text string) {
	if text == "" {
		return
	}
	parsed, err := url.Parse(text)
	if err == nil && (parsed.User != nil || parsed.RawQuery != "") || (err != nil || parsed.Host == "") && strings.Contains(text, "@") {
		// Plans show URLs, so they must not contain credentials. The message omits the value.
		r.fail(field, "a user, a password or a query is not allowed; use a plain http:// or https:// URL")
		return
	}
	r.require(err == nil && isPlainURL(text) && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http"),
		field, text, "use an http:// or https:// URL, with special characters percent-encoded")
}

func isHost(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil && !strings.Contains(name, "%") || isHostName(name)
}

func isPort(text string) bool {
	port, err := strconv.Atoi(text)
	return err == nil && port >= 1 && port <= 65535
}

func (r *reader) oneOf(field, value string, allowed ...string) {
	r.optional(isOneOf(allowed), field, value, "use "+words.Or(allowed))
}

func isOneOf(allowed []string) func(string) bool {
	return func(value string) bool { return slices.Contains(allowed, value) }
}

// each checks every item of a list, and that no item is repeated.
func (r *reader) each(field string, items []string, ok func(string) bool, allowed string) {
	seen := map[string]string{}
	for i, item := range items {
		field := Item(field, i)
		r.check(ok, field, item, allowed)
		r.unique(seen, field, item)
	}
}

// check requires a value for which ok is true.
func (r *reader) check(ok func(string) bool, field, value, allowed string) {
	r.require(ok(value), field, value, allowed)
}

// optional is check for a value that may be empty.
func (r *reader) optional(ok func(string) bool, field, value, allowed string) {
	r.require(value == "" || ok(value), field, value, allowed)
}

// between checks a number that may be 0, which means that it is not set.
func (r *reader) between(minimum, maximum int, field string, value int, allowed string) {
	r.require(value == 0 || value >= minimum && value <= maximum, field, strconv.Itoa(value), allowed)
}

// matching returns a function that reports whether text matches a regular expression.
func matching(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func isDNSLabel(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 }

func isDNSName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// Item is the path of an item of a list.
func Item(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }
