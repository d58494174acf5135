# Pods on win-1. They have no grace period, since no kubelet would confirm their end.
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
spec:
  nodeName: win-1
  terminationGracePeriodSeconds: 0
  containers: [{name: web, image: web}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
  namespace: shop
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]
spec:
  nodeName: win-1
  terminationGracePeriodSeconds: 0
  containers: [{name: web, image: web}]
status: {phase: Running}
