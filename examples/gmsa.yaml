# IIS with an Active Directory identity, on a Windows Server 2022 pool. docs/applications.md
# lists what you must set up first. Put your own domain and account under credspec, and then run:
#   kubectl apply -f examples/gmsa.yaml
apiVersion: windows.k8s.io/v1
kind: GMSACredentialSpec
metadata:
  name: intranet
# This is the output of New-CredentialSpec. It contains no secret.
credspec:
  CmsPlugins: [ActiveDirectory]
  DomainJoinConfig:
    DnsName: corp.example.com
    DnsTreeName: corp.example.com
    NetBiosName: CORP
    MachineAccountName: intranet
    Guid: 00000000-0000-0000-0000-000000000000
    Sid: S-1-5-21-0-0-0
  ActiveDirectoryConfig:
    GroupManagedServiceAccounts:
      - {Name: intranet, Scope: corp.example.com}
      - {Name: intranet, Scope: CORP}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: intranet
---
# The webhook admits a pod only if its service account may use this credential spec.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: use-gmsa-intranet
rules:
  - apiGroups: [windows.k8s.io]
    resources: [gmsacredentialspecs]
    resourceNames: [intranet]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: use-gmsa-intranet
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: use-gmsa-intranet
subjects:
  - kind: ServiceAccount
    name: intranet
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intranet
spec:
  progressDeadlineSeconds: 2400
  selector:
    matchLabels:
      app.kubernetes.io/name: intranet
  template:
    metadata:
      labels:
        app.kubernetes.io/name: intranet
    spec:
      runtimeClassName: windows-2022
      os:
        name: windows
      serviceAccountName: intranet
      automountServiceAccountToken: false
      securityContext:
        windowsOptions:
          gmsaCredentialSpecName: intranet
      containers:
        - name: iis
          # This image is enough to test the identity. In your own image, run the application pool as Network Service.
          image: mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
            limits:
              memory: 1Gi
