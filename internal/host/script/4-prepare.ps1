function Get-Sha256([string]$Path) {
    if (Test-Path -LiteralPath $Path) { (Get-FileHash -LiteralPath $Path -Algorithm SHA256).Hash.ToLowerInvariant() } else { 'missing' }
}

function Save-Url([string]$Url, [string]$Path) {
    $arguments = '--fail', '--location', '--silent', '--show-error', '--retry', '3', '--connect-timeout', '20', '--speed-time', '60', '--output', $Path
    if ($Settings.egress.proxy) { $arguments += '--proxy', $Settings.egress.proxy, '--noproxy', $Settings.egress.noProxy }
    # Windows' curl refuses a certificate whose revocation list it cannot fetch, as with most private CAs.
    if ($Settings.egress.authorities) { $arguments += '--ssl-revoke-best-effort' }
    try {
        try {
            $null = Invoke-System curl.exe ($arguments + $Url)
        } catch {
            # The curl of a Windows from before 2022 lacks that option.
            if ($_.Exception.Message -notmatch 'ssl-revoke-best-effort') { throw }
            $null = Invoke-System curl.exe (@($arguments -replace '^--ssl-revoke-best-effort$', '--ssl-no-revoke') + $Url)
        }
    } catch {
        throw "Downloading $Url failed: $($_.Exception.Message)"
    }
}

# Returns the path of a mirrored file. Over SSH, dormer sends each file on request. In a manual run, all files are already there.
function Request-File($Download) {
    $file = "$PSScriptRoot\files\$($Download.path.Replace('/', '\'))"
    if ($Report -and -not (Test-Path -LiteralPath "$file.sha256")) {
        Write-Host "dormer-send: $($Download.path)"
        $deadline = (Get-Date).AddHours(2)
        while (-not (Test-Path -LiteralPath "$file.sha256") -and (Get-Date) -lt $deadline) {
            Assert-Latest
            Start-Sleep -Milliseconds 50
        }
    }
    foreach ($path in $file, "$file.sha256") {
        if (-not (Test-Path -LiteralPath $path)) { throw "$path is missing. Copy the folder 'files' of the mirror next to this script." }
    }
    $file
}

# dormer checks the files before it sends them. Files that were copied manually are checked here, before the host is changed.
function Find-FileProblem {
    if (-not $Settings.fromFolder -or $Report) { return }
    foreach ($download in $Settings.downloads | Where-Object { -not (Test-Installed $_) }) {
        try { $file = Request-File $download } catch { New-Problem $_.Exception.Message ''; continue }
        $expected = if ($download.sha256) { $download.sha256 } else { ((Read-Text "$file.sha256").Trim() -split '\s')[0] }
        if ((Get-Sha256 $file) -ne $expected) { New-Problem "$file does not have the checksum $expected." 'Copy it from the mirror again.' }
    }
}

function Save-Source([string]$Source, [string]$Path) {
    if ($Settings.fromFolder) { Copy-Item -LiteralPath $Source -Destination $Path -Force } else { Save-Url $Source $Path }
}

# A receipt is one line with the requested version and checksum, and the hashes of the installed files.
function Get-Receipt($Download) {
    $hashes = $Download.files | ForEach-Object { Get-Sha256 "$($Download.folder)\$_" }
    "$($Download.version) $($Download.sha256) $hashes"
}

function Get-VerifiedFile($Download, [string]$Folder) {
    $file = "$Folder\download"
    $source = if ($Settings.fromFolder) { Request-File $Download } else { $Download.url }
    $expected = $Download.sha256
    if (-not $expected) {
        Save-Source "$source.sha256" $file
        $expected = ((Read-Text $file).Trim() -split '\s')[0]
        if ($expected -notmatch '^[0-9a-f]{64}\z') {
            throw "$source.sha256 contains no checksum. Set downloads.$($Download.name).sha256."
        }
    }
    Save-Source $source $file
    $actual = Get-Sha256 $file
    if ($actual -ne $expected) {
        throw "$source has the checksum $actual, and $expected was expected. It was not installed. Check downloads.$($Download.name) and any proxy on the way."
    }
    $file
}

function Install-Download($Download) {
    $receipt = "$StateFolder\$($Download.name).receipt"
    if ((Read-Text $receipt) -eq (Get-Receipt $Download)) { return }
    Write-Step "$(if ($Settings.fromFolder) { 'copying' } else { 'downloading' }) $($Download.name) $($Download.version)"
    $work = "$StateFolder\work"
    Remove-Folder $work
    New-Folder $work
    try {
        $file = Get-VerifiedFile $Download $work
        if ($Download.archive) { $null = Invoke-System tar.exe '-xf', $file, '-C', $work }
        if ($Download.folder -eq $ContainerdFolder) { Stop-NodeService containerd }
        New-Folder $Download.folder
        foreach ($name in $Download.files) {
            if ($Download.archive) {
                $file = Get-ChildItem -LiteralPath $work -Recurse -File -Filter $name | Select-Object -First 1 -ExpandProperty FullName
                if (-not $file) { throw "$($Download.url) does not contain $name." }
            }
            Copy-Item -LiteralPath $file -Destination "$($Download.folder)\$name" -Force
        }
        Write-Text $receipt (Get-Receipt $Download)
    } finally {
        Remove-Folder $work
    }
}

function Save-Images { $Settings.egress.pulls | ForEach-Object { Save-Image $_ $Settings.egress } }

function Set-ClusterMark { if (-not (Read-Text $ClusterMark)) { Write-Text $ClusterMark $Settings.caCertHash } }

function Sync-State {
    Sync-Folders
    Set-Authorities $Settings.egress.authorities
    Sync-Firewall $Settings.state.firewall
    Sync-Recovery
    Sync-Exclusions $Settings.state.exclusions
    Sync-Tasks
}

# Downloads come first, so that a bad download fails before Windows is restarted.
function Initialize-Host($Facts) {
    Sync-Folders
    Set-Authorities $Settings.egress.authorities
    $Settings.downloads | ForEach-Object { Install-Download $_ }
    Sync-State
    if ($Facts.needsReboot) {
        Write-Step 'installing the Containers feature'
        $feature = Install-WindowsFeature -Name Containers -WarningAction SilentlyContinue
        if (-not $feature.Success) { throw "The Containers feature could not be installed: $($feature.ExitCode)" }
        $Facts.needsReboot = "$($feature.RestartNeeded)" -ne 'No' -or -not (Test-ContainersFeature)
    }
    if (-not $Facts.needsReboot) {
        Start-Containerd
        Save-Images
    } elseif ($AllowReboot) {
        Write-Step 'restarting Windows'
        $null = Invoke-System shutdown.exe '/r', '/t', '5', '/d', 'p:2:4'
    }
}
