# quiet: SIG Windows' DaemonSet runs there
# whole: v1.34.1
# with: linux calico
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: dormer's own runs there
# whole: v1.34.1
# with: linux calico
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dormer-kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "mcr.microsoft.com/oss/kubernetes/windows-host-process-containers-base-image:v1.0.0", command: [powershell.exe, -File, 'C:\dormer\kube-proxy.ps1']}]
---
apiVersion: v1
kind: Pod
metadata: {name: dormer-kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: dormer-kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: error now DaemonSet kube-system/dormer-kube-proxy-windows
# whole: v1.34.1
# with: linux calico
# says: win-1
# says: sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess

# fires: warning DaemonSet kube-system/dormer-kube-proxy-windows
# whole: v1.34.1
# with: linux
# says: Unless it is a Windows service
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: error now DaemonSet kube-system/kube-proxy-windows
# whole: v1.34.1
# with: linux calico
# says: ready on win-1,
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348, pool: a}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows, pool: a}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: its crash is the finding
# whole: v1.34.1
# with: linux calico
# also: windows-daemon-not-running
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1, containers: [{name: kube-proxy}]}
status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: "source-vip flag not set"}}}]}

# quiet: the crash is that of the second of two DaemonSets
# whole: v1.34.1
# with: linux calico
# also: windows-daemon-not-running
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348, pool: a}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-a, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows, pool: a}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-a-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-a, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1, containers: [{name: kube-proxy}]}
status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: "source-vip flag not set"}}}]}

# quiet: the node has just joined, and the pod is starting
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending}

# quiet: the node is down
# whole: v1.34.1
# with: linux
# also: node-not-ready
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: there is no Windows node
# whole: v1.34.1
# with: linux

# quiet: Antrea does its work
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: antrea-agent-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: antrea-agent, image: "antrea/antrea-windows:v2.4.3"}]
---
apiVersion: v1
kind: Pod
metadata: {name: antrea-agent-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: antrea-agent-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: AKS has it built in
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348, kubernetes.azure.com/cluster: MC_shop_shop_westeurope}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: azure-cns-win, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: cns-container, image: "mcr.microsoft.com/containernetworking/azure-cns:v1.7.4"}]

# quiet: GKE has it built in
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-gke.1829001}}

# quiet: RKE2 has it built in
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1+rke2r1}}

# quiet: OpenShift has it built in
# whole: v1.34.1
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348, node.openshift.io/os_id: Windows}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# skipped: the input need not hold every DaemonSet
# with: linux calico

# quiet: a ready pod comes before its pending replacement
# whole: v1.34.1
# with: linux calico
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-a, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-b, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending}

# fires: error now DaemonSet kube-system/kube-proxy-windows
# The pod is pending on a node that is not new.
# whole: v1.34.1
# with: linux calico
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-a, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending}
