package eksctl

import (
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
)

// addOns are those of a new cluster.
var addOns = []string{"vpc-cni", "coredns", "kube-proxy"}

// The fields of a ClusterConfig that concern the cluster itself.
const (
	clusterFields = "vpc availabilityZones kubernetesNetworkConfig " +
		"privateCluster iam accessConfig upgradePolicy cloudWatch addons addonsConfig "
	clusterExtensions = "autoModeConfig remoteNetworkConfig iamIdentityMappings " +
		"identityProviders fargateProfiles localZones secretsEncryption gitops git " +
		"karpenter outpost controlPlaneScalingConfig zonalShiftConfig kubeAPIServerConfig " +
		"kubeSchedulerConfig kubeControllerManagerConfig capabilities"
)

// cluster reads everything except the node groups. Fields that affect a pool are read in the same way for a new
// and for an existing cluster. Otherwise a second command with the same file would replace the nodes.
func (t *translation) cluster(root *config.Value) {
	e := &t.config.EKS
	metadata := t.field(root, "metadata")
	name := t.fieldFor(metadata, "name", "eks.cluster")
	e.Cluster = t.text(name)
	e.Region = t.text(t.fieldFor(metadata, "region", "eks.region"))
	if e.Cluster == "" && !t.fromFlags {
		t.fail(name, "is missing; name the cluster")
	}
	e.Tags = t.tags(t.field(metadata, "tags"), "eks.tags")
	t.annotations = t.field(metadata, "annotations")
	t.readSubnets(t.field(t.field(root, "vpc"), "subnets"))
	private := t.field(root, "privateCluster")
	t.isolated = t.boolean(t.field(private, "enabled"), false)
	if t.isolated && t.boolean(t.field(private, "skipEndpointCreation"), false) {
		e.Endpoints = config.SharedEndpoints
	} else if t.isolated && t.New {
		e.Endpoints = config.CreateEndpoints
	}
	if t.New {
		t.newCluster(root, metadata)
	} else {
		t.describe(metadata, "version forceUpdateVersion rollbackConfig")
		t.describe(root, clusterFields+clusterExtensions)
	}
	t.finish(metadata, "")
}

// describe accepts fields as a description of an existing cluster, as `eksctl create nodegroup` does.
func (t *translation) describe(parent *config.Value, keys string) {
	for key := range strings.FieldsSeq(keys) {
		if v := t.field(parent, key); len(v.Items) > 0 || v.Text != "" {
			t.note("dormer assumes that this describes the existing cluster. It does not check that, and does not change the cluster to match.", v)
		}
	}
}

func (t *translation) newCluster(root, metadata *config.Value) {
	created := &config.NewEKS{}
	t.config.EKS.New = created
	version := t.fieldFor(metadata, "version", "eks.new.version")
	created.Version = t.text(version)
	if created.Version == "auto" || created.Version == "default" {
		created.Version = ""
	}
	t.refuseAll(metadata, "forceUpdateVersion rollbackConfig")
	t.refuseAll(root, clusterExtensions)
	t.newNetwork(root, created)

	iam := t.field(root, "iam")
	t.only(t.field(iam, "vpcResourceControllerPolicy"), "true")
	t.refuse(t.field(iam, "withOIDC"), "remove it, and afterwards run `eksctl utils associate-iam-oidc-provider`")
	t.boundary(t.field(iam, "serviceRolePermissionsBoundary"))
	t.finish(iam,
		"serviceRoleARN fargatePodExecutionRoleARN fargatePodExecutionRolePermissionsBoundary serviceAccounts podIdentityAssociations")

	access := t.field(root, "accessConfig")
	created.AuthenticationMode = t.unlessDefault(t.fieldFor(access, "authenticationMode", "eks.new.authenticationMode"),
		config.AuthByAPIAndConfigMap)
	t.only(t.field(access, "bootstrapClusterCreatorAdminPermissions"), "true")
	t.finish(access, "accessEntries")

	policy := t.field(root, "upgradePolicy")
	created.SupportType = t.unlessDefault(t.fieldFor(policy, "supportType", "eks.new.supportType"), config.ExtendedSupport)
	t.finish(policy, "")

	cloudWatch := t.field(root, "cloudWatch")
	t.logging(t.field(cloudWatch, "clusterLogging"), created)
	t.finish(cloudWatch, "")

	t.finish(t.field(root, "addonsConfig"), "autoApplyPodIdentityAssociations disableDefaultAddons")
	for _, addOn := range t.items(t.field(root, "addons")) {
		t.addOn(addOn)
	}
}

// unlessDefault returns a value in upper case, as EKS spells it. It returns "" for the default value,
// because stating a default must not change a generated name.
func (t *translation) unlessDefault(v *config.Value, defaultValue string) string {
	if word := strings.ToUpper(t.text(v)); word != defaultValue {
		return word
	}
	return ""
}

func (t *translation) logging(logging *config.Value, created *config.NewEKS) {
	created.Logs = t.texts(t.fieldFor(logging, "enableTypes", "eks.new.logs"))
	if slices.Contains(created.Logs, "*") || slices.Contains(created.Logs, "all") {
		created.Logs = slices.Clone(config.LogTypes)
	}
	if days := t.number(t.fieldFor(logging, "logRetentionInDays", "eks.new.logRetentionDays")); days != nil {
		created.LogRetentionDays = *days
	}
	t.finish(logging, "")
}

func (t *translation) addOn(addOn *config.Value) {
	name := t.text(t.field(addOn, "name"))
	if !slices.Contains(addOns, strings.ToLower(name)) {
		t.fail(addOn, "dormer installs only "+strings.Join(addOns, ", ")+"; remove this add-on, and afterwards run `eksctl create addon`")
		return
	}
	version := t.field(addOn, "version")
	t.only(version, "latest")
	if version.Text != "" {
		t.note("the add-on gets the version that EKS gives the cluster by default.", version)
	}
	// A new cluster has nothing to conflict with.
	t.only(t.field(addOn, "resolveConflicts"), "overwrite", "preserve", "none")
	if values := t.field(addOn, "configurationValues"); !isBlank(values) {
		t.addOnValues(values, strings.EqualFold(name, "vpc-cni"))
	}
	t.finish(addOn, "serviceAccountRoleARN attachPolicyARNs attachPolicy permissionsBoundary wellKnownPolicies tags podIdentityAssociations "+
		"useDefaultPodIdentityAssociations namespaceConfig publishers types owners")
}

// addOnValues accepts only the VPC CNI's two settings for Windows.
func (t *translation) addOnValues(values *config.Value, isCNI bool) {
	switches, err := config.ParseTree("", []byte(t.text(values)))
	if err != nil || switches.Shape != config.Mapping {
		t.fail(values, "must be a string that contains a JSON or YAML mapping")
		return
	}
	for _, v := range switches.Items {
		switch {
		case isCNI && v.Key == "enableWindowsIpam" && v.Text == "true":
		case isCNI && v.Key == "enableWindowsPrefixDelegation" && (v.Text == "true" || v.Text == "false"):
			t.config.EKS.PrefixDelegation = v.Text == "true"
		default:
			t.fail(values, "dormer does not support "+v.Key+
				"; it sets only the VPC CNI's enableWindowsIpam, to true, and enableWindowsPrefixDelegation")
		}
	}
}

// boundary reads a permissions boundary. dormer uses the same one for all roles that it creates.
func (t *translation) boundary(v *config.Value) {
	const field = "eks.permissionsBoundary"
	e := &t.config.EKS
	policy := t.text(v)
	switch {
	case policy == "":
	case e.PermissionsBoundary != "" && e.PermissionsBoundary != policy:
		t.fail(v, "differs from "+t.origins[field].Field+"; use the same boundary, because dormer has one for all roles that it creates")
	default:
		e.PermissionsBoundary = policy
		t.origins[field] = v
		t.note("this permissions boundary applies to every role that dormer creates.", v)
	}
}

func (t *translation) tags(v *config.Value, to string) map[string]string {
	return t.pairs(v, to, func(tag *config.Value) bool {
		if strings.HasPrefix(tag.Key, "alpha.eksctl.io/") {
			t.note("Tags under alpha.eksctl.io are not set, because they mark resources that eksctl created.")
			return true
		}
		return tag.Key == "kubernetes.io/cluster/"+t.config.EKS.Cluster && tag.Text == "owned"
	})
}
