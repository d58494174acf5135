# with: mixed
# whole: v1.34.1
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: windows-gmsa}
webhooks: [{name: admission-webhook.windows-gmsa.sigs.k8s.io}]

# fires: error now MutatingWebhookConfiguration windows-gmsa
# says: certificate again
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'Internal error occurred: failed calling webhook "admission-webhook.windows-gmsa.sigs.k8s.io": failed to call webhook: Post "https://hook.kube-system.svc:443/mutate?timeout=10s": tls: failed to verify certificate: x509: certificate signed by unknown authority'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'Internal error occurred: failed calling webhook "admission-webhook.windows-gmsa.sigs.k8s.io": failed to call webhook: Post "https://hook.kube-system.svc:443/mutate?timeout=10s": tls: failed to verify certificate: x509: certificate signed by unknown authority'}]}

# fires: error now MutatingWebhookConfiguration windows-gmsa
# says: pods running again
apiVersion: batch/v1
kind: Job
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Event
metadata: {name: web.1158, namespace: shop}
involvedObject: {apiVersion: batch/v1, kind: Job, name: web, namespace: shop}
type: Warning
reason: FailedCreate
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Error creating: Internal error occurred: failed calling webhook "admission-webhook.windows-gmsa.sigs.k8s.io": failed to call webhook: Post "https://hook.kube-system.svc:443/mutate?timeout=10s": no endpoints available for service "hook"'

# quiet: the event is stale
apiVersion: batch/v1
kind: Job
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Event
metadata: {name: web.0900, namespace: shop}
involvedObject: {apiVersion: batch/v1, kind: Job, name: web, namespace: shop}
type: Warning
reason: FailedCreate
lastTimestamp: "2030-01-01T09:00:00Z"
message: 'Error creating: Internal error occurred: failed calling webhook "admission-webhook.windows-gmsa.sigs.k8s.io": failed to call webhook: Post "https://hook.kube-system.svc:443/mutate?timeout=10s": tls: failed to verify certificate: x509: certificate signed by unknown authority'

# quiet: it is another webhook
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'Internal error occurred: failed calling webhook "policy.example.com": failed to call webhook: Post "https://hook.kube-system.svc:443/mutate?timeout=10s": tls: failed to verify certificate: x509: certificate signed by unknown authority'}]}
