# The Containers feature stays, since removing it takes a restart. So do the
# images in C:\ProgramData\containerd, which only containerd can delete safely.
function Remove-Node($Facts) {
    if (Find-Service kubelet) {
        Write-Step "resetting the node $($Facts.identity.nodeName)"
        Start-Service -Name containerd
        Reset-Kubeadm
        Stop-NodeService kubelet
        $null = Invoke-System sc.exe 'delete', 'kubelet'
    }
    if (Find-Service containerd) {
        Stop-NodeService containerd
        $null = Invoke-Program $Containerd '--unregister-service'
    }
    Write-Step 'removing programs and firewall rules'
    # HostProcess containers outlive containerd, and would hold their files open.
    Get-Process | Where-Object { $_.Path -like "$BinFolder\*" -or $_.Path -like "$ContainerdFolder\*" -or $_.Path -like "$RetiredFolder\*" } | Stop-Process -Force
    Get-NetFirewallRule -Name 'dormer-*' | Remove-NetFirewallRule
    $NodeFolders | ForEach-Object { Remove-Folder $_ }
    Set-Authorities @()
    Remove-Networks
}

# This restarts the adapter and may end the session, so it comes last.
function Remove-Networks {
    if (-not (Get-Command Get-HnsNetwork -ErrorAction SilentlyContinue)) { return }
    Get-HnsNetwork | Where-Object { $name = $_.Name; $Settings.hnsNetworks | Where-Object { $name -like $_ } } | ForEach-Object {
        Write-Step "removing the network $($_.Name)"
        $null = $_ | Remove-HnsNetwork
    }
}

# A reset that cuts its own connection is run again, and then finds nothing to do. So both runs end with the same words.
function Reset-Host($Facts) {
    if (Test-Path $ClusterMark) {
        Invoke-Alone { Assert-Machine; Remove-Node $Facts }
        # The folder holds the lock, for which a later run may be waiting.
        if (Test-Latest) { Remove-Folder $StateFolder }
    }
    Write-Step "none of dormer's services or programs are left on this host"
}
