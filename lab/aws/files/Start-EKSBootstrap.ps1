# Stands in for the AMI's script: it takes the same parameters, and records them for the lab.
[CmdletBinding()]
param(
    [Parameter(Mandatory)][string]$EKSClusterName,
    [string]$APIServerEndpoint,
    [string]$Base64ClusterCA,
    [string]$ServiceCIDR = $env:SERVICE_IPV4_CIDR,
    [string]$DNSClusterIP,
    [string]$KubeletExtraArgs,
    [string]$KubeProxyExtraArgs,
    [string[]]$ExcludedSnatCIDRs,
    [ValidateSet('containerd')][string]$ContainerRuntime
)

if ([bool]$APIServerEndpoint -ne [bool]$Base64ClusterCA) { throw 'APIServerEndpoint and Base64ClusterCA are only valid together' }
$call = @{
    Cluster = $EKSClusterName; Endpoint = $APIServerEndpoint; CA = $Base64ClusterCA
    ServiceCIDR = $ServiceCIDR; DNSAddress = $DNSClusterIP; KubeletArgs = $KubeletExtraArgs
}
[IO.File]::AppendAllText("$env:LAB_INSTANCE/calls", ($call | ConvertTo-Json -Compress) + "`n")
