# with: mixed
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: windows-gmsa}
webhooks: [{name: admission-webhook.windows-gmsa.sigs.k8s.io}]
---
apiVersion: windows.k8s.io/v1
kind: GMSACredentialSpec
metadata: {name: webapp}

# fires: error Deployment shop/web
# whole: v1.34.1
# says: "verbs":["use"]
# says: --serviceaccount=shop:web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: use-webapp}
rules: [{apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: [other]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: use-webapp, namespace: shop}
roleRef: {kind: ClusterRole, name: use-webapp}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]

# fires: error Deployment shop/web
# whole: v1.34.1
# The binding is for a service account of the same name in another namespace.
# says: --serviceaccount=shop:web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: use-webapp}
rules: [{apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: [webapp]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: use-webapp, namespace: shop}
roleRef: {kind: ClusterRole, name: use-webapp}
subjects: [{kind: ServiceAccount, name: web, namespace: staging}]

# fires: error ServiceAccount shop/web
# whole: v1.34.1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: use-webapp}
rules: [{apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: [webapp]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: use-webapp, namespace: staging}
roleRef: {kind: ClusterRole, name: use-webapp}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]

# fires: error now Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'admission webhook "admission-webhook.windows-gmsa.sigs.k8s.io" denied the request: service account "web" is not authorized to `use` GMSA cred spec "webapp"'}]}

# quiet: a Role permits it
# whole: v1.34.1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: use-webapp, namespace: shop}
rules: [{apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: [webapp]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: use-webapp, namespace: shop}
roleRef: {kind: Role, name: use-webapp}
subjects: [{kind: ServiceAccount, name: web}]

# quiet: its group may use any spec
# whole: v1.34.1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: use-webapp}
rules: [{apiGroups: [windows.k8s.io], resources: [gmsacredentialspecs], verbs: [use], resourceNames: []}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: use-webapp}
roleRef: {kind: ClusterRole, name: use-webapp}
subjects: [{kind: Group, name: "system:serviceaccounts:shop"}]

# skipped: files need not hold the bindings
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
