# with: mixed

# fires: error now Node win-1
# says: no rule of the Domain profile allows it
# says: -Protocol TCP -LocalPort 10250
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Public, protocol: TCP, ports: ["10250"]}

# fires: error now Node win-1
# says: Group Policy ignores
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: false}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}

# fires: error now Node win-1
# says: the rule hardening blocks it
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}
    - {name: hardening, profiles: Any, protocol: TCP, ports: ["10000-11000"]}

# fires: warning Node win-1
# says: UDP 4789
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}

# quiet: both are open
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}
    - {name: vxlan, allows: true, profiles: "Domain, Private", protocol: UDP, ports: ["4000-5000"]}

# quiet: no overlay needs VXLAN
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: vpcbr, type: l2bridge}], loadBalancers: 4}
  firewall: 
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules:
    - {name: kubelet, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}

# quiet: the firewall is off
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}
  firewall: 
    profiles: [{name: Domain, enabled: false}]
    rules: []

# quiet: a range ends at the port
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: TCP, ports: [10000-10250]}]

# quiet: a rule allows any protocol and port
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: Any, ports: [Any]}]

# fires: error now Node win-1
# The ranges lie on either side of the port.
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: TCP, ports: [10000-10249, 10251-10300, "80"]}]

# fires: error now Node win-1
# The rule is for UDP.
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: UDP, ports: ["10250"]}]

# quiet: the profile allows inbound traffic by default
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: false, localRules: true}]
    rules: []

# quiet: a rule that blocks every port is taken to be for some addresses
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}, {name: block, allows: false, local: true, profiles: Any, protocol: TCP, ports: [Any]}]

# quiet: the second profile in use is off
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}, {name: Private, enabled: false}]
    rules: []

# fires: error now Node win-1
# Group Policy ignores both local rules.
# says: Group Policy ignores
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: false}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}, {name: block, allows: false, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}]

# quiet: the machine is no node and has no kubelet
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: spare-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [], processes: []}
  firewall: {profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}], rules: []}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  firewall:
    profiles: [{name: Domain, enabled: true, blocks: true, localRules: true}]
    rules: [{name: allow, allows: true, local: true, profiles: Any, protocol: TCP, ports: ["10250"]}]
