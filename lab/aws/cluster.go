package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"dormer.dev/dormer/lab/controlplane"
)

const (
	// OperatorAddress is dormer's source IP address, as a public endpoint sees it.
	OperatorAddress = "203.0.113.10"
	// operatorARN is the IAM user that both keys belong to.
	operatorARN = "arn:aws:iam::" + accountID + ":user/operator"
)

var clusterName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9\-_]{0,99}$`)

// cluster is both CreateCluster's request and DescribeCluster's response.
// Once the cluster is active, only the fields Status, Tags, Protected and changed are modified.
type cluster struct {
	Name    string            `json:"name"`
	Version string            `json:"version"`
	Role    string            `json:"roleArn"`
	Tags    map[string]string `json:"tags"`
	Network clusterNetwork    `json:"kubernetesNetworkConfig"`
	Access  struct {
		Mode           AuthMode `json:"authenticationMode"`
		CreatorIsAdmin bool     `json:"bootstrapClusterCreatorAdminPermissions"`
	} `json:"accessConfig"`
	VPC struct {
		ID          string   `json:"vpcId"`
		Subnets     []string `json:"subnetIds"`
		Groups      []string `json:"securityGroupIds"`
		OwnGroup    string   `json:"clusterSecurityGroupId,omitempty"`
		Private     bool     `json:"endpointPrivateAccess"`
		Public      bool     `json:"endpointPublicAccess"`
		PublicCIDRs []string `json:"publicAccessCidrs"`
	} `json:"resourcesVpcConfig"`
	Policy struct {
		Support string `json:"supportType"`
	} `json:"upgradePolicy"`
	Logging struct {
		Setups []logSetup `json:"clusterLogging"`
	} `json:"logging"`
	Protected bool `json:"deletionProtection"`

	ARN       string    `json:"arn"`
	Status    Status    `json:"status"`
	Platform  string    `json:"platformVersion"`
	Created   timestamp `json:"createdAt"`
	Endpoint  string    `json:"endpoint,omitempty"`
	Authority struct {
		Data []byte `json:"data,omitempty"`
	} `json:"certificateAuthority"`

	// peer is the control plane in the VPC.
	peer        peer
	vpcCIDR     netip.Prefix
	interfaces  []string
	selfManaged bool
	changed     time.Time
}

type clusterNetwork struct {
	Family       string `json:"ipFamily"`
	Services     string `json:"serviceIpv4Cidr,omitempty"`
	IPv6Services string `json:"serviceIpv6Cidr,omitempty"`
}

// newCluster returns a cluster with the defaults of the EKS API.
func newCluster() *cluster {
	k := &cluster{
		Tags: map[string]string{}, Network: clusterNetwork{Family: "ipv4", Services: controlplane.ServiceCIDR}, Platform: "eks.9", Created: now(),
	}
	k.Access.Mode = ConfigMap
	k.Access.CreatorIsAdmin = true
	k.VPC.Public = true
	k.VPC.PublicCIDRs = []string{anywhere}
	k.Policy.Support = "EXTENDED"
	return k
}

func (k *cluster) admitsOperator() bool {
	return k.VPC.Public && slices.ContainsFunc(k.VPC.PublicCIDRs, func(text string) bool {
		return netip.MustParsePrefix(text).Contains(netip.MustParseAddr(OperatorAddress))
	})
}

// podCIDR is the VPC's CIDR, unless that is too small to give each node a /24.
func (k *cluster) podCIDR() netip.Prefix {
	if k.vpcCIDR.Bits() > 16 {
		return vpcCIDR
	}
	return k.vpcCIDR
}

func (c *Cloud) setClusterName(cluster string) {
	c.ClusterName = cluster
	c.ARN = "arn:aws:eks:" + c.Region + ":" + accountID + ":cluster/" + cluster
}

func (c *Cloud) clusterTag() string { return "kubernetes.io/cluster/" + c.ClusterName }

func (c *Cloud) listClusters(r *request) (any, error) {
	if c.cluster == nil {
		return namesPage(r, "clusters", nil), nil
	}
	return namesPage(r, "clusters", []string{c.ClusterName}), nil
}

func (c *Cloud) describeCluster(*request) (any, error) { return object{"cluster": c.cluster}, nil }

func (c *Cloud) createCluster(r *request) (any, error) {
	k, in := newCluster(), struct{ BootstrapSelfManagedAddons bool }{true}
	if err := cmp.Or(json.Unmarshal(r.body, k), json.Unmarshal(r.body, &in), c.refresh()); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkCluster(r, k), k.checkSettings()); err != nil {
		return nil, err
	}
	s := c.asAWS()
	c.setClusterName(k.Name)
	c.VPC.ID = k.VPC.ID
	c.options.AuthMode = k.Access.Mode
	k.selfManaged = in.BootstrapSelfManagedAddons
	c.VPC.ClusterGroup = c.makeClusterGroup(s, "eks-cluster-sg-"+k.Name+"-1ab2c3d")
	c.setCluster(k)
	k.interfaces = s.createInterfaces(c.snapshot.Load().onePerZone(k.VPC.Subnets)[:2], k.peer.groups, "Amazon EKS "+k.Name)
	return object{"cluster": k}, s.err
}

func (c *Cloud) checkCluster(r *request, k *cluster) error {
	switch {
	case c.cluster != nil && k.Name == c.ClusterName:
		return refuse("ResourceInUseException", "Cluster already exists with name: %s", k.Name)
	case c.ClusterName != "":
		return errors.New("the lab has one control plane, which has been used")
	case !clusterName.MatchString(k.Name):
		return invalid("The cluster name parameter contains invalid characters or is longer than 100")
	case k.Version != "" && k.Version != c.site.Release:
		return invalid("unsupported Kubernetes version %s: this lab has only %s", k.Version, c.site.Release)
	case k.Network != newCluster().Network:
		return invalid("It is a limit of the lab, not of EKS, that ipFamily must be ipv4 and serviceIpv4Cidr %s", controlplane.ServiceCIDR)
	case !slices.Contains([]AuthMode{ConfigMap, APIAndConfigMap, API}, k.Access.Mode):
		return invalid("The authentication mode %s is not valid", k.Access.Mode)
	case k.Access.Mode == ConfigMap && !k.Access.CreatorIsAdmin:
		return invalid("bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP")
	}
	switch role, found := c.findRole(r, k.Role); {
	case !found || !role.trustsEKS:
		return invalid("Role with arn: %s, could not be assumed because it does not exist or the trusted entity is not correct", k.Role)
	case !slices.Contains(role.policies, "AmazonEKSClusterPolicy"):
		return invalid("The provided role doesn't have the Amazon EKS Managed Policies associated with it. " +
			"Please ensure the following policies [arn:aws:iam::aws:policy/AmazonEKSClusterPolicy] are attached")
	}
	return c.checkClusterVPC(k)
}

// checkClusterVPC also fills in the VPC's id.
func (c *Cloud) checkClusterVPC(k *cluster) error {
	snapshot, v := c.snapshot.Load(), &k.VPC
	for _, id := range v.Subnets {
		subnet, found := snapshot.subnets[id]
		if !found {
			return invalid("The subnet ID '%s' does not exist", id)
		}
		v.ID = cmp.Or(v.ID, subnet.vpc)
		if subnet.vpc != v.ID {
			return invalid("Subnets specified must belong to the same VPC")
		}
	}
	for _, id := range v.Groups {
		if group, _ := c.moto.call(ec2, params("DescribeSecurityGroups", "GroupId.1", id)); group.Get("securityGroupInfo/item/vpcId") != v.ID {
			return invalid("The security group '%s' does not exist in the VPC of the subnets", id)
		}
	}
	if len(v.PublicCIDRs) == 0 {
		v.PublicCIDRs = []string{anywhere}
	}
	for _, text := range v.PublicCIDRs {
		if public, err := netip.ParsePrefix(text); err != nil || public.Addr().IsPrivate() {
			return invalid("The following CIDRs are invalid in publicAccessCidrs: [%s]", text)
		}
	}
	switch {
	case len(snapshot.onePerZone(v.Subnets)) < 2:
		return invalid("Subnets specified must be in at least two different AZs")
	case !v.Public && !v.Private:
		return invalid("Private and public endpoint access cannot both be false")
	case !v.Private:
		return nil
	}
	resolves, err := c.hasDNS(v.ID)
	if err == nil && !resolves {
		return invalid("Private endpoint access needs enableDnsSupport and enableDnsHostnames in %s", v.ID)
	}
	return err
}

func (c *Cloud) makeClusterGroup(s *batch, name string) string {
	id := s.tagged("CreateSecurityGroup", "security-group",
		map[string]string{"Name": name, c.clusterTag(): "owned", "aws:eks:cluster-name": c.ClusterName},
		"GroupName", name, "VpcId", c.VPC.ID,
		"GroupDescription", "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, "+
			"as well as any managed workloads.").Get("groupId")
	s.allow(id, "-1", "-1", "-1", id)
	return id
}

// setCluster makes k the account's cluster, with the status CREATING.
func (c *Cloud) setCluster(k *cluster) {
	k.Name = c.ClusterName
	k.ARN = c.ARN
	k.Version = c.site.Release
	k.Status = creating
	k.changed = time.Now()
	k.vpcCIDR = c.snapshot.Load().vpcs[k.VPC.ID]
	k.peer = peer{append([]string{c.VPC.ClusterGroup}, k.VPC.Groups...), k.vpcCIDR.Addr().Next()}
	c.cluster, c.Endpoint = k, "https://"+c.site.Endpoint
	if !k.admitsOperator() {
		c.Endpoint = strings.Replace(c.Endpoint, "127.0.0.1", controlplane.PrivateAddress, 1)
	}
}

func (c *Cloud) activateCluster() {
	k := c.cluster
	k.Status = active
	k.Endpoint = c.Endpoint
	k.Authority.Data = c.site.CACert
	k.VPC.OwnGroup = c.VPC.ClusterGroup
	c.serving.Store(k)
}

func (c *Cloud) deleteCluster(r *request) (any, error) {
	switch k := c.cluster; {
	case k.Protected && k.Status == active:
		return nil, refuse("InvalidRequestException", "Cluster %s has deletion protection enabled", k.Name)
	case len(c.nodegroups) > 0:
		return nil, refuse("ResourceInUseException", "Cluster has nodegroups attached: %v", slices.Sorted(maps.Keys(c.nodegroups)))
	case k.Status == creating:
		return nil, refuse("ResourceInUseException", "Cannot delete because cluster %s currently has an update in progress", k.Name)
	case k.Status != deleting:
		k.Status, k.changed = deleting, time.Now()
		c.serving.Store(nil)
	}
	return c.describeCluster(r)
}

func (c *Cloud) reconcileCluster() error {
	switch k := c.cluster; {
	case k == nil || time.Since(k.changed) < transitionTime:
	case k.Status == creating:
		return c.finishCreating(k)
	case k.Status == deleting:
		c.cluster = nil
		clear(c.addons)
		clear(c.entries)
		s := c.asAWS()
		s.deleteInterfaces(k.interfaces)
		// EKS leaves the cluster security group behind if something still uses it.
		s.do(ec2, "DeleteSecurityGroup", "GroupId", k.VPC.OwnGroup)
		if s.err != nil && asAPIError(s.err).code != "DependencyViolation" {
			return s.err
		}
	}
	return nil
}

func (c *Cloud) finishCreating(k *cluster) error {
	var err error
	if k.selfManaged {
		err = errors.Join(c.install(c.life, "cluster", cniAddon, proxyAddon, dnsAddon), c.installCNI())
	} else {
		err = c.install(c.life, "cluster")
	}
	if err != nil {
		return err
	}
	if k.Access.Mode != ConfigMap && k.Access.CreatorIsAdmin {
		c.addEntry(&accessEntry{Type: standard, Username: operatorARN, Tags: map[string]string{}},
			role{name: lastPart(operatorARN), arn: operatorARN})
	}
	c.activateCluster()
	return nil
}
