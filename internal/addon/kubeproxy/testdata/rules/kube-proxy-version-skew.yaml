# fires: warning DaemonSet kube-system/kube-proxy-windows
# whole: v1.34.1
# with: linux calico
# says: 1.30, more than 3 minor releases behind
# says: Kubernetes 1.34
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
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.30.3-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: warning DaemonSet kube-system/kube-proxy-windows
# whole: v1.34.1
# with: linux calico
# says: newer than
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
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.35.0-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: three releases behind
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
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.31.2-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: the base image's tag is no version of Kubernetes
# whole: v1.34.1
# with: linux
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

# skipped: a manifest does not show the server's version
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
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.23.12-calico-hostprocess"}]
