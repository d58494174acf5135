# quiet: it is strict
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint

# fires: error now IPAMConfig default
# whole: v1.34.1
# with: linux operated waiting installation endpoint
# says: {"strictAffinity":true}
apiVersion: crd.projectcalico.org/v1
kind: IPAMConfig
metadata: {name: default}
spec: {autoAllocateBlocks: true, strictAffinity: false}

# fires: error now IPAMConfig default
# whole: v1.34.1
# with: linux operated windows agent installation endpoint
# says: calicoctl ipam configure
# says: pod shop/web-5d8f-x7k2p on win-1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-x7k2p, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-x7k2p.1, namespace: shop}
involvedObject: {kind: Pod, name: web-5d8f-x7k2p, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: "plugin type=\"calico\" failed (add): global strict affinity should not be false for Windows node"

# fires: warning IPAMConfig default
apiVersion: projectcalico.org/v3
kind: IPAMConfiguration
metadata: {name: default}
spec: {autoAllocateBlocks: true, strictAffinity: false}

# quiet: host-local hands out the addresses
# whole: v1.34.1
# with: linux operated windows agent endpoint
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {serviceCIDRs: [10.96.0.0/12], cni: {type: Calico, ipam: {type: HostLocal}}, calicoNetwork: {bgp: Disabled, windowsDataplane: HNS, ipPools: [{cidr: 192.168.0.0/16, encapsulation: VXLAN}]}}

# quiet: GKE
# whole: v1.34.1
# with: gke

# quiet: AKS
# whole: v1.34.1
# with: aks

# quiet: on EKS the operator's default is policy only
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {kubernetesProvider: EKS}

# skipped: the input need not hold it
# with: installation

# fires: error now IPAMConfig default
# Only an IPAMConfig of another name is strict.
# whole: v1.34.1
# with: linux operated windows agent installation endpoint
apiVersion: crd.projectcalico.org/v1
kind: IPAMConfig
metadata: {name: backup}
spec: {strictAffinity: true}
