# A script whose connection has dropped may still be running when dormer starts it again.
# A lock lets one run work at a time. A run that is still waiting for the lock stops when a later run starts.
$LatestFolder = "$StateFolder\latest"
$OwnMark = "$LatestFolder\$([guid]::NewGuid())"

function Test-Latest { Test-Path $OwnMark }

function Assert-Latest {
    if (-not (Test-Latest)) { throw 'The script was started again on this host, so this earlier run stops.' }
}

function Wait-Lock {
    Remove-Item -Path "$LatestFolder\*" -ErrorAction SilentlyContinue
    New-Folder $OwnMark
    $path, $deadline = (Join-Path (Convert-Path $StateFolder) 'lock'), $null
    while ($true) {
        Assert-Latest
        try {
            return [IO.File]::Open($path, 'OpenOrCreate', 'ReadWrite', 'None')
        } catch {
            if (-not $deadline) {
                Write-Step 'waiting for an earlier run of the script to end'
                $deadline = (Get-Date).AddMinutes(30)
            }
            if ((Get-Date) -gt $deadline) { throw "An earlier run of the script still holds $path. End its powershell.exe, or restart Windows." }
            Start-Sleep -Milliseconds 500
        }
    }
}

# A host without the marker file has none of dormer's files, so it needs no lock.
function Invoke-Alone([scriptblock]$Work) {
    $lock = if (Test-Path $ClusterMark) { Wait-Lock }
    try { & $Work } finally { if ($lock) { $lock.Dispose() } }
}
