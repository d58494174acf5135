# fires: warning Machine fleet/shop-win-4p82k-pkjds
# says: has not finished replacing it
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-win-4p82k-pkjds
  namespace: fleet
  annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/dormer: "v1.34.3,shop-win-6b18c9e9,shop-win-6b18c9e9"}
spec: {clusterName: shop}

# quiet: the hook is another program's
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-win-4p82k-pkjds
  namespace: fleet
  annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/storage: migrator}
spec: {clusterName: shop}
