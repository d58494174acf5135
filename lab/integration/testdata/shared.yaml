# What all tests share. The API server admits no pod without its service account.
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: clusters}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kube-flannel}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: calico-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: tigera-operator}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shop}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: kube-flannel}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: calico-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manage, namespace: clusters}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "dormer:manage"}
subjects: [{kind: Group, name: "dormer:apply"}]
