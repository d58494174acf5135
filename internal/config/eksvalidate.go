package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	isClusterName  = matching(`^[0-9A-Za-z][\w-]{0,99}$`)
	isRegion       = matching(`^[a-z]+(-[a-z]+)+-\d+$`)
	isInstanceType = matching(`^[a-z][a-z0-9-]*\.[a-z0-9-]+$`)
	isRoleARN      = matching(`^arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+$`)
	isPolicyARN    = matching(`^arn:[a-z-]+:iam::(\d{12}|aws):policy/[\w+=,.@/-]+$`)
	isPolicyName   = matching(`^(service-role/)?[\w+=,.@-]+$`)
	isTagText      = matching(`^[\p{L}\p{N} _.:/=+@-]*$`)
	isReservedTag  = matching(`^(?i:aws:|eks:|dormer\.dev/|kubernetes\.io/cluster/)`)
)

var (
	isAMIID           = matching(`^ami-[0-9a-f]{8,17}$`)
	isSubnetID        = matching(`^subnet-[0-9a-f]{8,17}$`)
	isSecurityGroupID = matching(`^sg-[0-9a-f]{8,17}$`)
)

// isSource accepts what a rule of a security group may allow traffic from.
func isSource(text string) bool { return isSecurityGroupID(text) || isCIDR(text, 8, 32) }

// ProxyProblem returns advice for an invalid proxy URL, or "" for a valid one.
func ProxyProblem(text string) string {
	proxy, err := url.Parse(text)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return "use an http://, https:// or socks5:// URL"
	}
	return ""
}

func (r *reader) validateEKS(e EKS) {
	r.require(e.Cluster == "" && e.Connect != ConnectByAWS || isClusterName(e.Cluster),
		"eks.cluster", e.Cluster, "use the cluster's name (letters, digits, dashes and underscores), not its ARN")
	r.optional(isRegion, "eks.region", e.Region, "use a region such as eu-west-1")
	r.oneOf("eks.connect", e.Connect, "kubeconfig", ConnectByAWS)
	r.oneOf("eks.endpoints", e.Endpoints, RequireEndpoints, CreateEndpoints, SharedEndpoints)
	if strings.Contains(e.Proxy, "@") {
		// The file is copied into saved plans, so it must not contain a password. The message omits the value.
		r.fail("eks.proxy", "a user or a password is not allowed; put a URL with credentials in the HTTPS_PROXY environment variable")
	} else if problem := ProxyProblem(e.Proxy); e.Proxy != "" {
		r.require(problem == "", "eks.proxy", e.Proxy, problem)
	}
	r.each("eks.managedElsewhere", e.ManagedElsewhere, isOneOf(ManageableElsewhere), "use any of "+strings.Join(ManageableElsewhere, ", "))
	r.optional(isPolicyARN, "eks.permissionsBoundary", e.PermissionsBoundary, "use a policy's ARN")
	r.validateTags("eks.tags", e.Tags)
}

func (r *reader) validateTags(parent string, tags map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		field := parent + "." + key
		// Such text looks like plain letters, so the general advice below would not explain the error.
		if strings.ContainsFunc(key+tags[key], unicode.IsMark) {
			r.fail(field, "contains a combining accent, which AWS does not accept in a tag; type the accented letter again as one character")
			continue
		}
		r.require(key != "" && len(key) <= 128 && isTagText(key), field, key, "use up to 128 letters, digits, spaces and _.:/=+@-")
		r.require(!isReservedTag(key), field, key, "AWS or dormer sets the tags with this prefix; use another key")
		r.require(len(tags[key]) <= 256 && isTagText(tags[key]), field, tags[key], "use up to 256 letters, digits, spaces and _.:/=+@-")
	}
}

func (r *reader) validateEKSPool(p EKSPool, parent string) {
	r.oneOf(parent+".group", p.Group, Managed, SelfManaged, Manual)
	r.oneOf(parent+".edition", p.Edition, "core", "full")
	r.oneOf(parent+".volumeType", p.VolumeType, "gp3", "gp2")
	r.require(!p.OwnAMI() || isAMIID(p.AMI), parent+".ami", p.AMI, "use an ID such as ami-0123456789abcdef0, or "+LatestAMI)
	r.optional(isRoleARN, parent+".role", p.Role,
		"use a role's ARN, such as arn:aws:iam::111122223333:role/windows-nodes")
	r.each(parent+".policies", p.Policies, func(policy string) bool { return isPolicyName(policy) || isPolicyARN(policy) },
		"use a policy's ARN, or the name of an AWS managed policy, such as CloudWatchAgentServerPolicy")
	if p.Role != "" && len(p.Policies) > 0 {
		r.fail(parent+".policies", "dormer never changes a role that you provide; attach the policies yourself, or remove the role field")
	}
	minGiB := 30
	if strings.HasPrefix(parent, "eks.linuxPools") {
		minGiB = 20
	}
	r.between(minGiB, 16384, parent+".volumeSize", p.VolumeSize, fmt.Sprintf("use %d to 16384, in GiB", minGiB))
	r.between(2, 250, parent+".maxPods", p.MaxPods, "use 2 to 250")
	r.each(parent+".instanceTypes", p.InstanceTypes, isInstanceType, "use a type such as "+DefaultInstanceType)
	r.each(parent+".subnets", p.Subnets, isSubnetID, "use an ID such as subnet-0123456789abcdef0")
	r.each(parent+".zones", p.Zones, IsZone, "use a zone such as eu-west-1a")
	if len(p.Subnets) > 0 && (p.PublicSubnets || len(p.Zones) > 0) {
		r.fail(parent+".subnets", "cannot be combined with publicSubnets or zones; remove those fields")
	}
	r.each(parent+".securityGroups", p.SecurityGroups, isSecurityGroupID, "use an ID such as sg-0123456789abcdef0")
	r.each(parent+".rdpFrom", p.RDPFrom, isSource,
		"use a security group's ID or an IPv4 CIDR such as 192.0.2.7/32, not the whole internet")
	if p.ReservedMemory != "" {
		amount, err := resource.ParseQuantity(p.ReservedMemory)
		r.require(err == nil && amount.Value() >= 1<<20, parent+".reservedMemory", p.ReservedMemory, "use an amount such as 2Gi")
	}
	r.validateTags(parent+".tags", p.Tags)
	r.validateSizes(p, parent)
	r.validateGroupSettings(p, parent)
}

func (r *reader) validateSizes(p EKSPool, parent string) {
	const maxNodes = 10000
	size, minSize, maxSize := p.Sizes()
	switch {
	case p.Group == Manual && (cmp.Or(p.Size, p.MinSize, p.MaxSize) != nil || p.Autoscaler || p.Spot):
		r.fail(parent+".group", "a manual pool has no size, autoscaler or spot, because you launch its instances; remove those fields")
	case p.Autoscaler && p.MaxSize == nil:
		r.fail(parent+".maxSize", "is missing; the autoscaler needs a maximum size")
	case minSize < 0 || maxSize < 1 || maxSize > maxNodes || size < minSize || size > maxSize:
		r.fail(parent, fmt.Sprintf("minSize %d, size %d and maxSize %d are not allowed; "+
			"use 0 <= minSize <= size <= maxSize <= %d, with maxSize at least 1", minSize, size, maxSize, maxNodes))
	}
}

var (
	isMinorRelease = matching(`^1\.(\d+)$`)
	zoneName       = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+[a-z]$`)
)

// IsZone reports whether text is the name of an availability zone.
func IsZone(text string) bool { return zoneName.MatchString(text) }

// isCIDR accepts an IPv4 CIDR whose prefix length is between minBits and maxBits.
func isCIDR(text string, minBits, maxBits int) bool {
	prefix, err := netip.ParsePrefix(text)
	return err == nil && prefix.Addr().Is4() && prefix.Bits() >= minBits && prefix.Bits() <= maxBits && prefix == prefix.Masked()
}

// isPublicCIDR rejects the CIDRs that EKS does not accept for the public endpoint.
func isPublicCIDR(text string) bool {
	prefix, _ := netip.ParsePrefix(text)
	return isCIDR(text, 0, 32) && !prefix.Addr().IsPrivate() && !prefix.Addr().IsLoopback() && !prefix.Addr().IsLinkLocalUnicast()
}

func (r *reader) validateNewEKS(c *Config) {
	n, field := c.EKS.New, "eks.new"
	if n == nil {
		return
	}
	r.require(c.EKS.Cluster != "", "eks.cluster", "", "name the cluster to create")
	r.require(c.Platform == "" || c.Platform == "eks", "platform", c.Platform, "use eks, since the file has eks.new")
	if len(c.EKS.ManagedElsewhere) > 0 {
		r.fail("eks.managedElsewhere", "no other tool manages a cluster that dormer creates; remove this field or eks.new")
	}
	if n.Version != "" && n.Version != LatestVersion {
		minor, _ := strconv.Atoi(strings.TrimPrefix(n.Version, "1."))
		r.require(isMinorRelease(n.Version) && minor >= 29, field+".version",
			n.Version, `use a minor version of "1.29" or later, or `+LatestVersion)
	}
	r.oneOf(field+".authenticationMode", n.AuthenticationMode, AuthByAPIAndConfigMap, AuthByAPI)
	r.oneOf(field+".supportType", n.SupportType, ExtendedSupport, StandardSupport)
	r.each(field+".logs", n.Logs, isOneOf(LogTypes), "use any of "+strings.Join(LogTypes, ", "))
	if n.LogRetentionDays != 0 && len(n.Logs) == 0 {
		r.fail(field+".logRetentionDays", "no log is turned on; list the log types to turn on, or remove this field")
	} else if n.LogRetentionDays != 0 {
		r.oneOf(field+".logRetentionDays", strconv.Itoa(n.LogRetentionDays), logRetentions...)
	}
	r.each(field+".subnets", n.Subnets, isSubnetID, "use an ID such as subnet-0123456789abcdef0")
	r.each(field+".zones", n.Zones, IsZone, "use a zone such as eu-west-1a")
	switch {
	case len(n.Subnets) > 0 && (n.VPCCIDR != "" || len(n.Zones) > 0):
		r.fail(field+".subnets", "existing subnets already have a CIDR and zones; remove vpcCIDR and zones")
	case len(n.Subnets) == 1:
		r.fail(field+".subnets", "EKS needs subnets in at least two zones")
	case len(n.Zones) == 1 || len(n.Zones) > 4:
		r.fail(field+".zones", "list two to four zones")
	}
	r.require(n.VPCCIDR == "" || isCIDR(n.VPCCIDR, 16, 22), field+".vpcCIDR",
		n.VPCCIDR, "use an IPv4 CIDR from /16 to /22, such as "+DefaultVPCCIDR)
	if n.ServiceCIDR != "" {
		services, _ := netip.ParsePrefix(n.ServiceCIDR)
		vpc, _ := netip.ParsePrefix(n.WithDefaults().VPCCIDR)
		r.require(isCIDR(n.ServiceCIDR, 12, 24) && services.Addr().IsPrivate() && !services.Overlaps(vpc), field+".serviceCIDR", n.ServiceCIDR,
			"use a private IPv4 CIDR from /12 to /24 that does not overlap the VPC, such as 10.100.0.0/16")
	}
	r.each(field+".apiFrom", n.APIFrom, isSource, "use a security group's ID or an IPv4 CIDR such as 10.20.0.0/24")
	r.each(field+".publicAPIFrom", n.PublicAPIFrom, isPublicCIDR,
		"use the public IPv4 CIDR that you reach AWS from; a private one belongs under apiFrom")
	switch {
	case n.Private && len(n.APIFrom) == 0:
		r.fail(field+".apiFrom", "is missing; list the security group or the CIDR of your bastion host, so that it can reach the private cluster")
	case n.Private && len(n.PublicAPIFrom) > 0:
		r.fail(field+".publicAPIFrom", "a private cluster has no public endpoint; remove this field")
	case len(n.Subnets) == 0 && slices.ContainsFunc(n.APIFrom, isSecurityGroupID):
		r.fail(field+".apiFrom", "a security group must be in the cluster's VPC, which does not exist yet; "+
			"use the CIDR of your bastion host, or list existing subnets")
	}
}

// validateLinuxPools requires names that differ from those of the Windows pools, because roles and groups are named after a pool.
func (r *reader) validateLinuxPools(c *Config, names map[string]string) {
	for i, pool := range c.EKS.LinuxPools {
		field := Item("eks.linuxPools", i)
		r.check(isDNSLabel, field+".name", pool.Name, allowedDNSLabel)
		r.unique(names, field+".name", pool.Name)
		r.validateTaintsAndLabels(Pool{Labels: pool.Labels, Taints: pool.Taints}, field)
		machines := pool.Machines()
		r.oneOf(field+".ami", machines.AMI, LatestAMI)
		machines.AMI = ""
		r.validateEKSPool(machines, field)
	}
	if first, taken := names[DefaultLinuxPool]; taken && c.EKS.New != nil && len(c.EKS.LinuxPools) == 0 {
		r.fail(first, "is the name of the new cluster's Linux pool; use another")
	}
}
