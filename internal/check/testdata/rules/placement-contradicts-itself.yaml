# with: mixed

# fires: error Deployment shop/web
# says: Its spec.os is windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: windows}, nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error now Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: linux}, nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Failed, reason: PodOSNotSupported, message: "Pod was rejected: Failed to admit pod as the OS field doesn't match node OS"}

# quiet: they agree
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: windows}, nodeSelector: {kubernetes.io/os: windows}, runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error now Deployment shop/web
# says: RuntimeClass win has windows
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}
status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'pods "web-7d4b9c6f5-" is forbidden: conflict: runtimeClass.scheduling.nodeSelector[kubernetes.io/os] = windows; pod.spec.nodeSelector[kubernetes.io/os] = linux'}]}

# fires: error Deployment shop/web
# says: pool: b
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {kubernetes.io/os: windows, pool: a}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {pool: b}, runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: lower case
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: Windows}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: only linux and windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: Windows}, nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: its affinity rules
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: a selector that matches nothing turns a DaemonSet off
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: none}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: Its pods have the label
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {metadata: {labels: {kubernetes.io/os: linux}}, spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Pod shop/web
# says: win-1 runs windows
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {os: {name: linux}, nodeName: win-1, containers: [{name: app, image: "shop/web:1"}]}

# fires: error Pod shop/web
# says: linux-1 runs linux
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {nodeSelector: {kubernetes.io/os: windows}, nodeName: linux-1, containers: [{name: app, image: "shop/web:1"}]}

# fires: error Deployment shop/web
# says: refuses windowsOptions
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: linux}, nodeSelector: {kubernetes.io/os: linux}, securityContext: {windowsOptions: {hostProcess: false}}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: kubernetes.io/os: windows2022, and
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows2022}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# says: kubernetes.io/os: Windows, and
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [Windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: one of its values is spelt right
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [Windows, windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: it is turned off on purpose
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: none}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: spec.os and nodeName both name Windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: windows}, nodeName: win-1, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: spec.os and nodeName both name Linux
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {os: {name: linux}, nodeName: linux-1, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: its nodeName is a node whose system is unknown
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], nodeName: new-1, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: new-1}

# fires: error Deployment shop/web
# says: Windows base images
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "mcr.microsoft.com/dotnet/framework/aspnet:4.8"}]}}}

# quiet: a word in another image's name is only a hint
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/compiler:1-windows"}]}}}
