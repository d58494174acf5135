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
	one := g.setting("instanceType", "instanceTypes")
	several := g.setting("instanceTypes", "instanceTypes")
	spot, mix := g.field("spot"), g.field("instancesDistribution")
	if g.managed {
		spec.InstanceTypes = several.texts()
		spec.Spot = spot.boolean(false)
		mix.onlyIn("a self-managed group")
	} else {
		g.distribution(mix)
		several.onlyIn("a managed group")
		spot.onlyIn("a managed group")
	}
	if name := one.text(); name != "" && name != "mixed" && len(spec.InstanceTypes) > 0 {
		one.fail("the group also has a list of instance types; keep one of the two")
	} else if name != "" && len(spec.InstanceTypes) == 0 {
		spec.InstanceTypes = []string{name}
		g.origins[g.machines+".instanceTypes"] = one
	}
	g.field("instanceSelector").refuse("name the instance types")

	ami := g.setting("ami", "ami")
	switch {
	case slices.Contains([]string{"", "auto", "auto-ssm", "static"}, ami.text()):
	case !strings.HasPrefix(ami.Text, "ami-"):
		ami.fail("must be an ID such as ami-0123456789abcdef0, or auto-ssm")
	case g.isWindows():
		spec.AMI = ami.Text
	default:
		ami.refuse("a Linux group always uses Amazon's AMI. For a Windows AMI, also set its family")
	}
}

func (v value) onlyIn(where string) {
	if !v.isBlank() {
		v.fail("eksctl has this only for " + where + "; remove it")
	}
}

// distribution reads instancesDistribution. It accepts only all On-Demand or all Spot instances.
func (g *group) distribution(mix value) {
	g.spec.InstanceTypes = mix.fieldFor("instanceTypes", g.machines+".instanceTypes").texts()
	share := mix.field("onDemandPercentageAboveBaseCapacity")
	if percent := share.number(); percent != nil && *percent != 0 && *percent != 100 {
		share.fail(notSupported + "; use 0 or 100, and two groups for a mix")
	} else {
		g.spec.Spot = percent != nil && *percent == 0
	}
	const strategy = "price-capacity-optimized"
	if asked := mix.field("spotAllocationStrategy"); g.spec.Spot && asked.Text == "" {
		g.note("Spot instances are chosen by the strategy "+strategy+".", mix)
	} else {
		asked.only(strategy)
	}
	mix.field("spotInstancePools").only("2")
	// A Linux group drops this as it becomes a managed one, where EKS rebalances Spot instances by itself.
	rebalance := mix.fieldFor("capacityRebalance", g.machines+".capacityRebalance")
	if rebalance.isSet() {
		g.spec.CapacityRebalance = new(rebalance.boolean(false))
	}
	mix.finishRefusing("maxPrice onDemandBaseCapacity")
}

func (g *group) volume() {
	spec := &g.spec
	spec.VolumeSize = g.setting("volumeSize", "volumeSize").numberOrZero()
	spec.VolumeType = g.setting("volumeType", "volumeType").text()
	spec.KMSKey = g.setting("volumeKmsKeyID", "kmsKey").text()
	if encrypted := g.field("volumeEncrypted"); !encrypted.boolean(true) {
		g.note("the volumes are encrypted anyway, because dormer always encrypts them.", encrypted)
	}
	g.field("volumeIOPS").only("3000")
	g.field("volumeThroughput").only("125")
	if device := g.field("volumeName"); g.isWindows() {
		device.only("/dev/sda1")
	} else {
		device.only("/dev/xvda")
	}
}

func (g *group) securityGroups() {
	v := g.field("securityGroups")
	g.spec.SecurityGroups = v.fieldFor("attachIDs", g.machines+".securityGroups").texts()
	v.field("withShared").only("true")
	v.field("withLocal").only("true")
	v.finish()
}

var awsManagedPolicy = regexp.MustCompile(`^arn:[a-z-]+:iam::aws:policy/((service-role/)?[\w+=,.@-]+)$`)

func (g *group) iam() {
	spec := &g.spec
	iam := g.field("iam")
	role := iam.fieldFor("instanceRoleARN", g.machines+".role")
	if g.isWindows() {
		spec.Role = role.text()
	} else {
		role.refuse("remove it, because dormer creates the role of a Linux group")
	}
	iam.field("instanceProfileARN").refuse("remove it, because dormer creates the instance profile, also for instanceRoleARN")
	g.boundary(iam.field("instanceRolePermissionsBoundary"))

	// eksctl gives its own role the policy for Systems Manager, unless the policies are listed. It creates no VPC endpoints for SSM.
	policies := iam.field("attachPolicyARNs").items()
	spec.SSM = len(policies) == 0 && spec.Role == "" && !g.isolated
	for _, policy := range policies {
		name := awsManagedPolicy.ReplaceAllString(policy.text(), "$1")
		switch {
		case !strings.HasPrefix(policy.Text, "arn:"):
			policy.fail("must be a policy's ARN")
		case spec.Role != "":
			g.attach(policy, name)
		case name == "AmazonSSMManagedInstanceCore":
			spec.SSM = true
		case name != "AmazonEKSWorkerNodePolicy" && name != "AmazonEC2ContainerRegistryPullOnly":
			g.attach(policy, name)
		}
	}
	extras := iam.field("withAddonPolicies")
	for _, extra := range [][2]string{
		{"imageBuilder", "AmazonEC2ContainerRegistryPowerUser"}, {"cloudWatch", "CloudWatchAgentServerPolicy"},
		{"ebs", "service-role/AmazonEBSCSIDriverPolicy"},
	} {
		if v := extras.field(extra[0]); v.boolean(false) {
			g.attach(v, extra[1])
		}
	}
	// eksctl writes these policies itself.
	const inlinePolicies = "autoScaler externalDNS certManager appMesh appMeshPreview fsx efs awsLoadBalancerController albIngress xRay"
	for name := range strings.FieldsSeq(inlinePolicies) {
		extras.field(name).refuse("grant the permissions to the pods that need them, or list your own policy under iam.attachPolicyARNs")
	}
	extras.finish()
	iam.finishRefusing("attachPolicy instanceRoleName")
}

func (g *group) attach(from value, policy string) {
	if g.spec.Role != "" {
		from.fail("dormer never changes the role under instanceRoleARN; attach the policy yourself")
	} else if !slices.Contains(g.spec.Policies, policy) {
		g.origins[config.Item(g.machines+".policies", len(g.spec.Policies))] = from
		g.spec.Policies = append(g.spec.Policies, policy)
	}
}

func (g *group) ssh() {
	spec := &g.spec
	ssh := g.field("ssh")
	spec.SSM = ssh.field("enableSsm").boolean(spec.SSM)
	allow := ssh.field("allow")
	sources := ssh.fieldFor("sourceSecurityGroupIds", g.machines+".rdpFrom")
	name, file, key := ssh.field("publicKeyName"), ssh.field("publicKeyPath"), ssh.field("publicKey")
	ssh.finish()
	if !allow.boolean(name.text()+file.text()+key.text() != "") {
		return
	}
	const importAdvice = "dormer does not import keys; run `aws ec2 import-key-pair`, " +
		"and name that key pair with ssh.publicKeyName or --ssh-public-key"
	// If no file exists at publicKeyPath, eksctl uses the value as the name of a key pair.
	spec.KeyPair = cmp.Or(name.Text, file.Text)
	switch {
	case key.Text != "":
		key.fail(importAdvice)
	case strings.ContainsAny(file.Text, `/\~`) || strings.HasSuffix(file.Text, ".pub"):
		file.fail(importAdvice)
	case name.Text != "" && file.Text != "":
		file.fail("the group also has publicKeyName; keep one of the two")
	case spec.KeyPair == "":
		allow.fail(importAdvice)
	}
	if name.Text == "" {
		name = file
	}
	if !g.isWindows() {
		sources.refuse("dormer opens no port on Linux nodes, so attach a security group that allows SSH")
		g.note("the Linux nodes get the key pair, and no port is opened. Use Session Manager, or attach a security group that allows SSH.", name)
		return
	}
	spec.RDPFrom = sources.texts()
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
func (g *group) defineScriptFile(command value) {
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
	commands, override := g.field("preBootstrapCommands"), g.field("overrideBootstrapCommand")
	pods := g.setting("maxPodsPerNode", "maxPods")
	if !g.isWindows() {
		pods.refuse("remove it, because EKS computes a Linux node's pod limit from its IP addresses")
		commands.refuse("remove it, because dormer runs commands only on Windows nodes")
		override.refuse("remove it, because a Linux group always uses Amazon's bootstrap")
		return
	}
	g.spec.MaxPods = pods.numberOrZero()
	for _, command := range commands.items() {
		g.defineScriptFile(command)
		g.spec.PreBootstrapCommands = append(g.spec.PreBootstrapCommands, command.verbatim())
		g.note("an error in these commands keeps the node out of the cluster.", commands)
	}
	if !isDefaultBootstrap(override.verbatim()) {
		override.refuse("use preBootstrapCommands, after which dormer calls the bootstrap script")
	}
}

// fixedChoices reads the fields for which dormer supports only one value.
func (g *group) fixedChoices() {
	if runtime := g.field("containerRuntime"); runtime.Text == "docker" || runtime.Text == "dockerd" {
		g.note("EKS has only containerd since Kubernetes 1.24, so the nodes run that.", runtime)
	} else {
		runtime.only("containerd")
	}
	g.field("disableIMDSv1").only("true")
	if optimized := g.field("ebsOptimized"); optimized.boolean(false) {
		g.note("dormer uses the instance type's default. Current types are EBS-optimized by default.", optimized)
	}
	g.field("kubeletExtraConfig").refuse("to reserve memory on Windows, use eks.reservedMemory in dormer.yaml")
}
