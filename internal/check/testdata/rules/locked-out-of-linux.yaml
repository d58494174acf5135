# fires: error Deployment shop/web
# says: key: cattle.io/os
apiVersion: v1
kind: Node
metadata: {name: linux-9, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-9}}
spec: {taints: [{key: cattle.io/os, value: linux, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: it tolerates the taint
apiVersion: v1
kind: Node
metadata: {name: linux-9, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-9}}
spec: {taints: [{key: cattle.io/os, value: linux, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: cattle.io/os, value: linux, effect: NoSchedule}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: another Linux node takes it
apiVersion: v1
kind: Node
metadata: {name: linux-9, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-9}}
spec: {taints: [{key: cattle.io/os, value: linux, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: linux-8, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-8}}
spec: {taints: []}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: the node is set aside for something else too
apiVersion: v1
kind: Node
metadata: {name: linux-9, labels: {kubernetes.io/os: linux, kubernetes.io/hostname: linux-9}}
spec: {taints: [{key: cattle.io/os, value: linux, effect: NoSchedule}, {key: gpu, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
