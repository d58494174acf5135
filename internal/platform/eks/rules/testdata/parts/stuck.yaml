# A pod of it that has a node and no address.
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-x7k2p, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-2-7}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-x7k2p.1, namespace: shop}
involvedObject: {kind: Pod, name: web-5d8f-x7k2p, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: "plugin type=\"vpc-bridge\" name=\"vpc\" failed (add): failed to parse Kubernetes args: pod does not have label vpc.amazonaws.com/PrivateIPv4Address"
