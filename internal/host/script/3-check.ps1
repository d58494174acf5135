$MinFreeGB = 15
# On a prepared host, dormer's own programs and images already use some of that space.
$MinFreeGBAfterPrepare = 2

function New-Problem([string]$Problem, [string]$Fix) { @{ problem = $Problem; fix = $Fix } }

function Get-RegistryValue([string]$Key, [string]$Name) {
    Get-ItemProperty -Path $Key -Name $Name -ErrorAction SilentlyContinue | ForEach-Object { $_.$Name }
}

function Find-SessionProblem {
    if ("$($ExecutionContext.SessionState.LanguageMode)" -ne 'FullLanguage') {
        New-Problem 'AppLocker or App Control keeps PowerShell in a restricted language mode.' 'Exempt Kubernetes nodes from that policy: it would block the node''s programs too.'
    }
    # The SIDs of the high and system integrity levels.
    if ("$(Invoke-System whoami.exe '/groups')" -notmatch 'S-1-16-(12288|16384)') {
        New-Problem 'The session is not elevated.' 'Log in as a member of Administrators; on the desktop, use "Run as administrator".'
    }
}

function Find-OwnerProblem {
    $cluster = Read-Text $ClusterMark
    if ($cluster -and $cluster -ne $Settings.caCertHash) {
        return New-Problem 'dormer prepared this host for another cluster.' 'Remove it from that cluster first: run dormer remove --host, or run that cluster''s script with -Action Leave.'
    }
    if ($cluster) { return }
    $services = @('kubelet', 'containerd', 'docker' | Where-Object { Find-Service $_ } | ForEach-Object { "the service $_" })
    $folders = @($NodeFolders | Where-Object { (Test-Path -LiteralPath $_) -and (Get-ChildItem -LiteralPath $_ -Force) })
    if ($services + $folders) {
        New-Problem "The host has container software that dormer did not install: $(($services + $folders) -join ', ')." 'Remove it, or use a fresh host. dormer overwrites nothing that it did not install.'
    }
}

function Find-MachineProblem($System) {
    if ([int]$System.BuildNumber -ne $Settings.build) {
        New-Problem "The host runs $($System.Caption), build $($System.BuildNumber), and the pool is for Windows Server $($Settings.release), build $($Settings.build)." 'Put the host in a pool of its own release.'
    }
    $free = [int]((Get-CimInstance -ClassName Win32_LogicalDisk -Filter "DeviceID='C:'").FreeSpace / 1GB)
    $required = if (Read-Text $ClusterMark) { $MinFreeGBAfterPrepare } else { $MinFreeGB }
    if ($free -lt $required) {
        New-Problem "Drive C: has $free GB free." "Windows images are large: free at least $MinFreeGB GB. 50 GB is recommended."
    }
    $memory = [long]($System.TotalVisibleMemorySize / 1KB)
    if ($memory -lt $Settings.checks.leastMemoryMB) {
        New-SkippableProblem 'memory' "The host has $memory MiB of memory, and needs $($Settings.checks.leastMemoryMB)." 'Add memory. The pool''s reservedMemory is reserved for Windows, and pods get the rest.'
    }
    # dormer's plan checks this itself.
    if ($Settings.checks.needsProviderID -and -not $ProviderID -and -not $Report) {
        New-Problem 'The Linux nodes have a providerID, and a cloud controller may delete a node that has none.' 'Pass -ProviderID, or set kubeadm.cloudProvider and export this script again.'
    }
}

function New-SkippableProblem([string]$Check, [string]$Problem, [string]$Fix) {
    if ($Settings.checks.skip -notcontains $Check) { New-Problem $Problem "$Fix To skip this check, add $Check to the pool's skipHostChecks." }
}

function Find-UpdateProblem($System) {
    if ([int]$System.BuildNumber -ne $Settings.build) { return }
    $revision = Get-RegistryValue 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion' 'UBR'
    if (-not $revision) {
        return New-SkippableProblem 'patch-level' 'The registry does not contain the patch level of Windows.' 'Install the current cumulative update.'
    }
    foreach ($bad in $Settings.checks.badUpdates | Where-Object { $_ -and $_.from -le $revision -and $revision -lt $_.fixed }) {
        $problem, $fix = "Windows is at $($bad.build).$revision, which $($bad.fault).", "Install the cumulative update $($bad.update) or a later one."
        if ($bad.certain) { New-Problem $problem $fix } else { New-SkippableProblem 'patch-level' $problem $fix }
    }
}

# A join or a reset that stopped half way may have left the pod network, with its switch.
function Test-OwnNetwork {
    if (-not (Test-ContainersFeature)) { return $false }
    [bool](Get-HnsNetwork | Where-Object { $name = $_.Name; $Settings.hnsNetworks | Where-Object { $name -like $_ } })
}

# The pod network makes a virtual switch on the adapter that has the node's address.
function Find-AdapterProblem($Facts) {
    $address = Get-HostAddress | Where-Object { $_.IPAddress -eq $Facts.nodeIP } | Select-Object -First 1
    if (-not $address) { return }
    $alias, $other = $address.InterfaceAlias, 'Or set nodeIP for the host to an address on a plain adapter.'
    if (Get-NetLbfoTeamNic -ErrorAction SilentlyContinue | Where-Object { $_.Name -eq $alias }) {
        New-SkippableProblem 'adapter-team' "The address $($Facts.nodeIP) is on the NIC team $alias, on which HNS fails to make an overlay network." "Remove the team. $other"
    }
    $isVirtual = Get-NetAdapter -InterfaceIndex $address.InterfaceIndex -ErrorAction SilentlyContinue |
        Where-Object { $_.InterfaceDescription -like 'Hyper-V Virtual Ethernet Adapter*' }
    if (($isVirtual -or $alias -like 'vEthernet (*') -and -not (Test-OwnNetwork)) {
        New-SkippableProblem 'virtual-switch' "The address $($Facts.nodeIP) is on $alias, which belongs to a virtual switch, but the pod network must create its own switch." "Remove that switch. $other"
    }
}

function Find-ChangedAddressProblem($Identity) {
    if ("$(Find-Service kubelet | ForEach-Object { $_.PathName })" -notmatch '--node-ip=([\d.]+)') { return }
    $joinedWith = $Matches[1]
    if ($Identity.addresses -and $Identity.addresses -notcontains $joinedWith) {
        New-Problem "The host joined with the address $joinedWith, and now has $($Identity.addresses -join ', ')." "Give it $joinedWith again as a static address, or remove the host and join it again."
    }
}

# Returns why there is no connection, or nothing.
function Connect-Api {
    $client = New-Object Net.Sockets.TcpClient
    try {
        if ($client.ConnectAsync([string]$Settings.apiHost, [int]$Settings.apiPort).Wait(10000)) { return }
        'no answer in 10 seconds'
    } catch {
        $_.Exception.GetBaseException().Message
    } finally {
        $client.Dispose()
    }
}

function Find-ApiProblem {
    $deadline, $why = (Get-Date).AddSeconds(20), (Connect-Api)
    # Check reports at once. The other actions wait, in case the API server is restarting.
    if ($why -and $Action -ne 'Check') {
        Write-Step 'waiting for the API server'
        while ($why -and (Get-Date) -lt $deadline) {
            Start-Sleep -Milliseconds 500
            $why = Connect-Api
        }
    }
    if ($why) {
        New-Problem "The host cannot reach the API server at $($Settings.apiEndpoint): $why" 'Check routes and firewalls, or set kubeadm.apiEndpoint to an address that the host can reach.'
    }
}

function Find-PolicyProblem {
    if ((Get-RegistryValue 'HKLM:\SYSTEM\CurrentControlSet\Policies\Microsoft\FVE' 'FDVDenyWriteAccess') -eq 1) {
        New-Problem 'Group Policy denies writing to fixed drives without BitLocker, and every container has such a drive.' 'Turn off "Deny write access to fixed drives not protected by BitLocker" for Kubernetes nodes.'
    }
    $ignoring = @('Domain', 'Private', 'Public' | Where-Object {
            $key = "HKLM:\SOFTWARE\Policies\Microsoft\WindowsFirewall\${_}Profile"
            (Get-RegistryValue $key 'AllowLocalPolicyMerge') -eq 0 -and (Get-RegistryValue $key 'EnableFirewall') -ne 0
        })
    $active = @(Get-NetConnectionProfile | ForEach-Object { "$($_.NetworkCategory)" -replace 'Authenticated' })
    if (-not ($ignoring | Where-Object { $active -contains $_ })) { return }
    $opened = @(Get-NetFirewallPortFilter -PolicyStore RSOP | ForEach-Object { foreach ($port in $_.LocalPort) { "$($_.Protocol) $port" } })
    $closed = @($Settings.ports | ForEach-Object { "$($_.protocol) $($_.port)" } | Where-Object { $opened -notcontains $_ })
    if ($closed) {
        New-Problem 'Group Policy ignores local firewall rules.' "Add inbound rules for $($closed -join ' and ') to that policy, or let it apply local rules."
    }
}

# Leaves out loopback, link-local and a container runtime's own NAT adapter.
function Get-AdapterAddress {
    Get-NetIPAddress -AddressFamily IPv4 | Where-Object {
        "$($_.PrefixOrigin)" -ne 'WellKnown' -and "$($_.AddressState)" -eq 'Preferred' -and $_.InterfaceAlias -ne 'vEthernet (nat)'
    }
}

# Calico gives the host an address from the pod CIDR, which stays after a manual reset.
function Get-HostAddress { Get-AdapterAddress | Where-Object { $_.InterfaceAlias -ne 'vEthernet (Calico_ep)' } }

function Find-NameOrAddressProblem($Facts) {
    if ($Facts.nodeName -cnotmatch '^[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?\z') {
        New-Problem "'$($Facts.nodeName)' cannot be a node's name." 'Set nodeName for the host (or pass -NodeName to the script). Use lower-case letters, digits and dashes.'
    }
    $addresses = @(Get-HostAddress)
    $list = ($addresses | ForEach-Object { "$($_.IPAddress) on $($_.InterfaceAlias)" }) -join ', '
    $fix = 'Set nodeIP for the host (or pass -NodeIP to the script) to the address that the other nodes can reach.'
    if ($NodeIP -and -not ($addresses | Where-Object { $_.IPAddress -eq $NodeIP })) {
        New-Problem "The host has no address $NodeIP. It has $list." $fix
    } elseif (-not $NodeIP -and $addresses.Count -ne 1) {
        New-Problem "The host has $($addresses.Count) IPv4 addresses, and dormer does not guess: $list." $fix
    } elseif (-not $NodeIP) {
        $Facts.nodeIP = $addresses[0].IPAddress
    }
}

function Test-ContainersFeature { "$((Get-WindowsFeature -Name Containers).InstallState)" -eq 'Installed' }

function Read-Progress($Facts) {
    $Facts.needsReboot = -not (Test-ContainersFeature)
    $Facts.joined = Test-Joined
    if ($Facts.joined -and "$(Find-Service kubelet | ForEach-Object { $_.PathName })" -match '--hostname-override=(\S+)') { $Facts.nodeName = $Matches[1] }
}

# Fills in $Facts and changes nothing.
function Read-Facts($Facts) {
    $Facts.problems = @(Find-SessionProblem)
    if ($Facts.problems) { return }
    $Facts.problems = @(Find-FolderProblem)
    if ($Facts.problems) { return }
    $Facts.problems = @(Find-OwnerProblem)
    if ($Facts.problems) { return }
    $Facts.identity = Get-Identity
    $Facts.problems = @(Find-WrongMachineProblem $Facts.identity)
    $Facts.joined = Test-Joined
    if ($Facts.problems -or 'Identify', 'Leave' -contains $Action) { return }
    $system = Get-CimInstance -ClassName Win32_OperatingSystem
    $Facts.bootTime = $system.LastBootUpTime.ToUniversalTime().ToString('s')
    $Facts.clock = $system.LocalDateTime.ToUniversalTime().ToString('s') + 'Z'
    Read-Progress $Facts
    if (-not $Facts.joined) {
        $Facts.problems = @(
            Find-MachineProblem $system; Find-UpdateProblem $system; Find-ApiProblem; Find-PolicyProblem
            Find-NameOrAddressProblem $Facts; Find-AdapterProblem $Facts; Find-FileProblem
        )
    } elseif ($Action -eq 'Check') {
        # Other actions run while the pod network is being created, when the address disappears for a moment.
        $Facts.problems = @(Find-ChangedAddressProblem $Facts.identity)
    }
}
