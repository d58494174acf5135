package eksctl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/config"
)

func (g *group) instances() {
	spec := &g.spec
	field := g.machines + ".instanceTypes"
	one := g.fieldFor(g.from, "instanceType", field)
	several := g.fieldFor(g.from, "instanceTypes", field)
	spot, mix := g.field(g.from, "spot"), g.field(g.from, "instancesDistribution")
	if g.managed {
		spec.InstanceTypes = g.texts(several)
		spec.Spot = g.boolean(spot, false)
		g.onlyIn(mix, "a self-managed group")
	} else {
		g.distribution(mix)
		g.onlyIn(several, "a managed group")
		g.onlyIn(spot, "a managed group")
	}
	if name := g.text(one); name != "" && name != "mixed" && len(spec.InstanceTypes) > 0 {
		g.fail(one, "the group also has a list of instance types; keep one of the two")
	} else if name != "" && len(spec.InstanceTypes) == 0 {
		spec.InstanceTypes = []string{name}
		g.origins[field] = one
	}
	g.refuse(g.field(g.from, "instanceSelector"), "name the instance types")

	ami := g.fieldFor(g.from, "ami", g.machines+".ami")
	switch {
	case slices.Contains([]string{"", "auto", "auto-ssm", "static"}, g.text(ami)):
	case !strings.HasPrefix(ami.Text, "ami-"):
		g.fail(ami, "must be an ID such as ami-0123456789abcdef0, or auto-ssm")
	case g.isWindows():
		spec.AMI = ami.Text
	default:
		g.refuse(ami, "a Linux group always uses Amazon's AMI. For a Windows AMI, also set its family")
	}
}

func (g *group) onlyIn(v *config.Value, where string) {
	if !isBlank(v) {
		g.fail(v, "eksctl has this only for "+where+"; remove it")
	}
}

// distribution reads instancesDistribution. It accepts only all On-Demand or all Spot instances.
func (g *group) distribution(mix *config.Value) {
	g.spec.InstanceTypes = g.texts(g.fieldFor(mix, "instanceTypes", g.machines+".instanceTypes"))
	share := g.field(mix, "onDemandPercentageAboveBaseCapacity")
	if percent := g.number(share); percent != nil && *percent != 0 && *percent != 100 {
		g.fail(share, notSupported+"; use 0 or 100, and two groups for a mix")
	} else {
		g.spec.Spot = percent != nil && *percent == 0
	}
	const strategy = "price-capacity-optimized"
	if asked := g.field(mix, "spotAllocationStrategy"); g.spec.Spot && asked.Text == "" {
		g.note("Spot instances are chosen by the strategy "+strategy+".", mix)
	} else {
		g.only(asked, strategy)
	}
	g.only(g.field(mix, "spotInstancePools"), "2")
	// A Linux group drops this as it becomes a managed one, where EKS rebalances Spot instances by itself.
	rebalance := g.fieldFor(mix, "capacityRebalance", g.machines+".capacityRebalance")
	if rebalance.Shape != config.Null {
		g.spec.CapacityRebalance = new(g.boolean(rebalance, false))
	}
	g.finish(mix, "maxPrice onDemandBaseCapacity")
}

func (g *group) volume() {
	spec := &g.spec
	spec.VolumeSize = *cmp.Or(g.number(g.fieldFor(g.from, "volumeSize", g.machines+".volumeSize")), new(0))
	spec.VolumeType = g.text(g.fieldFor(g.from, "volumeType", g.machines+".volumeType"))
	spec.KMSKey = g.text(g.fieldFor(g.from, "volumeKmsKeyID", g.machines+".kmsKey"))
	if encrypted := g.field(g.from, "volumeEncrypted"); !g.boolean(encrypted, true) {
		g.note("the volumes are encrypted anyway, because dormer always encrypts them.", encrypted)
	}
	g.only(g.field(g.from, "volumeIOPS"), "3000")
	g.only(g.field(g.from, "volumeThroughput"), "125")
	if device := g.field(g.from, "volumeName"); g.isWindows() {
		g.only(device, "/dev/sda1")
	} else {
		g.only(device, "/dev/xvda")
	}
}

func (g *group) securityGroups() {
	v := g.field(g.from, "securityGroups")
	g.spec.SecurityGroups = g.texts(g.fieldFor(v, "attachIDs", g.machines+".securityGroups"))
	g.only(g.field(v, "withShared"), "true")
	g.only(g.field(v, "withLocal"), "true")
	g.finish(v, "")
}

var awsManagedPolicy = regexp.MustCompile(`^arn:[a-z-]+:iam::aws:policy/((service-role/)?[\w+=,.@-]+)$`)

func (g *group) iam() {
	spec := &g.spec
	iam := g.field(g.from, "iam")
	role := g.fieldFor(iam, "instanceRoleARN", g.machines+".role")
	if g.isWindows() {
		spec.Role = g.text(role)
	} else {
		g.refuse(role, "remove it, because dormer creates the role of a Linux group")
	}
	g.refuse(g.field(iam, "instanceProfileARN"), "remove it, because dormer creates the instance profile, also for instanceRoleARN")
	g.boundary(g.field(iam, "instanceRolePermissionsBoundary"))

	// eksctl gives its own role the policy for Systems Manager, unless the policies are listed. It creates no VPC endpoints for SSM.
	policies := g.items(g.field(iam, "attachPolicyARNs"))
	spec.SSM = len(policies) == 0 && spec.Role == "" && !g.isolated
	for _, policy := range policies {
		name := awsManagedPolicy.ReplaceAllString(g.text(policy), "$1")
		switch {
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
		{"imageBuilder", "AmazonEC2ContainerRegistryPowerUser"}, {"cloudWatch", "CloudWatchAgentServerPolicy"},
		{"ebs", "service-role/AmazonEBSCSIDriverPolicy"},
	} {
		if v := g.field(extras, extra[0]); g.boolean(v, false) {
			g.attach(v, extra[1])
		}
	}
	// eksctl writes these policies itself.
	const inlinePolicies = "autoScaler externalDNS certManager appMesh appMeshPreview fsx efs awsLoadBalancerController albIngress xRay"
	for name := range strings.FieldsSeq(inlinePolicies) {
		g.refuse(g.field(extras, name), "grant the permissions to the pods that need them, or list your own policy under iam.attachPolicyARNs")
	}
	g.finish(extras, "")
	g.finish(iam, "attachPolicy instanceRoleName")
}

func (g *group) attach(from *config.Value, policy string) {
	if g.spec.Role != "" {
		g.fail(from, "dormer never changes the role under instanceRoleARN; attach the policy yourself")
	} else if !slices.Contains(g.spec.Policies, policy) {
		g.origins[item(g.machines+".policies", len(g.spec.Policies))] = from
		g.spec.Policies = append(g.spec.Policies, policy)
	}
}

func (g *group) ssh() {
	spec := &g.spec
	ssh := g.field(g.from, "ssh")
	spec.SSM = g.boolean(g.field(ssh, "enableSsm"), spec.SSM)
	allow := g.field(ssh, "allow")
	sources := g.fieldFor(ssh, "sourceSecurityGroupIds", g.machines+".rdpFrom")
	name, file, key := g.field(ssh, "publicKeyName"), g.field(ssh, "publicKeyPath"), g.field(ssh, "publicKey")
	g.finish(ssh, "")
	if !g.boolean(allow, g.text(name)+g.text(file)+g.text(key) != "") {
		return
	}
	const importAdvice = "dormer does not import keys; run `aws ec2 import-key-pair`, " +
		"and name that key pair with ssh.publicKeyName or --ssh-public-key"
	// If no file exists at publicKeyPath, eksctl uses the value as the name of a key pair.
	spec.KeyPair = cmp.Or(name.Text, file.Text)
	switch {
	case key.Text != "":
		g.fail(key, importAdvice)
	case strings.ContainsAny(file.Text, `/\~`) || strings.HasSuffix(file.Text, ".pub"):
		g.fail(file, importAdvice)
	case name.Text != "" && file.Text != "":
		g.fail(file, "the group also has publicKeyName; keep one of the two")
	case spec.KeyPair == "":
		g.fail(allow, importAdvice)
	}
	if name.Text == "" {
		name = file
	}
	if !g.isWindows() {
		g.refuse(sources, "dormer opens no port on Linux nodes, so attach a security group that allows SSH")
		g.note("the Linux nodes get the key pair, and no port is opened. Use Session Manager, or attach a security group that allows SSH.", name)
		return
	}
	spec.RDPFrom = g.texts(sources)
	if len(spec.RDPFrom) == 0 {
		g.note("the Windows nodes get the key pair, and no port is opened. Use Session Manager, or allow RDP with ssh.sourceSecurityGroupIds.",
			name)
	}
}

// defaultBootstrap matches the bootstrap command in eksctl's documentation, which passes the same arguments as eksctl's default.
var defaultBootstrap = regexp.MustCompile(`^\s*& +\$EKSBootstrapScriptFile(( +-[A-Za-z0-9]+ +"?\$?[A-Za-z0-9]+"?)*)( +[3-6]>&1)*\s*$`)

func isDefaultBootstrap(command string) bool {
	match := defaultBootstrap.FindStringSubmatch(command)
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
		g.note("the nodes join with Amazon's bootstrap script, whatever $EKSBootstrapScriptFile is set to.", command)
	}
}

func (g *group) bootstrap() {
	commands, override := g.field(g.from, "preBootstrapCommands"), g.field(g.from, "overrideBootstrapCommand")
	pods := g.fieldFor(g.from, "maxPodsPerNode", g.machines+".maxPods")
	if !g.isWindows() {
		g.refuse(pods, "remove it, because EKS computes a Linux node's pod limit from its IP addresses")
		g.refuse(commands, "remove it, because dormer runs commands only on Windows nodes")
		g.refuse(override, "remove it, because a Linux group always uses Amazon's bootstrap")
		return
	}
	g.spec.MaxPods = *cmp.Or(g.number(pods), new(0))
	for _, command := range g.items(commands) {
		g.defineScriptFile(command)
		g.spec.PreBootstrapCommands = append(g.spec.PreBootstrapCommands, g.verbatim(command))
		g.note("an error in these commands keeps the node out of the cluster.", commands)
	}
	if !isDefaultBootstrap(g.verbatim(override)) {
		g.refuse(override, "use preBootstrapCommands, after which dormer calls the bootstrap script")
	}
}

// fixedChoices reads the fields for which dormer supports only one value.
func (g *group) fixedChoices() {
	if runtime := g.field(g.from, "containerRuntime"); runtime.Text == "docker" || runtime.Text == "dockerd" {
		g.note("EKS has only containerd since Kubernetes 1.24, so the nodes run that.", runtime)
	} else {
		g.only(runtime, "containerd")
	}
	g.only(g.field(g.from, "disableIMDSv1"), "true")
	if optimized := g.field(g.from, "ebsOptimized"); g.boolean(optimized, false) {
		g.note("dormer uses the instance type's default. Current types are EBS-optimized by default.", optimized)
	}
	g.refuse(g.field(g.from, "kubeletExtraConfig"), "to reserve memory on Windows, use eks.reservedMemory in dormer.yaml")
}
