# with: linux
# whole: v1.34.1

# fires: error now Node win-2
# says: cloud-node-manager-windows
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-3}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: '0/3 nodes are available: 1 node(s) had untolerated taint {node.cloudprovider.kubernetes.io/uninitialized: true}, 2 node(s) didn''t match Pod''s node affinity/selector.'}]}

# fires: error now Node win-2
# says: kubectl taint nodes win-2 win-3 node.cloud
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-3}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-3, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-3, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: error now Node ec2amaz-4k1v9qe
# says: --hostname-override
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-3}}
spec: {providerID: "aws:///eu-west-1a/i-0a1"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: ec2amaz-4k1v9qe, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: ec2amaz-4k1v9qe, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: the manager's own fault explains it
# also: windows-daemon-not-running
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-3}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cloud-node-manager-windows, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{operator: Exists}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "example.com/azure-cloud-node-manager:v1.34.0"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: cloud-node-manager-windows-x2k8q, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: cloud-node-manager-windows, uid: cloud-node-manager-windows, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Running, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}]}

# quiet: it has only just joined
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-3}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: there is no cloud
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: error now Node win-2
# The broken DaemonSet is not the node manager.
# also: locked-out-of-windows
# says: Read the log
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cloud-node-manager-windows, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: cloud-node-manager, image: "mcr.microsoft.com/oss/kubernetes/azure-cloud-node-manager:v1.34.1"}]}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error now Node win-2
# The advice for Azure is not given on AWS.
# says: Read the log
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a4"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: error now Node win-2
# Only the second node has no providerID.
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux}}
spec: {providerID: "azure:///vm/linux-3"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "azure:///vm/win-1"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
