# with: mixed

# fires: error DaemonSet shop/web
# says: enforce=privileged
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error now DaemonSet shop/web
# whole: v1.34.1
# says: cluster's default
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {desiredNumberScheduled: 1, currentNumberScheduled: 0}
---
apiVersion: v1
kind: Event
metadata: {name: web.1158, namespace: shop}
involvedObject: {apiVersion: apps/v1, kind: DaemonSet, name: web, namespace: shop}
type: Warning
reason: FailedCreate
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Error creating: pods "web-x2k8q" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true), hostProcess (pod must not set securityContext.windowsOptions.hostProcess=true)'

# quiet: the event is stale
# whole: v1.34.1
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {desiredNumberScheduled: 1, currentNumberScheduled: 0}
---
apiVersion: v1
kind: Event
metadata: {name: web.0900, namespace: shop}
involvedObject: {apiVersion: apps/v1, kind: DaemonSet, name: web, namespace: shop}
type: Warning
reason: FailedCreate
lastTimestamp: "2030-01-01T09:00:00Z"
message: 'Error creating: pods "web-x2k8q" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true), hostProcess (pod must not set securityContext.windowsOptions.hostProcess=true)'

# quiet: the pods were created since
# whole: v1.34.1
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}
---
apiVersion: v1
kind: Event
metadata: {name: web.1158, namespace: shop}
involvedObject: {apiVersion: apps/v1, kind: DaemonSet, name: web, namespace: shop}
type: Warning
reason: FailedCreate
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Error creating: pods "web-x2k8q" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true), hostProcess (pod must not set securityContext.windowsOptions.hostProcess=true)'

# quiet: the level only warns
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/warn: restricted}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}

# skipped: its namespace is not in the input
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: only another namespace enforces baseline
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: v1
kind: Namespace
metadata: {name: other, labels: {pod-security.kubernetes.io/enforce: baseline}}
