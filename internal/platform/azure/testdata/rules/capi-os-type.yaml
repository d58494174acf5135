# fires: error AzureMachineTemplate fleet/shop-win
# says: Linux by default
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-win, namespace: fleet}
spec: {template: {spec: {vmSize: Standard_D4s_v5, osDisk: {diskSizeGB: 128}, image: {computeGallery: {gallery: ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019, name: capi-win-2022-containerd, version: 1.34.1}}}}}

# fires: error AzureMachineTemplate fleet/shop-win
# with: deployment bootstrap
# says: osDisk.osType: Windows
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-win, namespace: fleet}
spec: {template: {spec: {vmSize: Standard_D4s_v5, osDisk: {osType: Linux, diskSizeGB: 128}}}}

# quiet: each pool has its own
# with: deployment machine bootstrap control-plane
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-linux, namespace: fleet}
spec:
  clusterName: shop
  template:
    spec:
      version: v1.34.1
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-linux}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: shop-linux}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-linux, namespace: fleet}
spec: {template: {spec: {vmSize: Standard_D4s_v5, osDisk: {osType: Linux, diskSizeGB: 128}}}}

# fires: error AzureMachineTemplate fleet/shop-win
# Only its marketplace offer says Windows.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-win, namespace: fleet}
spec: {template: {spec: {image: {marketplace: {publisher: shop, offer: capi-windows}}}}}

# quiet: only the Linux template leaves osType out
# with: deployment machine bootstrap
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: shop-linux, namespace: fleet}
spec: {template: {spec: {image: {computeGallery: {name: capi-ubun2-2404}}}}}
