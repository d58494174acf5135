# fires: error EC2NodeClass main
# says: {"amiFamily":"Windows2022"}
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [windows]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiFamily: Custom, amiSelectorTerms: [{id: ami-0123456789abcdef0}]}

# fires: error EC2NodeClass main
# says: Create a class
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [windows]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiSelectorTerms: [{alias: al2023@latest}]}

# quiet: the alias names Windows
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [windows]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiSelectorTerms: [{alias: windows2022@latest}]}

# quiet: its own AMI, of a Windows family
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [windows]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiFamily: Windows2025, amiSelectorTerms: [{id: ami-0123456789abcdef0}]}

# quiet: only a Linux pool uses it
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: linux}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiFamily: Custom, amiSelectorTerms: [{id: ami-0123456789abcdef0}]}

# skipped: the class is not in the input
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: In, values: [windows]}]}}}

# quiet: the pool rules Windows out
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: linux}
spec: {template: {spec: {nodeClassRef: {name: main}, requirements: [{key: kubernetes.io/os, operator: NotIn, values: [windows]}, {key: team, operator: In, values: [windows]}]}}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: main}
spec: {amiFamily: AL2023}
