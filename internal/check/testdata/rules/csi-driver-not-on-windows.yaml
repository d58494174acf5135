# with: mixed

# fires: error CSIDriver smb.csi.k8s.io
# says: Deployment shop/api and Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, csi: {driver: smb.csi.k8s.io}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {storageClassName: fast}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: smb.csi.k8s.io
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: []}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: linux-1}
spec: {drivers: [{name: smb.csi.k8s.io}]}

# fires: error now CSIDriver smb.csi.k8s.io
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: "shop/web:1"}]}}}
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
reason: FailedMount
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'MountVolume.MountDevice failed for volume "pvc-91c2" : kubernetes.io/csi: attacher.MountDevice failed to create newCsiDriverClient: driver name smb.csi.k8s.io not found in the list of registered CSI drivers'

# quiet: the driver's DaemonSet is locked out, which is the fault to fix
# whole: v1.34.1
# also: locked-out-of-windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: "shop/web:1"}]}}}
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
reason: FailedMount
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'MountVolume.MountDevice failed for volume "pvc-91c2" : kubernetes.io/csi: attacher.MountDevice failed to create newCsiDriverClient: driver name smb.csi.k8s.io not found in the list of registered CSI drivers'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: csi-smb-node-win, namespace: kube-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, containers: [{name: app, image: "registry.k8s.io/sig-storage/smbplugin-csi:v1.19.0"}]}}}

# quiet: the node has it
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {storageClassName: fast}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: smb.csi.k8s.io
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: [{name: smb.csi.k8s.io}]}

# skipped: the input holds no CSINodes
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {storageClassName: fast}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: smb.csi.k8s.io

# quiet: a Linux node is listed after the Windows node that has it
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, csi: {driver: smb.csi.k8s.io}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: [{name: smb.csi.k8s.io}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: worker-1}
spec: {drivers: [{name: smb.csi.k8s.io}]}
---
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/os: linux}}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: its pod runs all the same
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, csi: {driver: smb.csi.k8s.io}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: []}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: error CSIDriver smb.csi.k8s.io
# The DaemonSet that is locked out is another driver's.
# also: locked-out-of-windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, csi: {driver: smb.csi.k8s.io}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: []}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ebs-csi-node-windows, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error CSIDriver smb.csi.k8s.io
# A fault of the driver's Linux DaemonSet does not explain it.
# also: may-land-on-windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], volumes: [{name: data, csi: {driver: smb.csi.k8s.io}}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: win-1}
spec: {drivers: []}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: csi-smb-node, namespace: shop}
spec: {template: {spec: {tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
