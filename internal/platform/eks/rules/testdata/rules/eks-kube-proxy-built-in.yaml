# fires: info Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: services of the AMI

# quiet: there is no Windows node
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam

# quiet: a kube-proxy pod does run there
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# also: eks-second-kube-proxy
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
