# A Windows node of no pool, to which the pods of shop.yaml could move.
apiVersion: v1
kind: Node
metadata:
  name: spare
  labels: {kubernetes.io/os: windows}
spec: {}
status: {conditions: [{type: Ready, status: "True"}]}
