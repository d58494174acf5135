# quiet: the add-on set it
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
# says: {"enableWindowsIpam":"true"}
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:branch-eni-cooldown": {}}}}, {manager: kubectl-client-side-apply, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:branch-eni-cooldown": {}}}}, {manager: OpenAPI-Generator, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
# says: Helm release
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, annotations: {meta.helm.sh/release-name: aws-vpc-cni, meta.helm.sh/release-namespace: kube-system}, managedFields: [{manager: helm, fieldsV1: {"f:data": {"f:branch-eni-cooldown": {}}}}, {manager: eksctl, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# says: If vpc-cni is an EKS add-on
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system}
data: {enable-windows-ipam: "true"}

# quiet: the add-on's value agrees by now
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}, {manager: kubectl-edit, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# quiet: Helm set it
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, annotations: {meta.helm.sh/release-name: aws-vpc-cni, meta.helm.sh/release-namespace: kube-system}, managedFields: [{manager: helm, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# quiet: nothing else writes the ConfigMap
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: kubectl-create, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "true"}

# quiet: the chart rendered this manifest
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, labels: {app.kubernetes.io/name: aws-node}}
data: {enable-windows-ipam: "true"}

# skipped: kubectl left out the managed fields
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, creationTimestamp: "2029-06-01T08:00:00Z"}
data: {enable-windows-ipam: "true"}
