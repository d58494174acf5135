# with: mixed

# fires: error MutatingWebhookConfiguration gmsa-webhook
# whole: v1.34.1
# says: helm install gmsa windows-gmsa/gmsa
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: windows.k8s.io/v1
kind: GMSACredentialSpec
metadata: {name: webapp}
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
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]

# fires: error CustomResourceDefinition gmsacredentialspecs.windows.k8s.io
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
{apiVersion: dormer.dev/v1alpha1, kind: Bundle, version: 1, unserved: [{apiVersion: windows.k8s.io/v1, kind: GMSACredentialSpec, resource: gmsacredentialspecs}]}

# quiet: all is there
# whole: v1.34.1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: windows-gmsa}
webhooks: [{name: admission-webhook.windows-gmsa.sigs.k8s.io}]
---
apiVersion: windows.k8s.io/v1
kind: GMSACredentialSpec
metadata: {name: webapp}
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
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]

# skipped: files need not hold the webhook
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], serviceAccountName: web, securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error MutatingWebhookConfiguration gmsa-webhook
# The only webhook is another one.
# whole: v1.34.1
# also: gmsa-use-not-permitted
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], securityContext: {windowsOptions: {gmsaCredentialSpecName: webapp}}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: windows.k8s.io/v1
kind: GMSACredentialSpec
metadata: {name: webapp}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: istio}
webhooks: [{name: sidecar-injector.istio.io}]
