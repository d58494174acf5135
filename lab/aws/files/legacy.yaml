{{- define "legacy"}}
      nodeSelector: {beta.kubernetes.io/os: linux}
{{- end}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpc-resource-controller, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vpc-resource-controller}
rules: [{apiGroups: [""], resources: [nodes, nodes/status, pods, configmaps], verbs: [get, list, watch, update, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vpc-resource-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vpc-resource-controller}
subjects: [{kind: ServiceAccount, name: vpc-resource-controller, namespace: kube-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpc-resource-controller, namespace: kube-system}
spec:
  selector: {matchLabels: {app: vpc-resource-controller}}
  template:
    metadata: {labels: {app: vpc-resource-controller}}
    spec:
      {{- template "legacy"}}
      serviceAccountName: vpc-resource-controller
      containers: [{name: controller, image: "{{.Controller}}"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpc-admission-webhook, namespace: kube-system}
spec:
  selector: {matchLabels: {app: vpc-admission-webhook}}
  template:
    metadata: {labels: {app: vpc-admission-webhook}}
    spec:
      {{- template "legacy"}}
      containers: [{name: webhook, image: "{{.Webhook}}"}]
---
apiVersion: v1
kind: Service
metadata: {name: vpc-admission-webhook, namespace: kube-system}
spec: {selector: {app: vpc-admission-webhook}, ports: [{port: 443}]}
---
apiVersion: v1
kind: Secret
metadata: {name: vpc-admission-webhook-certs, namespace: kube-system}
stringData: {cert.pem: expired}
---
# The real webhook refers to the Service, to which the API server would try to connect. This one has no rules.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: vpc-admission-webhook-cfg}
webhooks:
  - name: vpc-admission-webhook.amazonaws.com
    admissionReviewVersions: [v1]
    clientConfig: {url: "{{.Webhooks}}/legacy"}
    failurePolicy: Ignore
    sideEffects: None
