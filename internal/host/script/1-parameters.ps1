<#
.SYNOPSIS
Makes this Windows Server a Kubernetes node, upgrades it, or removes it from the cluster.

.DESCRIPTION
Written by dormer for one pool of one cluster. It contains no secret and is safe to
run again. Run it as an administrator, in Windows PowerShell 5.1.

  Check    lists the problems that would stop a join, and changes nothing
  Identify says which node this machine is, and changes nothing
  Prepare  checks, then installs the Containers feature, containerd and Kubernetes
  Join     prepares, then joins the cluster
  Stage    fetches and verifies newer programs, while the node keeps running
  Upgrade  stages, then runs the new programs, or the old ones again if the node
           does not come back. Drain the node first, and uncordon it afterwards
  Configure  gives a node this script's settings. New kubelet flags, a mirror or a
           proxy restart its services as Upgrade does, so drain the node first,
           or pass -NoRestart to postpone those changes
  Rollback restores what the latest Upgrade or restart replaced
  Leave    resets the node and removes what Prepare and Join installed

With -NodeName, every action refuses a machine that is another node.

Exit status: 0 done; 1 failed; 3010 restart Windows, then run the same command again.
#>
[CmdletBinding()]
param(
    [ValidateSet('Check', 'Identify', 'Prepare', 'Join', 'Stage', 'Upgrade', 'Rollback', 'Configure', 'Leave')]
    [string]$Action = 'Join',
    # A bootstrap token, or a file that contains one. The file is deleted once read.
    [string]$Token,
    [string]$TokenFile,
    # The name of this machine's node. A new node gets the computer's name by default.
    [string]$NodeName,
    # The systemUUID that the Node reports. A machine with another, such as a clone, is refused.
    [string]$SystemUUID,
    # Required if the host has more than one IPv4 address.
    [string]$NodeIP,
    # The name by which the cluster's cloud controller knows this machine.
    [ValidatePattern('^[a-z][a-z0-9.-]*://[\w.:/-]+\z')]
    [string]$ProviderID,
    [switch]$AllowReboot,
    [switch]$NoRestart,
    # With Stage, fetches nothing, and only prepares for Configure.
    [switch]$SettingsOnly,
    # How long Upgrade or Configure waits for the node to come back.
    [int]$WaitSeconds = 300,
    # With Configure or Rollback, waits only for the kubelet, since the node did not work before.
    [switch]$NodeIsDown,
    # With Join, brings back a node whose Node was deleted. Its pod network is recreated.
    [switch]$Reregister,
    # dormer passes these two when it runs the script itself.
    [string]$HostID,
    [switch]$Report
)

Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$Settings = ConvertFrom-Json @'
@SETTINGS@
'@
