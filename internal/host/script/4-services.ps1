# This part manages what containerd and the kubelet read only at startup: configuration, environment and the kubelet's flags.
$ContainerdConfig = "$ContainerdFolder\config.toml"
$MirrorFolder = "$ContainerdFolder\certs.d"
$KubeletProgram = "$BinFolder\kube-log-runner.exe --log-file=C:\var\log\kubelet\kubelet.log $BinFolder\kubelet.exe"
# The kubelet reads these only when it creates its Node, so they are no reason to restart it.
$RegistrationFlags = '--node-labels', '--register-with-taints'

function Get-ContainerdConfig {
    $config = @"
version = 3

[plugins.'io.containerd.cri.v1.images'.pinned_images]
sandbox = '$($Settings.pauseImage)'

[plugins.'io.containerd.cri.v1.runtime'.cni]
bin_dirs = ['C:/opt/cni/bin']
conf_dir = 'C:/etc/cni/net.d'

"@
    if ($Settings.egress.registry) { $config += "`n[plugins.'io.containerd.cri.v1.images'.registry]`nconfig_path = '$($MirrorFolder.Replace('\', '/'))'`n" }
    $config
}

# Returns the registry that Set-Mirror was last called with.
function Get-Mirror {
    $text = Read-Text "$MirrorFolder\_default\hosts.toml"
    if ($text.StartsWith($MirrorMark) -and $text -match "https://([^/']+)/v2([^']*)'") { $Matches[1] + $Matches[2] } else { '' }
}

function Set-Mirror([string]$Registry) {
    if ($Registry -cne (Get-Mirror) -and (Test-Path -LiteralPath $MirrorFolder)) {
        $own = @(Get-ChildItem -LiteralPath $MirrorFolder -Name | Where-Object { (Read-Text "$MirrorFolder\$_\hosts.toml").StartsWith($MirrorMark) })
        $own | ForEach-Object { Remove-Folder "$MirrorFolder\$_" }
        if (-not (Get-ChildItem -LiteralPath $MirrorFolder -Force)) { Remove-Folder $MirrorFolder }
    }
    if ($Registry) { Set-RegistryMirror $Registry $MirrorFolder }
}

function Start-Containerd {
    Set-Mirror $Settings.egress.registry
    if ((Read-Text $ContainerdConfig) -cne (Get-ContainerdConfig)) {
        Stop-NodeService containerd
        Write-Text $ContainerdConfig (Get-ContainerdConfig)
    }
    if (-not (Find-Service containerd)) {
        Write-Step 'starting containerd'
        $null = Invoke-Program $Containerd '--register-service', '--log-file=C:\var\log\containerd\containerd.log'
        Sync-Recovery
    }
    Set-ServiceProxy containerd $Settings.egress
    Start-Service -Name containerd
}

function Get-FlagName([string]$Flag) { $Flag -replace '(?s)[=\s].*' }

# Returns each flag with its value, even if the value contains spaces or follows a space.
function Get-KubeletFlags { (Get-KubeletService) -replace '^.*?\\kubelet\.exe"?' -split '\s+(?=--)' | ForEach-Object { $_.Trim() } | Where-Object { $_ } }

# The flags that dormer does not manage: those of Get-JoinFlags, and any that an administrator has added.
function Get-KeptFlags {
    $managed = @($Settings.kubeletFlags | ForEach-Object { Get-FlagName $_ }) + $RegistrationFlags + '--max-pods'
    Get-KubeletFlags | Where-Object { $managed -notcontains (Get-FlagName $_) }
}

# A native service never reads kubeadm's flag file, so the name, the labels and
# the taints must be on its own command line.
function Get-KubeletCommand([string[]]$OwnFlags, [string]$JoinedAs) {
    $labels = @($Settings.labels)
    if ($JoinedAs) { $labels += "$($Settings.hostLabel)=$JoinedAs" }
    $words = @($KubeletProgram) + $Settings.kubeletFlags + $OwnFlags + "--node-labels=$($labels -join ',')"
    if ($Settings.taints) { $words += "--register-with-taints=$($Settings.taints -join ',')" }
    $words -join ' '
}

function Set-KubeletCommand([string]$Command) {
    $service = Find-Service kubelet
    if (-not $service) {
        $null = New-Service -Name kubelet -BinaryPathName $Command -StartupType Automatic -DependsOn containerd
    } elseif ($service.PathName -cne $Command) {
        $changed = Invoke-CimMethod -InputObject $service -MethodName Change -Arguments @{ PathName = $Command }
        if ($changed.ReturnValue -ne 0) { throw "The kubelet service could not be changed: status $($changed.ReturnValue)." }
    }
}

function Register-Kubelet([string]$Command) {
    Set-KubeletCommand $Command
    Sync-Recovery
    Set-ServiceProxy kubelet $Settings.egress
}

function Get-ServiceKey([string]$Name) { "HKLM:\SYSTEM\CurrentControlSet\Services\$Name" }

function Get-ServiceVariable([string]$Name) {
    try { Get-ItemPropertyValue -Path (Get-ServiceKey $Name) -Name Environment -ErrorAction Stop | ForEach-Object { [string[]]$_ } } catch { }
}

function Test-ServiceProxy([string]$Name) {
    $now = @(Get-ServiceVariable $Name)
    $own = if ($now -contains 'DORMER_PROXY=1') { $now -match '^(HTTPS?|NO|DORMER)_PROXY=' }
    "$own" -ceq "$(Get-ProxyVariables $Settings.egress)"
}

# Lists the settings that differ on a joined host, and that need a restart of its services.
function Get-Pending {
    $now = @(Get-KubeletFlags | Where-Object { $RegistrationFlags -notcontains (Get-FlagName $_) } | Sort-Object)
    if ("$now" -cne "$(@($Settings.kubeletFlags) + @(Get-KeptFlags) | Sort-Object)") { 'kubelet-flags' }
    if ((Read-Text $ContainerdConfig) -cne (Get-ContainerdConfig)) { 'containerd-config' }
    if ((Get-Mirror) -cne $Settings.egress.registry) { 'mirror' }
    if (-not (Test-ServiceProxy containerd) -or -not (Test-ServiceProxy kubelet)) { 'proxy' }
}

# Applies this script's settings to the services of a joined host. The kubelet must be stopped.
function Sync-Services {
    Start-Containerd
    $joinedAs = if ($HostID) { $HostID } else { (Get-Identity).hostID }
    Register-Kubelet (Get-KubeletCommand @(Get-KeptFlags) $joinedAs)
}

# Saves the services' settings for a rollback. containerd's config.toml is saved with the programs.
function Save-Services([string]$Path) {
    $saved = @{ command = Get-KubeletService; mirror = Get-Mirror; containerd = @(Get-ServiceVariable containerd); kubelet = @(Get-ServiceVariable kubelet) }
    # Variables that other tools have set may not be ASCII.
    Set-Content -LiteralPath $Path -Encoding Unicode -Value (ConvertTo-Json $saved)
}

function Restore-Services([string]$Path) {
    if (-not (Test-Path -LiteralPath $Path)) { return }
    $saved = ConvertFrom-Json (Read-Text $Path)
    Set-KubeletCommand $saved.command
    Set-Mirror $saved.mirror
    foreach ($name in 'containerd', 'kubelet') {
        if ($saved.$name) {
            $null = New-ItemProperty -Path (Get-ServiceKey $name) -Name Environment -PropertyType MultiString -Value ([string[]]$saved.$name) -Force
        } elseif (Get-ServiceVariable $name) {
            Remove-ItemProperty -Path (Get-ServiceKey $name) -Name Environment
        }
    }
}
