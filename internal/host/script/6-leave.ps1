# The Containers feature stays, since removing it takes a restart. So do the
# images in C:\ProgramData\containerd, which only containerd can delete safely.
function Remove-Node($Facts) {
    if (Find-Service kubelet) {
        Write-Step "resetting the node $($Facts.identity.nodeName)"
        # Without containerd, kubeadm only warns that it cannot delete the containers.
        try { Start-Service -Name containerd } catch { Write-Step "continuing without containerd, which does not start: $_" }
        Reset-Kubeadm
        Stop-NodeService kubelet
        $null = Invoke-System sc.exe 'delete', 'kubelet'
    }
    if (Find-Service containerd) {
        Stop-NodeService containerd
        $null = Invoke-System sc.exe 'delete', 'containerd'
    }
    Write-Step 'removing programs and firewall rules'
    # HostProcess containers outlive containerd, and would keep their files open.
    Get-Process | Where-Object { $_.Path -like "$BinFolder\*" -or $_.Path -like "$ContainerdFolder\*" -or $_.Path -like "$RetiredFolder\*" } | Stop-Process -Force
    Remove-Tasks
    Sync-Exclusions @()
    Sync-Firewall @()
    $NodeFolders + $KubeletLeftovers | ForEach-Object { Remove-NodeFolder $_ }
    Remove-NetworkLeftovers
    Set-Authorities @()
    Remove-Networks
}

function Remove-Tasks {
    foreach ($task in $Settings.state.tasks) {
        try { $null = Invoke-System schtasks.exe '/Query', '/TN', $task.name } catch { continue }
        $null = Invoke-System schtasks.exe '/Delete', '/F', '/TN', $task.name
    }
}

# Deletes a link, but not its target, because the script cannot tell who else uses the target.
function Remove-NodeFolder([string]$Path) {
    if (-not (Test-Path -LiteralPath $Path)) { return }
    $link = Get-Parent $Path | Where-Object { Test-Link $_ } | Select-Object -First 1
    if ($link) { return Write-Step "leaving $Path in place, because $link is a link" }
    if (Test-Link $Path) { Write-Step "removing the link $Path, and leaving its target in place" }
    Remove-Folder $Path
}

function Remove-NetworkLeftovers {
    foreach ($folder in $Settings.leftovers.folders) { Remove-NodeFolder $folder }
    foreach ($name in $Settings.leftovers.firewallRules) { Get-NetFirewallRule -Name $name -ErrorAction SilentlyContinue | Remove-NetFirewallRule }
    foreach ($key in $Settings.leftovers.registryKeys) {
        if (Test-Path -LiteralPath $key) { Remove-Item -LiteralPath $key -Recurse -Force }
        $vendor = $key -replace '\\[^\\]*\z'
        if ((Test-Path -LiteralPath $vendor) -and -not (Get-ChildItem -LiteralPath $vendor)) { Remove-Item -LiteralPath $vendor -Force }
    }
}

# This restarts the adapter and may end the session, so it comes last.
function Remove-Networks {
    if (-not (Get-Command Get-HnsNetwork -ErrorAction SilentlyContinue)) { return }
    Get-HnsNetwork | Where-Object { $name = $_.Name; $Settings.hnsNetworks | Where-Object { $name -like $_ } } | ForEach-Object {
        Write-Step "removing the network $($_.Name)"
        $null = $_ | Remove-HnsNetwork
    }
}

# A reset can drop its own connection. dormer then runs it again, and it finds nothing to do, so the last message must fit both runs.
function Reset-Host($Facts) {
    if (Test-Path $ClusterMark) {
        Invoke-Alone { Assert-Machine; Remove-Node $Facts }
        # The folder contains the lock, for which a later run may be waiting.
        if (Test-Latest) { Remove-Folder $StateFolder }
    }
    Write-Step "none of dormer's services or programs are left on this host"
}
