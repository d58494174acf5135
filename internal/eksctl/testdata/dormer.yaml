# Converted from eksctl's cluster.yaml.
apiVersion: dormer.dev/v1alpha1
kind: WindowsNodes
platform: eks
# The Windows pools. dormer does not change a pool that is not listed here.
pools:
  - name: web
    windows: 2022
    # With no taint, every workload needs a nodeSelector. dormer's own default is os=windows:NoSchedule.
    taints: []
    labels:
      tier: "1"
    eks:
      group: self-managed
      edition: full
      minSize: 2
      maxSize: 3
      # Remove this line to use private subnets.
      publicSubnets: true
      volumeSize: 100
      preBootstrapCommands:
        - |
          New-Item C:\logs -ItemType Directory
          Set-TimeZone -Id 'GMT Standard Time'
      # Lets Session Manager reach the nodes.
      ssm: true
      # With false, every pod can use its node's IAM role. dormer's own default is true.
      disablePodIMDS: false
  - name: jobs
    windows: 2022
    taints:
      - os=windows:NoSchedule
    labels:
      tier: "1"
    eks:
      edition: full
      spot: true
      minSize: 2
      maxSize: 3
      volumeSize: 100
      ssm: true
      disablePodIMDS: false
eks:
  cluster: shop
  region: eu-west-1
  # dormer connects with your AWS credentials, and needs no kubeconfig.
  connect: aws
  tags:
    team: "Café"
  # Lets apply create the cluster if it does not exist.
  new:
    version: "1.33"
    zones: [eu-west-1a, eu-west-1b]
  # Managed node groups with Amazon Linux 2023.
  linuxPools:
    - name: system
      instanceTypes: [t3.large]
      size: 2
      publicSubnets: true
      ssm: true
      disablePodIMDS: false
