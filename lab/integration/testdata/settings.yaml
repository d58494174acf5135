# Someone else's ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata: {name: theirs, namespace: shop}
data: {size: small, colour: red}
