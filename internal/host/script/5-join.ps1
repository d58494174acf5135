# A native service never reads kubeadm's flag file, so the name, the labels and
# the taints must stand on its own command line.
function Get-KubeletCommand($Facts) {
    $labels = @($Settings.labels)
    if ($HostID) { $labels += "$($Settings.hostLabel)=$HostID" }
    $words = @(
        "$BinFolder\kube-log-runner.exe", '--log-file=C:\var\log\kubelet\kubelet.log'
        "$BinFolder\kubelet.exe", '--windows-service', '--windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS'
        '--config=C:\var\lib\kubelet\config.yaml'
        '--bootstrap-kubeconfig=C:\etc\kubernetes\bootstrap-kubelet.conf'
        '--kubeconfig=C:\etc\kubernetes\kubelet.conf'
        '--cert-dir=C:\var\lib\kubelet\pki'
        "--container-runtime-endpoint=$CriSocket"
        '--cgroups-per-qos=false', '--enforce-node-allocatable=', '--resolv-conf='
        # Windows has no out-of-memory killer, so pods must leave it room.
        '--system-reserved=memory=1536Mi'
        "--hostname-override=$($Facts.nodeName)", "--node-ip=$($Facts.nodeIP)", "--node-labels=$($labels -join ',')"
    )
    if ($Settings.taints) { $words += "--register-with-taints=$($Settings.taints -join ',')" }
    $words -join ' '
}

function Register-Kubelet([string]$Command) {
    $service = Find-Service kubelet
    if (-not $service) {
        $null = New-Service -Name kubelet -BinaryPathName $Command -StartupType Automatic -DependsOn containerd
    } elseif ($service.PathName -cne $Command) {
        $changed = Invoke-CimMethod -InputObject $service -MethodName Change -Arguments @{ PathName = $Command }
        if ($changed.ReturnValue -ne 0) { throw "The kubelet service could not be changed: status $($changed.ReturnValue)." }
    }
    $null = Invoke-System sc.exe 'failure', 'kubelet', 'reset=', '0', 'actions=', 'restart/10000'
    Set-ServiceProxy kubelet $Settings.egress
}

# Either way the cluster's certificate authority is pinned.
function Get-Discovery([string]$Kubeconfig) {
    if ($Settings.publicClusterInfo) {
        return @{ bootstrapToken = @{ apiServerEndpoint = $Settings.apiEndpoint; token = $Token; caCertHashes = @($Settings.caCertHash) } }
    }
    $cluster = @{ server = "https://$($Settings.apiEndpoint)"; 'certificate-authority-data' = $Settings.caCert }
    # With the token, because kubeadm gives up where anonymous requests are turned off.
    Write-Text $Kubeconfig (ConvertTo-Json -Depth 8 @{
            apiVersion        = 'v1'
            kind              = 'Config'
            clusters          = @(@{ name = 'join'; cluster = $cluster })
            users             = @(@{ name = 'join'; user = @{ token = $Token } })
            contexts          = @(@{ name = 'join'; context = @{ cluster = 'join'; user = 'join' } })
            'current-context' = 'join'
        })
    @{ file = @{ kubeConfigPath = $Kubeconfig }; tlsBootstrapToken = $Token }
}

$JoinFile = "$StateFolder\join.json"
$DiscoveryFile = "$StateFolder\discovery.json"

function Remove-JoinFiles { $JoinFile, $DiscoveryFile, 'C:\etc\kubernetes\bootstrap-kubelet.conf' | ForEach-Object { Remove-File $_ } }

function Join-Cluster($Facts) {
    Stop-NodeService kubelet
    # A kubelet that was cut off from kubeadm may have finished by itself.
    if (Test-Joined) { return Resume-Node }
    if ((Test-Path 'C:\etc\kubernetes\pki\ca.crt') -or (Test-Path 'C:\etc\kubernetes\*.conf')) {
        Write-Step 'clearing a join that did not finish'
        Reset-Kubeadm
        Initialize-Folders
    }
    Register-Kubelet (Get-KubeletCommand $Facts)
    Write-Step "joining as $($Facts.nodeName) ($($Facts.nodeIP))"
    try {
        $join = @{
            apiVersion       = $Settings.kubeadmAPI
            kind             = 'JoinConfiguration'
            nodeRegistration = @{ name = $Facts.nodeName; criSocket = $CriSocket }
            discovery        = Get-Discovery $DiscoveryFile
        }
        # By default kubeadm tries a dead token for five minutes.
        if ($Settings.kubeadmAPI -like '*/v1beta3') { $join.discovery.timeout = '1m' } else { $join.timeouts = @{ discovery = '1m' } }
        Write-Text $JoinFile (ConvertTo-Json -Depth 8 $join)
        Invoke-Kubeadm 'join', "--config=$JoinFile"
    } catch {
        if ("$_" -notmatch 'JWS signature|Unauthorized') { throw }
        throw "The join token has expired or was deleted; ""dormer export join-script"" makes another. $_"
    } finally {
        Remove-JoinFiles
    }
    $Facts.joined = $true
}

function Resume-Node {
    Write-Step 'the host has joined already'
    Remove-JoinFiles
    Start-Service -Name kubelet
}

# A kubelet creates its Node only when it starts. That Node gets a new range of pod
# addresses, and the network and kube-proxy would go on with the old one.
function Suspend-Node {
    Write-Step 'its Node is gone, so its pod network is made anew'
    Stop-NodeService kubelet
    Stop-Daemons
    # With this file the new Node would be Ready, and get pods, before it has a network. Flannel's pod writes
    # it again. Calico's file stays, since only a new Calico pod would bring it back.
    Remove-File 'C:\etc\cni\net.d\10-flannel.conflist'
    Remove-Networks
}
