# with: mixed

# fires: error now Node win-1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "4be1": plugin type="win-overlay" failed (add): hnsCall failed in Win32: Element not found. (0x490)'
---
apiVersion: v1
kind: Pod
metadata: {name: api-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7d4b9c6f5, uid: api-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: api-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: api-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "4be1": plugin type="win-overlay" failed (add): hnsCall failed in Win32: Element not found. (0x490)'

# quiet: the pod network's agent is down
# also: windows-daemon-not-running
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "4be1": plugin type="win-overlay" failed (add): hnsCall failed in Win32: Element not found. (0x490)'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: antrea-agent-windows, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "antrea/antrea-windows:v2.4.0"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: antrea-agent-windows-x2k8q, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: antrea-agent-windows, uid: antrea-agent-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}]}

# fires: error now Node win-2
# also: windows-daemon-not-running
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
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
spec: {nodeName: win-2}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "4be1": plugin type="win-overlay" failed (add): hnsCall failed in Win32: Element not found. (0x490)'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: antrea-agent-windows, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "antrea/antrea-windows:v2.4.0"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: antrea-agent-windows-x2k8q, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: antrea-agent-windows, uid: antrea-agent-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}]}

# quiet: the pod has started since
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'hnsCall failed in Win32: Element not found. (0x490)'

# quiet: the event is of an earlier pod of that name
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: web, uid: web, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-0.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-0, namespace: shop, uid: earlier}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "4be1": plugin type="win-overlay" failed (add): hnsCall failed in Win32: Element not found. (0x490)'

# skipped: the input holds no events
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}

# quiet: the message does not come from HNS
# also: windows-pod-not-starting
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-a.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-a, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'failed to mount layer: Element not found.'

# fires: error now Node win-2
# A missing pod network explains only one of two nodes.
# also: hns-network-missing
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-a.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-a, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'hnsCall failed in Win32: Element not found. (0x490)'
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-b, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-b.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-b, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'hnsCall failed in Win32: Element not found. (0x490)'
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: []}
