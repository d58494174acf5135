# Windows addresses, turned on through the add-on.
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}
