# quiet: the add-on keeps to Linux
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error DaemonSet kube-system/kube-proxy-windows
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: kubectl -n kube-system delete daemonset kube-proxy-windows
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

# fires: error now DaemonSet kube-system/kube-proxy-windows
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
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
spec: {nodeName: ip-10-0-2-7, containers: [{name: kube-proxy}]}
status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: "source-vip flag not set"}}}]}

# fires: error DaemonSet kube-system/kube-proxy
# says: Remove windows from its node affinity
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: kube-proxy, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/kube-proxy:v1.34.0-eksbuild.2"}]

# quiet: nothing says that this is EKS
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
