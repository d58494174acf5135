# Returns the flags that are specific to this host. They are set at the join, and every later command line keeps them.
function Get-JoinFlags($Facts) {
    "--hostname-override=$($Facts.nodeName)"
    "--node-ip=$($Facts.nodeIP)"
    Get-CloudFlags
}

# The kubelet acts on these only when it creates its Node.
function Get-CloudFlags {
    if ($ProviderID) { "--provider-id=$ProviderID" }
    if ($Settings.externalCloud) { '--cloud-provider=external' }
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
        Write-Step 'cleaning up a join that did not finish'
        Reset-Kubeadm
        Sync-Folders
    }
    Invoke-PreJoinCommands $Settings.preJoinCommands
    Register-Kubelet (Get-KubeletCommand @(Get-JoinFlags $Facts) $HostID)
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
        throw "The join token has expired or was deleted; ""dormer export join-script"" creates a new one. $_"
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

# A kubelet creates its Node only when it starts. That Node gets a new pod CIDR,
# but the pod network and kube-proxy would keep using the old one.
function Suspend-Node {
    Write-Step 'recreating the pod network, because the Node was deleted'
    Stop-NodeService kubelet
    Stop-Daemons
    # With this file the new Node would be Ready, and get pods, before it has a network. Flannel's pod writes
    # it again. Calico's file stays, since only a new Calico pod would bring it back.
    Remove-File 'C:\etc\cni\net.d\10-flannel.conflist'
    # A cloud controller may have deleted the Node because these flags were missing.
    $cloud = @(Get-CloudFlags)
    if ($cloud) {
        $names = @($cloud | ForEach-Object { Get-FlagName $_ })
        $kept = @(Get-KeptFlags | Where-Object { $names -notcontains (Get-FlagName $_) })
        Set-KubeletCommand (Get-KubeletCommand ($kept + $cloud) (Get-Identity).hostID)
    }
    # The new Node's labels will say that the host has this script's settings.
    Sync-State
    Sync-Services
    Remove-Networks
}
