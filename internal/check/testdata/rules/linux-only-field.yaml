# with: mixed

# fires: warning Deployment shop/web
# says: fsGroup and readOnlyRootFilesystem
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], securityContext: {fsGroup: 2000}, containers: [{name: app, image: "shop/web:1", securityContext: {readOnlyRootFilesystem: true}}]}}}

# fires: error Deployment shop/web
# says: refuses
# says: hostIPC, hostPID, runAsGroup, seccompProfile
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], os: {name: windows}, hostPID: true, hostIPC: true, securityContext: {fsGroup: 1, runAsGroup: 1}, containers: [{name: app, image: "shop/web:1", securityContext: {seccompProfile: {type: RuntimeDefault}, capabilities: {drop: [ALL]}, allowPrivilegeEscalation: false, runAsNonRoot: true}}]}}}

# fires: error Deployment shop/web
# says: HostProcess
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {privileged: true}}]}}}

# fires: warning Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {privileged: false}}]}}}

# fires: warning Deployment shop/web
# says: set spec.os.name: windows
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {seccompProfile: {type: RuntimeDefault}, capabilities: {drop: [ALL]}, allowPrivilegeEscalation: false, runAsNonRoot: true}}]}}}

# quiet: runAsNonRoot works on Windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], os: {name: windows}, securityContext: {runAsNonRoot: true}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# Only the second container is privileged.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}, {name: log, image: "shop/web:1", securityContext: {privileged: true}}]}}}

# fires: warning Deployment shop/web
# A HostProcess pod ignores privileged.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "shop/web:1", securityContext: {privileged: true}}]}}}
