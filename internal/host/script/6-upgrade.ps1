# In these folders, each file has the same relative path as on drive C:.
$NextFolder = "$StateFolder\next"
$PreviousFolder = "$StateFolder\previous"
$RetiredFolder = "$StateFolder\retired"
# While this marker file exists, the installed files may be of mixed versions, and $PreviousFolder is a complete backup.
$SwapMark = "$StateFolder\swapping"
# The marker file contains this text while only settings change.
$SettingsSwap = 'settings'
$PreviousServices = "$PreviousFolder\services.json"

function Get-PathUnder([string]$Folder, [string]$Path) { $Folder + $Path.Substring('C:'.Length) }

function Test-Installed($Download) { (Read-Text "$StateFolder\$($Download.name).receipt") -eq (Get-Receipt $Download) }

function Get-ProgramVersion([string]$Path) {
    $output = "$(Invoke-Program $Path '--version')"
    if ($output -notmatch 'v(\d+\.\d+\.\d+)') { throw "$Path does not print its version: $output" }
    [version]$Matches[1]
}

# Guards against two mistakes: a fixed URL that still serves the old release, and an old script that would downgrade the node.
function Assert-Release($Download, [string]$Folder) {
    $file = $Download.files[0]
    $fetched = Get-ProgramVersion "$Folder\$file"
    if ("v$fetched" -ne $Download.version) {
        Remove-File "$Folder\$file"
        throw "$($Download.url) is $($Download.name) v$fetched, and $($Download.version) is needed. Correct downloads.$($Download.name)."
    }
    if ($Download.name -ne 'kubelet' -or (Test-Path $SwapMark)) { return }
    $installed = Get-ProgramVersion "$BinFolder\$file"
    if ($fetched -lt $installed) { throw "The host has the kubelet v$installed, and this script is for the older v$fetched. Export it again." }
}

# Fetches and verifies what differs from the installed files, and returns those downloads. The node keeps running.
function Save-Next {
    foreach ($download in $Settings.downloads) {
        if (Test-Installed $download) { continue }
        # A receipt does not include the folder, so it matches the installed files once the staged files replace them.
        $aside = $download | Select-Object *
        $aside.folder = Get-PathUnder $NextFolder $download.folder
        $null = Install-Download $aside
        if ('kubelet', 'kube-proxy' -contains $download.name) { Assert-Release $download $aside.folder }
        if ((Get-Receipt $aside) -ne (Get-Receipt $download)) { $download }
    }
}

function Initialize-Upgrade($Facts) {
    if (-not $Facts.joined) { throw 'The host has not joined, so there is nothing to upgrade. -Action Join installs the current programs.' }
    if (-not $SettingsOnly) { $Facts.outdated = @(Save-Next | ForEach-Object { $_.name }) }
    $Facts.pending = @(Get-Pending)
    # From here on, a rollback must not go back further than this upgrade.
    if (($Facts.outdated -or $Facts.pending) -and -not (Test-Path $SwapMark)) { Remove-Folder $PreviousFolder }
}

function Get-ProgramFile($Downloads) {
    foreach ($download in $Downloads) { $download.files | ForEach-Object { "$($download.folder)\$_" } }
}

# The programs, and the settings that an upgrade rewrites.
function Get-NodeFile {
    @(Get-ProgramFile $Settings.downloads) + $ContainerdConfig +
    @('config.yaml', 'instance-config.yaml', 'kubeadm-flags.env' | ForEach-Object { "C:\var\lib\kubelet\$_" })
}

function Copy-File([string]$From, [string]$To) {
    New-Folder (Split-Path -Parent $To)
    Copy-Item -LiteralPath $From -Destination $To -Force
}

# Windows lets a running program be moved, but not overwritten, and DaemonSets' pods keep containerd's shim running.
function Install-From([string]$Folder, [string[]]$Paths) {
    New-Folder $RetiredFolder
    foreach ($path in $Paths) {
        $source = Get-PathUnder $Folder $path
        if (-not (Test-Path -LiteralPath $source) -or (Get-Sha256 $source) -eq (Get-Sha256 $path)) { continue }
        if (Test-Path -LiteralPath $path) { Move-Item -LiteralPath $path -Destination "$RetiredFolder\$([guid]::NewGuid())" }
        Copy-File $source $path
    }
    Get-ChildItem -LiteralPath $RetiredFolder | Remove-Item -Force -ErrorAction SilentlyContinue
}

# The pods of kube-proxy and the network outlive both services. The kubelet starts them again, from the newly installed files.
function Stop-Node {
    'kubelet', 'containerd' | ForEach-Object { Stop-NodeService $_ }
    Stop-Daemons
}

function Stop-Daemons { Get-Process | Where-Object { $_.Path -like "$BinFolder\*" } | Stop-Process -Force -ErrorAction SilentlyContinue }

function Test-KubeProxy { [bool](Get-Process | Where-Object { $_.Path -eq "$BinFolder\kube-proxy.exe" }) }

# A running kube-proxy shows that the API server, the kubelet, containerd and the pod network all work.
function Wait-Node([int]$Seconds) {
    $deadline = (Get-Date).AddSeconds($Seconds)
    while ($true) {
        if ((Find-Service kubelet).State -ne 'Running') {
            $missing = 'The kubelet does not stay up'
        } elseif (-not $NodeIsDown -and -not (Test-KubeProxy)) {
            $missing = 'The kubelet has not started kube-proxy'
        } else {
            return
        }
        if ((Get-Date) -gt $deadline) { throw "$missing after $Seconds seconds. Its log is C:\var\log\kubelet\kubelet.log." }
        Start-Sleep -Milliseconds 500
    }
}

# Saves what a rollback needs, stops the node, runs $Change, and starts the node again. $Mark says what changes.
function Restart-Node([string]$Mark, [scriptblock]$Change) {
    if (-not (Test-Path $SwapMark)) {
        Remove-Folder $PreviousFolder
        Get-NodeFile | Where-Object { Test-Path -LiteralPath $_ } | ForEach-Object { Copy-File $_ (Get-PathUnder $PreviousFolder $_) }
    }
    # A rollback reads this file to learn whether programs or only settings changed.
    Write-Text "$PreviousFolder\whole" $Mark
    if (-not (Test-Path -LiteralPath $PreviousServices)) {
        Save-Services "$PreviousServices.new"
        Move-Item -LiteralPath "$PreviousServices.new" -Destination $PreviousServices
    }
    Write-Text $SwapMark $Mark
    try {
        Write-Step "stopping the node and changing its $(if ($Mark) { $Mark } else { 'programs' })"
        Stop-Node
        & $Change
        Start-Service -Name kubelet
        Wait-Node $WaitSeconds
    } catch {
        # dormer asks for the rollback itself, and reports how it went.
        if ($Report) { throw }
        Write-Step $_.Exception.Message
        Restore-Previous
        throw "$Action failed, and the previous programs and settings were restored."
    }
    Remove-File $SwapMark
}

function Install-Next($Facts) {
    Initialize-Upgrade $Facts
    Sync-State
    if (-not $Facts.outdated -and -not $Facts.pending -and -not (Test-Path $SwapMark)) { return Write-Step 'the programs are current' }
    Restart-Node '' {
        Install-From $NextFolder @(Get-ProgramFile ($Settings.downloads | Where-Object { $Facts.outdated -contains $_.name }))
        Sync-Services
        if ((Get-Sha256 "$BinFolder\kubelet.exe") -ne (Get-Sha256 (Get-PathUnder $PreviousFolder "$BinFolder\kubelet.exe"))) { Invoke-Kubeadm 'upgrade', 'node' }
    }
    Remove-Folder $NextFolder
    if (Test-NewRoute $Facts) { Save-Images }
}

function Test-NewRoute($Facts) { $Facts.pending -contains 'proxy' -or $Facts.pending -contains 'mirror' }

# Applies this script's settings to a joined host, and does not change its programs.
function Update-Node($Facts) {
    if (-not $Facts.joined) { throw 'The host has not joined. Run -Action Join, which also applies these settings.' }
    Sync-State
    $Facts.pending = @(Get-Pending)
    if ($NoRestart) {
        if ($Facts.pending) { Write-Step "waiting for a restart of the services: $($Facts.pending -join ', ')" }
        # The images may be reachable only through the new proxy.
        if (Test-NewRoute $Facts) { return }
    } elseif ((Test-Path $SwapMark) -and (Read-Text $SwapMark) -ne $SettingsSwap) {
        throw 'An upgrade or a rollback of this host did not finish. Run -Action Upgrade or -Action Rollback.'
    } elseif ($Facts.pending -or (Test-Path $SwapMark)) {
        Restart-Node $SettingsSwap { Sync-Services }
    }
    Save-Images
}

function Restore-Previous {
    if (-not (Test-Path "$PreviousFolder\whole")) { return Write-Step 'no upgrade has changed the programs' }
    $mark = Read-Text "$PreviousFolder\whole"
    Write-Step "restoring the previous $(if ($mark) { $mark } else { 'programs' })"
    Write-Text $SwapMark $mark
    # Windows may restart a kubelet that crashed at any moment, so the node is stopped once more when the files are back.
    try { Stop-Node } catch { Write-Verbose "The node is starting: $_" }
    Install-From $PreviousFolder (Get-NodeFile)
    Restore-Services $PreviousServices
    try { Stop-Node } catch { Start-Sleep -Seconds 10; Stop-Node }
    'containerd', 'kubelet' | ForEach-Object { Start-Service -Name $_ }
    Remove-File $SwapMark
    # For a while the Node still shows its status from before the upgrade, so the script checks the services itself.
    Wait-Node ([Math]::Max($WaitSeconds, 120))
}
