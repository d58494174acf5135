$BinFolder = 'C:\k'
$ContainerdFolder = 'C:\Program Files\containerd'
$Containerd = "$ContainerdFolder\containerd.exe"
$CriSocket = 'npipe:////./pipe/containerd-containerd'
$ClientCertificate = 'C:\var\lib\kubelet\pki\kubelet-client-current.pem'
# This marker file shows that dormer created the node's folders, and for which cluster.
$ClusterMark = "$StateFolder\cluster"

# The pod network's folders are excluded. They can remain from an earlier join, so they do not show that another tool set up the host.
$NodeFolders = @($Settings.state.folders | ForEach-Object { $_.path } | Where-Object { $Settings.leftovers.folders -notcontains $_ })

# Unlike Remove-Item, rmdir never follows a link into a mounted volume.
function Remove-Folder([string]$Path) {
    if (-not (Test-Path -LiteralPath $Path)) { return }
    $output = Invoke-System cmd.exe '/c', 'rmdir', '/s', '/q', $Path
    if (Test-Path -LiteralPath $Path) { throw "$Path could not be removed: $output" }
}

function Remove-File([string]$Path) {
    if (Test-Path -LiteralPath $Path) { Remove-Item -LiteralPath $Path -Force }
}

function Stop-NodeService([string]$Name) {
    if (Find-Service $Name) { Stop-Service -Name $Name -Force }
}

# The kubelet writes its kubeconfig before it has a certificate, so a joined host must have both.
function Test-Joined {
    (Test-Path 'C:\etc\kubernetes\kubelet.conf') -and (Test-Path $ClientCertificate)
}

function Invoke-Kubeadm([string[]]$Arguments) {
    # kubeadm looks for the kubelet on the path, and its own paths have no drive.
    $env:Path = "$BinFolder;$env:Path"
    Push-Location $BinFolder
    try { $null = Invoke-Program "$BinFolder\kubeadm.exe" $Arguments } finally { Pop-Location }
}

function Reset-Kubeadm { Invoke-Kubeadm 'reset', '--force', "--cri-socket=$CriSocket" }
