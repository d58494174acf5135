package verify

import (
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// prerequisites lists, for each check, the simpler ones without which it cannot pass.
var prerequisites = map[Check][]Check{
	LinuxToLinuxService:     {LinuxToLinuxPod},
	LinuxDNS:                {LinuxToLinuxService},
	LinuxToWindowsPod:       {LinuxToLinuxPod},
	WindowsToLinuxPod:       {LinuxToLinuxPod},
	WindowsToWindowsPod:     {WindowsToLinuxPod},
	LinuxToWindowsService:   {LinuxToWindowsPod, LinuxToLinuxService},
	WindowsToLinuxService:   {WindowsToLinuxPod},
	WindowsToWindowsService: {WindowsToWindowsPod, WindowsToLinuxService},
	DNSFullName:             {LinuxDNS, WindowsToLinuxService},
	DNSShortName:            {DNSFullName},
	LargeReplyFromLinux:     {WindowsToLinuxPod},
	LargeReplyFromWindows:   {LinuxToWindowsPod},
	WindowsToAPIService:     {DNSFullName, WindowsToAPIServer},
	LinuxToWindowsNodePort:  {LinuxToWindowsService, WindowsToWindowsService},
	WindowsToOwnService:     {WindowsToWindowsService},
	LoadBalancer:            {LinuxToWindowsService, LargeReplyFromWindows},
}

// diagnosis is the likely cause of a check's failure when all its prerequisites passed.
type diagnosis struct {
	symptoms []check.Symptom
	Cause
}

var (
	tunnel = diagnosis{[]check.Symptom{check.WindowsTraffic}, Cause{
		Message: "Pod traffic does not cross between this Windows node and other nodes.",
		Fix: "Open the pod network's port (UDP 4789 for VXLAN) between all nodes. " +
			"On virtual machines, allow MAC spoofing; on VMware, turn off checksum offload on the Linux nodes' VXLAN device.",
	}}
	windowsProxy = diagnosis{[]check.Symptom{check.WindowsServices}, Cause{
		Message: "Windows pods reach other pods, but not through Services.",
		Fix:     "Read the log of kube-proxy on this node: it needs the node's own name, the HNS network's name and a source VIP.",
	}}
	linuxProxy = diagnosis{nil, Cause{
		Message: "Linux pods reach other pods, but not through Services.",
		Fix:     "Read the log of kube-proxy on the Linux node.",
	}}
	mtu = diagnosis{nil, Cause{
		Message: "Small packets pass and large ones are lost: the MTU is too high somewhere on the way.",
		Fix:     "VXLAN adds 50 bytes. Give the adapters of all nodes the same MTU, no higher than the network between them carries.",
	}}
	volumes = diagnosis{nil, Cause{
		Message: "A pod that runs as ContainerUser cannot use its volumes.",
		Fix:     "ContainerUser has the rights of the group Users. Let Users read and write under C:\\var\\lib\\kubelet\\pods.",
	}}
	// oneWay replaces tunnel if connections from Linux to the Windows node succeed.
	oneWay = diagnosis{tunnel.symptoms, Cause{
		Message: "Linux pods reach this node's pods, but its pods do not reach them.",
		Fix:     "The node's CNI configuration needs an OutBoundNAT policy whose exceptions include the pod and Service CIDRs.",
	}}
)

// The causes that the second stage finds by itself.
var (
	apiUnreadable = Cause{
		Message: "The API server's own address is not known.",
		Fix:     "dormer reads it from the EndpointSlices of the namespace default, which the role dormer:verify may list.",
	}
	secretRefused = Cause{
		Message: "The probes' Secret was refused.",
		Fix: "Apply deploy/roles.yaml again, in which dormer:verify may create a Secret, " +
			"or pass --namespace with a namespace that allows one.",
	}
	nodePortRefused = Cause{Message: "The cluster gives the probes no NodePort.", Fix: "Pass --namespace with a namespace that allows one."}
	serviceRefused  = Cause{
		Message: "The Service for this check was refused.",
		Fix:     "The probes need two Services for each Windows node, and one more. Pass --namespace with a namespace that has enough quota.",
	}
	podRefused = Cause{
		Message: "The pod for these checks was refused. It mounts a Secret and an emptyDir.",
		Fix:     "Pass --namespace with a namespace that allows it.",
	}
	closedToLinux = Cause{
		Message: "This path is blocked for Linux too, so the fault is not on Windows.",
		Fix:     "If it should be open, check the firewalls or security groups between the machines, and the network policies.",
	}
	underPolicy = Cause{
		Message: "A NetworkPolicy covers the probes, and may block this path on purpose.",
		Fix:     "Pass --namespace with a namespace that has no NetworkPolicy.",
	}
	notMounted = Cause{
		Message: "The kubelet cannot set up a pod's volumes.",
		Fix:     "The evidence is the kubelet's own message. Read the kubelet's log for details.",
	}
	noHairpinOnEKS = Cause{
		Message: "With direct server return, a pod on EKS does not reach itself through a Service: Amazon's CNI plugin sets no loopback policy.",
		Fix:     "An application that calls itself should use localhost.",
	}
)

var likelyCauses = map[Check]diagnosis{
	LinuxToLinuxPod: {nil, Cause{
		Message: "Pod traffic between Linux nodes fails too, so the fault is not on Windows.",
		Fix:     "Check the pod network's pods on the Linux nodes, the firewall between the nodes, and any network policy for the whole cluster.",
	}},
	LinuxToLinuxService: linuxProxy, LinuxToWindowsService: linuxProxy,
	LinuxDNS: {[]check.Symptom{check.DNS}, Cause{
		Message: "Names do not resolve on Linux either.",
		Fix:     "Read CoreDNS's log. If the cluster's domain is not cluster.local, pass it to `dormer verify --cluster-domain`.",
	}},
	Placement: {[]check.Symptom{check.WindowsTraffic, check.NotReady}, Cause{
		Message: "The probe pod does not start on this node.",
		Fix: "The evidence is the cluster's own message. " +
			"The kubelet's log is C:\\var\\log\\kubelet\\kubelet.log on nodes that dormer joined.",
	}},
	LinuxToWindowsPod: tunnel, WindowsToLinuxPod: tunnel, WindowsToWindowsPod: tunnel,
	WindowsToLinuxService: windowsProxy, WindowsToWindowsService: windowsProxy,
	DNSFullName: {[]check.Symptom{check.DNS}, Cause{
		Message: "Windows pods reach Services, but get no answer from cluster DNS.",
		Fix: "The node's CNI configuration needs the capability \"dns\", " +
			"and the kubelet's clusterDNS must be a Service address: node-local DNS does not run on Windows.",
	}},
	DNSShortName: {nil, Cause{
		Message: "Full names resolve and short ones do not: the pod has no DNS suffix.",
		Fix:     "Check clusterDomain in the kubelet's configuration on this node.",
	}},
	LargeReplyFromLinux: mtu, LargeReplyFromWindows: mtu,
	LoadBalancer: {nil, Cause{
		Message: "The load balancer has an address, but the page does not come through it.",
		Fix: "This machine must reach that address on TCP 8080, and the load balancer must reach the nodes' NodePorts. " +
			"A new one can take minutes; wait longer with --timeout.",
	}},
	WindowsToAPIServer: {nil, Cause{
		Message: "Windows pods do not reach the API server's own address, so their traffic probably cannot leave the pod network.",
		Fix: "The node's CNI configuration needs an OutBoundNAT policy; under Calico, the IP pool needs natOutgoing. " +
			"The firewall must let the node reach that address.",
	}},
	WindowsToAPIService: {windowsProxy.symptoms, Cause{
		Message: "Windows pods reach Services of pods, but not the Service kubernetes, whose endpoints are outside the pod network.",
		Fix: "Read the log of kube-proxy on this node. " +
			"It sends such traffic from the node's own address, which its --bind-address must name.",
	}},
	LinuxToWindowsNodePort: {windowsProxy.symptoms, Cause{
		Message: "Services work, but this node's NodePorts do not answer, so a load balancer cannot use the node.",
		Fix: "Open the NodePort range (TCP 30000-32767 by default) from the other nodes to this one, " +
			"and look for a failed HNS policy in its kube-proxy's log.",
	}},
	WindowsToOwnService: {nil, Cause{
		Message: "A Windows pod reaches other pods through Services, but not itself.",
		Fix: "Where kube-proxy runs with --enable-dsr, " +
			"the node's CNI configuration needs loopbackDSR, which Calico calls windows_loopback_DSR.",
	}},
	SecretVolume: volumes, EmptyDirVolume: volumes,
	Logs: {nil, Cause{
		Message: "The API server does not reach this node's kubelet, so kubectl logs and exec fail. Workloads are not affected.",
		Fix:     "Open TCP 10250 from the control plane to the node, in the network and in Windows Firewall.",
	}},
}

const (
	eksTrafficFix = "Let the nodes' security groups, and their subnets' network ACLs, " +
		"pass traffic between Windows and Linux nodes. The probes use TCP 8080."
	eksProxyFix = "kube-proxy authenticates as the node. " +
		"The node's role needs an access entry of type EC2_WINDOWS, or the group eks:kube-proxy-windows in aws-auth."
)

// eksFixes replace the fixes that mention an overlay network or files that dormer wrote.
var eksFixes = map[Check]string{
	Placement:         "The evidence is the cluster's own message. The kubelet writes to the node's event log \"EKS Windows\".",
	LinuxToWindowsPod: eksTrafficFix, WindowsToLinuxPod: eksTrafficFix, WindowsToWindowsPod: eksTrafficFix,
	WindowsToLinuxService: eksProxyFix, WindowsToWindowsService: eksProxyFix,
	WindowsToAPIServer:  "The control plane's security groups must admit TCP 443 from this node, and the network ACLs must pass it.",
	WindowsToAPIService: "Read the messages of kube-proxy in the node's event log \"EKS Windows\".",
	LinuxToWindowsNodePort: "This node's security groups must admit TCP 30000-32767 from the Linux nodes, " +
		"and from load balancers that target instances.",
	DNSFullName: "The security group of CoreDNS's nodes must admit TCP and UDP 53 from this node, " +
		"and its user data must pass the cluster's own -DNSClusterIP.",
}

// LinuxImageFix says how to get the checks that need a Linux probe pod.
const LinuxImageFix = "Copy " + windows.ProbeImage +
	" to a registry that the nodes reach, and name it in images.linuxProbe or with `dormer verify --linux-image`."

func cannotPull(evidence string) bool {
	return check.Mentions(evidence, "ErrImagePull", "ImagePullBackOff", "failed to pull")
}

// podCause returns the cause of a failure of the probe pod itself, or nil.
func podCause(cell *Cell, setup Setup) *Cause {
	fix := "Name another image in images.windowsProbe or images.linuxProbe, or pass it to `dormer verify --image`."
	if setup.Probe == config.PowerShellProbe {
		fix = "Name a Server Core image that the node has, in verify.serverCoreImages or with `dormer verify --servercore-image`. " +
			"`kubectl get node -o yaml` lists its images under status.images."
	}
	switch {
	case wasAltered(cell.Evidence):
		return &Cause{
			Message: "A webhook or a namespace's defaults changed the probe pod, so the check is inconclusive.",
			Fix:     "Exclude pods with the label " + probeLabel + " from them, or pass --namespace with a namespace that they do not change.",
		}
	case cell.NeedsLinuxImage:
		return &Cause{Message: "These checks need a probe pod on Linux, and the Linux nodes have no image for it.", Fix: LinuxImageFix}
	case check.Mentions(cell.Evidence, "no match for platform", "0xc0370101"):
		return &Cause{Message: "The probe image has no variant for this node's operating system or build.", Fix: fix}
	case cannotPull(cell.Evidence):
		return &Cause{Message: "The node cannot pull the probe image.", Fix: fix}
	}
	return nil
}

func (r *Result) explain(findings []*check.Finding) {
	for _, cell := range r.Cells {
		if cell.Cause != nil {
			continue
		}
		cell.Cause = podCause(cell, r.setupOf(cell.Node))
		if cell.Cause == nil && cell.Outcome == Fail {
			root := r.root(cell)
			cell.Cause = r.causeOf(root, findings)
			if len(r.policies) > 0 && cell.Cause.Rule == "" && !slices.Contains([]Check{Placement, Logs, SecretVolume, EmptyDirVolume}, root.Check) {
				cell.Cause.Fix = "First rule out the NetworkPolicy that covers the probes: " + words.List(r.policies) + ". " + cell.Cause.Fix
			}
		}
	}
}

// root follows a failure to the simplest one that explains it.
func (r *Result) root(cell *Cell) *Cell {
	for _, simpler := range prerequisites[cell.Check] {
		// With no Linux server, the Windows one's Service is what shows whether Services work.
		if simpler == WindowsToLinuxService && cell.Check == DNSFullName && r.Cell(cell.Node, simpler).Outcome == NotTried {
			simpler = WindowsToWindowsService
		}
		failed := r.find(func(c *Cell) bool {
			return c.Check == simpler && c.Outcome == Fail && (c.Node == cell.Node || slices.Contains(LinuxChecks, simpler))
		})
		if failed != nil {
			return r.root(failed)
		}
	}
	// The fault may lie at the other end.
	if peer := r.Cell(cell.Peer, WindowsToLinuxPod); cell.Check == WindowsToWindowsPod && peer != nil && peer.Outcome == Fail {
		return r.root(peer)
	}
	return cell
}

func (r *Result) causeOf(cell *Cell, findings []*check.Finding) *Cause {
	guess := likelyCauses[cell.Check]
	setup := r.setupOf(cell.Node)
	if cell.Check == WindowsToLinuxPod && r.Cell(cell.Node, LinuxToWindowsPod).Outcome == Pass {
		guess = oneWay
	}
	if fix := eksFixes[cell.Check]; setup.onEKS && fix != "" {
		guess.Fix = fix
	}
	isNetworkFault := guess.Cause == tunnel.Cause || guess.Cause == windowsProxy.Cause
	if hint := windows.FeatureOverrideHint(setup.build); hint != "" && !setup.onEKS && isNetworkFault {
		guess.Fix += "\n" + hint
	}
	for _, symptom := range guess.symptoms {
		for _, finding := range findings {
			// A failed probe confirms a warning, unless its pod never ran.
			confirmed := finding.Severity == check.Warning && cell.Check != Placement
			if (finding.Severity == check.Error || confirmed) && finding.Affects(symptom, cell.Node) {
				return CauseIn(finding)
			}
		}
	}
	return &guess.Cause
}

// CauseIn converts a finding to a cause.
func CauseIn(f *check.Finding) *Cause {
	return &Cause{Rule: f.Rule, Message: strings.Join(append([]string{f.Object.String() + ": " + f.Message}, f.Evidence...), "\n"), Fix: f.Fix}
}
