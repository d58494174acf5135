# fires: error MachineDeployment fleet/shop-win
# with: machine bootstrap control-plane
# says: version to v1.34.1
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-win, namespace: fleet}
spec:
  clusterName: shop
  template:
    spec:
      version: v1.35.0
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-win}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-win}

# fires: warning MachineDeployment fleet/shop-win
# with: machine bootstrap
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: shop-win, namespace: fleet}
spec:
  clusterName: shop
  template:
    spec:
      version: v1.33.5
      bootstrap: {configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: shop-win}}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: shop-win}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: shop-x7k2p, namespace: fleet, labels: {cluster.x-k8s.io/cluster-name: shop}}
spec: {version: v1.34.1}

# quiet: only the patch release differs
# with: machine bootstrap control-plane
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-win, namespace: fleet}
spec:
  clusterName: shop
  template:
    spec:
      version: v1.34.0
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-win}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-win}

# skipped: the control plane is another cluster's
# with: deployment machine bootstrap
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: blog-control-plane, namespace: fleet}
spec: {version: v1.32.9}

# quiet: a cluster of the same name is in another namespace
# with: deployment machine bootstrap control-plane
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop-control-plane, namespace: dev}
spec: {version: v1.32.1}
