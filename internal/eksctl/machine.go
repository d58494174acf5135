package eksctl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
)

func (g *group) instances() {
	spec, field := &g.spec, g.machines+".instanceTypes"
	one, several := g.carry(g.from, "instanceType", field), g.carry(g.from, "instanceTypes", field)
	spot, mix := g.field(g.from, "spot"), g.field(g.from, "instancesDistribution")
	if g.managed {
		spec.InstanceTypes, spec.Spot = g.texts(several), g.truth(spot, false)
		g.onlyIn(mix, "a self-managed group")
	} else {
		g.distribution(mix)
		g.onlyIn(several, "a managed group")
		g.onlyIn(spot, "a managed group")
	}
	if name := g.text(one); name != "" && name != "mixed" && len(spec.InstanceTypes) > 0 {
		g.fail(one, "the group also has a list of instance types; keep one of the two")
	} else if name != "" && len(spec.InstanceTypes) == 0 {
		spec.InstanceTypes, g.origins[field] = []string{name}, one
	}
	g.refuse(g.field(g.from, "instanceSelector"), "name the instance types")

	switch ami := g.carry(g.from, "ami", g.machines+".ami"); {
	case slices.Contains([]string{"", "auto", "auto-ssm", "static"}, g.text(ami)):
	case !strings.HasPrefix(ami.Text, "ami-"):
		g.fail(ami, "must be an ID such as ami-0123456789abcdef0, or auto-ssm")
	case g.isWindows():
		spec.AMI = ami.Text
	default:
		g.refuse(ami, "a Linux group gets Amazon's image. For a Windows image, name its family")
	}
}

func (g *group) onlyIn(v *config.Value, where string) {
	if !isBlank(v) {
		g.fail(v, "eksctl has this only for "+where)
	}
}

// distribution takes a mix that is all on demand or all Spot.
func (g *group) distribution(mix *config.Value) {
	g.spec.InstanceTypes = g.texts(g.carry(mix, "instanceTypes", g.machines+".instanceTypes"))
	share := g.field(mix, "onDemandPercentageAboveBaseCapacity")
	if percent := g.number(share); percent != nil && *percent != 0 && *percent != 100 {
		g.fail(share, notCarriedOut+"; use 0 or 100, and two groups for a mix")
	} else {
		g.spec.Spot = percent != nil && *percent == 0
	}
	const strategy = "price-capacity-optimized"
	if asked := g.field(mix, "spotAllocationStrategy"); g.spec.Spot && asked.Text == "" {
		g.remark("Spot instances are chosen by the strategy "+strategy+".", mix)
	} else {
		g.only(asked, strategy)
	}
	g.only(g.field(mix, "spotInstancePools"), "2")
	// A Linux group drops this as it becomes a managed one, where EKS rebalances Spot instances by itself.
	if rebalance := g.carry(mix, "capacityRebalance", g.machines+".capacityRebalance"); rebalance.Shape != config.Null {
		g.spec.CapacityRebalance = new(g.truth(rebalance, false))
	}
	g.finish(mix, "maxPrice onDemandBaseCapacity")
}

func (g *group) volume() {
	spec := &g.spec
	spec.VolumeSize = *cmp.Or(g.number(g.carry(g.from, "volumeSize", g.machines+".volumeSize")), new(0))
	spec.VolumeType = g.text(g.carry(g.from, "volumeType", g.machines+".volumeType"))
	spec.KMSKey = g.text(g.carry(g.from, "volumeKmsKeyID", g.machines+".kmsKey"))
	if encrypted := g.field(g.from, "volumeEncrypted"); !g.truth(encrypted, true) {
		g.remark("the volumes are encrypted all the same.", encrypted)
	}
	g.only(g.field(g.from, "volumeIOPS"), "3000")
	g.only(g.field(g.from, "volumeThroughput"), "125")
	if device := g.field(g.from, "volumeName"); g.isWindows() {
		g.only(device, "/dev/sda1")
	} else {
		g.only(device, "/dev/xvda")
	}
}

func (g *group) firewalls() {
	v := g.field(g.from, "securityGroups")
	g.spec.SecurityGroups = g.texts(g.carry(v, "attachIDs", g.machines+".securityGroups"))
	g.only(g.field(v, "withShared"), "true")
	g.only(g.field(v, "withLocal"), "true")
	g.finish(v, "")
}

var amazonsPolicy = regexp.MustCompile(`^arn:[a-z-]+:iam::aws:policy/((service-role/)?[\w+=,.@-]+)$`)

func (g *group) identity() {
	spec, iam := &g.spec, g.field(g.from, "iam")
	if role := g.carry(iam, "instanceRoleARN", g.machines+".role"); g.isWindows() {
		spec.Role = g.text(role)
	} else {
		g.refuse(role, "it makes a Linux group's role itself")
	}
	g.refuse(g.field(iam, "instanceProfileARN"), "it makes the profile itself, also for the role under instanceRoleARN")
	g.boundary(g.field(iam, "instanceRolePermissionsBoundary"))

	// eksctl gives its own role the policy for Systems Manager, unless the policies are listed. It makes no endpoints for it.
	policies := g.items(g.field(iam, "attachPolicyARNs"))
	spec.SSM = len(policies) == 0 && spec.Role == "" && !g.isolated
	for _, policy := range policies {
		switch name := amazonsPolicy.ReplaceAllString(g.text(policy), "$1"); {
		case !strings.HasPrefix(policy.Text, "arn:"):
			g.fail(policy, "must be a policy's ARN")
		case spec.Role != "":
			g.attach(policy, name)
		case name == "AmazonSSMManagedInstanceCore":
			spec.SSM = true
		case name != "AmazonEKSWorkerNodePolicy" && name != "AmazonEC2ContainerRegistryPullOnly":
			g.attach(policy, name)
		}
	}
	extras := g.field(iam, "withAddonPolicies")
	for _, extra := range [][2]string{
		{"imageBuilder", "AmazonEC2ContainerRegistryPowerUser"}, {"cloudWatch", "CloudWatchAgentServerPolicy"}, {"ebs", "service-role/AmazonEBSCSIDriverPolicy"},
	} {
		if v := g.field(extras, extra[0]); g.truth(v, false) {
			g.attach(v, extra[1])
		}
	}
	// eksctl writes these policies itself.
	for name := range strings.FieldsSeq("autoScaler externalDNS certManager appMesh appMeshPreview fsx efs awsLoadBalancerController albIngress xRay") {
		g.refuse(g.field(extras, name), "give the rights to the pods that need them, or list a policy of yours under iam.attachPolicyARNs")
	}
	g.finish(extras, "")
	g.finish(iam, "attachPolicy instanceRoleName")
}

func (g *group) attach(from *config.Value, policy string) {
	if field := g.machines + ".policies"; g.spec.Role != "" {
		g.fail(from, "dormer never changes the role under instanceRoleARN; attach the policy yourself")
	} else if !slices.Contains(g.spec.Policies, policy) {
		g.origins[item(field, len(g.spec.Policies))], g.spec.Policies = from, append(g.spec.Policies, policy)
	}
}

func (g *group) login() {
	spec, ssh := &g.spec, g.field(g.from, "ssh")
	spec.SSM = g.truth(g.field(ssh, "enableSsm"), spec.SSM)
	allow, sources := g.field(ssh, "allow"), g.carry(ssh, "sourceSecurityGroupIds", g.machines+".rdpFrom")
	name, file, key := g.field(ssh, "publicKeyName"), g.field(ssh, "publicKeyPath"), g.field(ssh, "publicKey")
	g.finish(ssh, "")
	if !g.truth(allow, g.text(name)+g.text(file)+g.text(key) != "") {
		return
	}
	const imports = "dormer imports no key; run `aws ec2 import-key-pair`, and name that key pair with ssh.publicKeyName or --ssh-public-key"
	// eksctl takes a path at which there is no file for a key pair's name.
	spec.KeyPair = cmp.Or(name.Text, file.Text)
	switch {
	case key.Text != "":
		g.fail(key, imports)
	case strings.ContainsAny(file.Text, `/\~`) || strings.HasSuffix(file.Text, ".pub"):
		g.fail(file, imports)
	case name.Text != "" && file.Text != "":
		g.fail(file, "the group also has publicKeyName; keep one of the two")
	case spec.KeyPair == "":
		g.fail(allow, imports)
	}
	if name.Text == "" {
		name = file
	}
	if !g.isWindows() {
		g.refuse(sources, "it opens no port on Linux nodes. Attach a security group that does")
		g.remark("the Linux nodes get the key pair, and no port is opened. Use Session Manager, or attach a security group that admits SSH.", name)
	} else if spec.RDPFrom = g.texts(sources); len(spec.RDPFrom) == 0 {
		g.remark("the Windows nodes get the key pair, and no port is opened. Use Session Manager, or admit RDP with ssh.sourceSecurityGroupIds.", name)
	}
}

// stockBootstrap is the call of eksctl's documentation, which passes on just what eksctl would.
var stockBootstrap = regexp.MustCompile(`^\s*& +\$EKSBootstrapScriptFile(( +-[A-Za-z0-9]+ +"?\$?[A-Za-z0-9]+"?)*)( +[3-6]>&1)*\s*$`)

func isStockBootstrap(command string) bool {
	match := stockBootstrap.FindStringSubmatch(command)
	if match == nil {
		return false
	}
	for pair := range slices.Chunk(strings.Fields(strings.ReplaceAll(match[1], `"`, "")), 2) {
		if pair[1] != "$"+pair[0][1:] && (pair[0] != "-ContainerRuntime" || pair[1] != "containerd") {
			return false
		}
	}
	return true
}

// scriptFileDefinition sets the variable that eksctl's user data gives the commands.
const scriptFileDefinition = `$EKSBootstrapScriptFile = Join-Path $env:ProgramFiles 'Amazon\EKS\Start-EKSBootstrap.ps1'`

var scriptFileUse = regexp.MustCompile(`(?i)\$\{?EKSBootstrapScriptFile\b\}?(\s*=)?`)

// defineScriptFile sets eksctl's variable before the first command that reads it.
func (g *group) defineScriptFile(command *config.Value) {
	uses := scriptFileUse.FindAllStringSubmatch(command.Text, -1)
	sets := func(use []string) bool { return use[1] != "" }
	if len(uses) > 0 && !sets(uses[0]) && !slices.ContainsFunc(g.spec.PreBootstrapCommands, scriptFileUse.MatchString) {
		g.spec.PreBootstrapCommands = append(g.spec.PreBootstrapCommands, scriptFileDefinition)
	}
	if slices.ContainsFunc(uses, sets) {
		g.remark("the nodes join with Amazon's bootstrap script, whatever $EKSBootstrapScriptFile is set to.", command)
	}
}

func (g *group) bootstrap() {
	commands, override := g.field(g.from, "preBootstrapCommands"), g.field(g.from, "overrideBootstrapCommand")
	pods := g.carry(g.from, "maxPodsPerNode", g.machines+".maxPods")
	if !g.isWindows() {
		g.refuse(pods, "EKS works out a Linux node's limit from its addresses")
		g.refuse(commands, "it runs commands only on Windows nodes")
		g.refuse(override, "a Linux group gets Amazon's bootstrap")
		return
	}
	g.spec.MaxPods = *cmp.Or(g.number(pods), new(0))
	for _, command := range g.items(commands) {
		g.defineScriptFile(command)
		g.spec.PreBootstrapCommands = append(g.spec.PreBootstrapCommands, g.verbatim(command))
		g.remark("an error in these commands keeps the node out of the cluster.", commands)
	}
	if !isStockBootstrap(g.verbatim(override)) {
		g.refuse(override, "it calls the bootstrap script itself, after preBootstrapCommands")
	}
}

// fixedChoices reads the fields in which dormer has only one way.
func (g *group) fixedChoices() {
	if runtime := g.field(g.from, "containerRuntime"); runtime.Text == "docker" || runtime.Text == "dockerd" {
		g.remark("EKS has only containerd since Kubernetes 1.24, so the nodes run that.", runtime)
	} else {
		g.only(runtime, "containerd")
	}
	g.only(g.field(g.from, "disableIMDSv1"), "true")
	if optimized := g.field(g.from, "ebsOptimized"); g.truth(optimized, false) {
		g.remark("this is left to the instance type, and current types have it on.", optimized)
	}
	g.refuse(g.field(g.from, "kubeletExtraConfig"), "for Windows, dormer's own file has eks.reservedMemory")
}
