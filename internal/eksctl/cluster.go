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
func (t *translation) cluster(root value) {
	e := &t.config.EKS
	metadata := root.field("metadata")
	name := metadata.fieldFor("name", "eks.cluster")
	e.Cluster = name.text()
	e.Region = metadata.fieldFor("region", "eks.region").text()
	if e.Cluster == "" && !t.fromFlags {
		name.fail("is missing; name the cluster")
	}
	e.Tags = t.tags(metadata.field("tags"), "eks.tags")
	t.annotations = metadata.field("annotations")
	t.readSubnets(root.field("vpc").field("subnets"))
	private := root.field("privateCluster")
	t.isolated = private.field("enabled").boolean(false)
	if t.isolated && private.field("skipEndpointCreation").boolean(false) {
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
	metadata.finish()
}

// describe accepts fields as a description of an existing cluster, as `eksctl create nodegroup` does.
func (t *translation) describe(parent value, keys string) {
	for key := range strings.FieldsSeq(keys) {
		if v := parent.field(key); len(v.Items) > 0 || v.Text != "" {
			t.note("dormer assumes that this describes the existing cluster. It does not check that, and does not change the cluster to match.", v)
		}
	}
}

func (t *translation) newCluster(root, metadata value) {
	created := &config.NewEKS{}
	t.config.EKS.New = created
	created.Version = metadata.fieldFor("version", "eks.new.version").text()
	if created.Version == "auto" || created.Version == "default" {
		created.Version = ""
	}
	metadata.refuseAll("forceUpdateVersion rollbackConfig")
	root.refuseAll(clusterExtensions)
	t.newNetwork(root, created)

	iam := root.field("iam")
	iam.field("vpcResourceControllerPolicy").only("true")
	iam.field("withOIDC").refuse("remove it, and afterwards run `eksctl utils associate-iam-oidc-provider`")
	t.boundary(iam.field("serviceRolePermissionsBoundary"))
	iam.finishRefusing(
		"serviceRoleARN fargatePodExecutionRoleARN fargatePodExecutionRolePermissionsBoundary serviceAccounts podIdentityAssociations")

	access := root.field("accessConfig")
	mode := access.fieldFor("authenticationMode", "eks.new.authenticationMode")
	created.AuthenticationMode = mode.unlessDefault(config.AuthByAPIAndConfigMap)
	access.field("bootstrapClusterCreatorAdminPermissions").only("true")
	access.finishRefusing("accessEntries")

	policy := root.field("upgradePolicy")
	created.SupportType = policy.fieldFor("supportType", "eks.new.supportType").unlessDefault(config.ExtendedSupport)
	policy.finish()

	cloudWatch := root.field("cloudWatch")
	t.logging(cloudWatch.field("clusterLogging"), created)
	cloudWatch.finish()

	root.field("addonsConfig").finishRefusing("autoApplyPodIdentityAssociations disableDefaultAddons")
	for _, addOn := range root.field("addons").items() {
		t.addOn(addOn)
	}
}

// unlessDefault returns a value in upper case, as EKS spells it. It returns "" for the default value,
// because stating a default must not change a generated name.
func (v value) unlessDefault(defaultValue string) string {
	if word := strings.ToUpper(v.text()); word != defaultValue {
		return word
	}
	return ""
}

func (t *translation) logging(logging value, created *config.NewEKS) {
	created.Logs = logging.fieldFor("enableTypes", "eks.new.logs").texts()
	if slices.Contains(created.Logs, "*") || slices.Contains(created.Logs, "all") {
		created.Logs = slices.Clone(config.LogTypes)
	}
	created.LogRetentionDays = logging.fieldFor("logRetentionInDays", "eks.new.logRetentionDays").numberOrZero()
	logging.finish()
}

func (t *translation) addOn(addOn value) {
	name := addOn.field("name").text()
	if !slices.Contains(addOns, strings.ToLower(name)) {
		addOn.fail("dormer installs only " + strings.Join(addOns, ", ") + "; remove this add-on, and afterwards run `eksctl create addon`")
		return
	}
	version := addOn.field("version")
	version.only("latest")
	if version.Text != "" {
		t.note("the add-on gets the version that EKS gives the cluster by default.", version)
	}
	// A new cluster has nothing to conflict with.
	addOn.field("resolveConflicts").only("overwrite", "preserve", "none")
	if values := addOn.field("configurationValues"); !values.isBlank() {
		t.addOnValues(values, strings.EqualFold(name, "vpc-cni"))
	}
	addOn.finishRefusing("serviceAccountRoleARN attachPolicyARNs attachPolicy permissionsBoundary wellKnownPolicies tags " +
		"podIdentityAssociations useDefaultPodIdentityAssociations namespaceConfig publishers types owners")
}

// addOnValues accepts only the VPC CNI's two settings for Windows.
func (t *translation) addOnValues(values value, isCNI bool) {
	switches, err := config.ParseTree("", []byte(values.text()))
	if err != nil || switches.Shape != config.Mapping {
		values.fail("must be a string that contains a JSON or YAML mapping")
		return
	}
	for _, v := range switches.Items {
		switch {
		case isCNI && v.Key == "enableWindowsIpam" && v.Text == "true":
		case isCNI && v.Key == "enableWindowsPrefixDelegation" && (v.Text == "true" || v.Text == "false"):
			t.config.EKS.PrefixDelegation = v.Text == "true"
		default:
			values.fail("dormer does not support " + v.Key +
				"; it sets only the VPC CNI's enableWindowsIpam, to true, and enableWindowsPrefixDelegation")
		}
	}
}

// boundary reads a permissions boundary. dormer uses the same one for all roles that it creates.
func (t *translation) boundary(v value) {
	const field = "eks.permissionsBoundary"
	e := &t.config.EKS
	policy := v.text()
	switch {
	case policy == "":
	case e.PermissionsBoundary != "" && e.PermissionsBoundary != policy:
		v.fail("differs from " + t.origins[field].Field + "; use the same boundary, because dormer has one for all roles that it creates")
	default:
		e.PermissionsBoundary = policy
		t.origins[field] = v
		t.note("this permissions boundary applies to every role that dormer creates.", v)
	}
}

func (t *translation) tags(v value, to string) map[string]string {
	return v.pairs(to, func(tag value) bool {
		if strings.HasPrefix(tag.Key, "alpha.eksctl.io/") {
			t.note("Tags under alpha.eksctl.io are not set, because they mark resources that eksctl created.")
			return true
		}
		return tag.Key == "kubernetes.io/cluster/"+t.config.EKS.Cluster && tag.Text == "owned"
	})
}
