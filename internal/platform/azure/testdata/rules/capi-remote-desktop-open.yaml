# fires: warning AzureCluster fleet/shop
# says: rule rdp
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop, namespace: fleet}
spec:
  networkSpec:
    subnets:
    - role: node
      securityGroup:
        securityRules:
        - {name: rdp, direction: Inbound, protocol: Tcp, source: "*", destinationPorts: "3389"}

# fires: warning AzureCluster fleet/shop
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop, namespace: fleet}
spec:
  networkSpec:
    subnets:
    - role: node
      securityGroup:
        securityRules:
        - {name: high-ports, direction: Inbound, protocol: "*", sources: [0.0.0.0/0], destinationPorts: 1024-65535}

# quiet: each rule lacks one thing
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop, namespace: fleet}
spec:
  networkSpec:
    subnets:
    - role: node
      securityGroup:
        securityRules:
        - {name: office, direction: Inbound, protocol: Tcp, source: 203.0.113.0/24, destinationPorts: "3389"}
        - {name: no-rdp, direction: Inbound, protocol: Tcp, source: "*", destinationPorts: "3389", action: Deny}
        - {name: ssh, direction: Inbound, protocol: Tcp, source: "*", destinationPorts: "22"}
        - {name: ping, direction: Inbound, protocol: Icmp, source: "*", destinationPorts: "*"}

# fires: warning AzureCluster fleet/shop
# The rule admits every port.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop, namespace: fleet}
spec: {networkSpec: {subnets: [{securityGroup: {securityRules: [{name: all, direction: Inbound, protocol: Tcp, source: "*", destinationPorts: "*"}]}}]}}

# quiet: one rule is outbound, and the other starts above the port
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: shop, namespace: fleet}
spec: {networkSpec: {subnets: [{securityGroup: {securityRules: [{name: out, direction: Outbound, protocol: Tcp, source: "*", destinationPorts: "3389"}, {name: high, direction: Inbound, protocol: Tcp, source: "*", destinationPorts: "3390-4000"}]}}]}}
