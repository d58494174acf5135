# The name in the kubelet's certificate is the one by which the cluster knows it.
function Get-CertifiedName {
    try {
        if ((Read-Text $ClientCertificate) -notmatch '(?s)-----BEGIN CERTIFICATE-----(.+?)-----END') { return }
        $certificate = [Security.Cryptography.X509Certificates.X509Certificate2]::new([Convert]::FromBase64String($Matches[1]))
        if ($certificate.Subject -match 'CN="?system:node:([-.a-z0-9]+)') { $Matches[1] }
    } catch {
        Write-Verbose "The kubelet's certificate cannot be read: $_"
    }
}

function Get-Identity {
    $command = Get-KubeletService
    $node, $joinedAs = "$(Get-CertifiedName)", ''
    # A join or a reset that stopped half way leaves the service without a certificate.
    if (-not $node -and $command -match '--hostname-override=(\S+)') { $node = $Matches[1] }
    if ($command -match "[=,]$([regex]::Escape($Settings.hostLabel))=([^,\s]+)") { $joinedAs = $Matches[1] }
    @{
        nodeName   = $node
        hostID     = $joinedAs
        # The kubelet reports this value as its Node's systemUUID.
        systemUUID = "$(Get-RegistryValue 'HKLM:\SYSTEM\HardwareConfig' 'LastConfig')".Trim('{', '}').ToUpperInvariant()
        addresses  = @(Get-HostAddress | ForEach-Object { "$($_.IPAddress)" })
        adapters   = @(Get-AdapterAddress | ForEach-Object { @{ name = "$($_.InterfaceAlias)"; address = "$($_.IPAddress)" } })
    }
}

# An address or an SSH alias can lead to another machine than the intended one.
function Find-WrongMachineProblem($Identity) {
    $node, $removes = $Identity.nodeName, ('Identify', 'Leave' -contains $Action)
    # A join that failed may be tried again under another name.
    $isNode = $node -and ($removes -or (Test-Joined))
    $fix = 'Run the script on the right machine, or correct its arguments.'
    if ($Report) { $fix = "Correct the host's address or nodeName, or its entry in the SSH configuration." }
    if ($isNode -and $ExpectedName -and $node -ne $ExpectedName) {
        New-Problem "The machine is node $node, not $ExpectedName." $fix
    } elseif ($SystemUUID -and $Identity.systemUUID -and $Identity.systemUUID -ne $SystemUUID) {
        New-Problem "The machine has the system UUID $($Identity.systemUUID), and the node has $SystemUUID, so it is another machine or a clone." $fix
    } elseif ($isNode -and $HostID -and -not $ExpectedName -and $Identity.hostID -ne $HostID -and ($Identity.hostID -or $removes)) {
        $fix = "If it is the right machine, list it in the file with the nodeName $node. Otherwise correct its address."
        New-Problem "The machine is node $node, and did not join as the host $HostID." $fix
    }
}

# For use under the lock, since an earlier run may have joined the machine while this one waited.
function Assert-Machine {
    Find-WrongMachineProblem (Get-Identity) | ForEach-Object { throw "$($_.problem) $($_.fix)" }
}
