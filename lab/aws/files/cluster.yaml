{{- define "linux"}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/os, operator: In, values: [linux]}
                  - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
{{- end}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "eks:kube-proxy-windows", labels: {k8s-app: kube-proxy, eks.amazonaws.com/component: kube-proxy}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: Group, name: "eks:kube-proxy-windows"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "eks:kube-proxy", labels: {k8s-app: kube-proxy, eks.amazonaws.com/component: kube-proxy}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: kube-proxy, namespace: kube-system}]
---
# This belongs to the current controller, although its name resembles the legacy controller's.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: eks-vpc-resource-controller-role, namespace: kube-system}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: vpc-resource-mutating-webhook}
webhooks:
  - name: mpod.vpc.k8s.aws
    admissionReviewVersions: [v1]
    clientConfig: {url: "{{.Webhooks}}/mutate-v1-pod", caBundle: {{.WebhookCA}}}
    failurePolicy: Ignore
    sideEffects: None
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
