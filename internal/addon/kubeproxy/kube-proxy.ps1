# Starts the kube-proxy of the kubelet's version once the pod network is there.
Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'

$settings = Get-Content -Raw "$PSScriptRoot\settings.json" | ConvertFrom-Json
$program = 'C:\k\kube-proxy.exe'

function Get-Version([string]$Path) {
    if ((Test-Path $Path) -and "$(& $Path --version)" -match 'v\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?') { $Matches[0] }
}

function Save-Url([string]$Url, [string]$Path) {
    & "$env:SystemRoot\System32\curl.exe" --fail --location --silent --show-error --retry 3 --connect-timeout 20 --speed-time 60 --output $Path $Url
    if ($LASTEXITCODE -ne 0) { throw "Downloading $Url failed. downloads.kube-proxy in dormer.yaml names another place." }
}

# Machine images come without kube-proxy, and a kubelet can be upgraded by itself.
$version = Get-Version 'C:\k\kubelet.exe'
if ($version -and $version -ne (Get-Version $program)) {
    $url, $expected, $draft = $settings.url.Replace('{version}', $version), $settings.sha256, 'C:\k\kube-proxy.download'
    Write-Host "Downloading $url for the kubelet $version"
    try {
        if (-not $expected) {
            Save-Url "$url.sha256" $draft
            $expected = ((Get-Content -Raw $draft).Trim() -split '\s')[0]
        }
        Save-Url $url $draft
        $actual = (Get-FileHash -LiteralPath $draft -Algorithm SHA256).Hash.ToLowerInvariant()
        if ($actual -ne $expected) { throw "$url has the checksum $actual, and $expected was expected. It was not installed." }
        Move-Item -LiteralPath $draft -Destination $program -Force
    } catch {
        # One of another version serves better than none.
        if (-not (Test-Path $program)) { throw }
        Write-Host "Going on with the kube-proxy that is there: $_"
    } finally {
        if (Test-Path $draft) { Remove-Item -LiteralPath $draft }
    }
}

# After a restart of Windows, the pod network's agent makes the network anew.
Write-Host "Waiting for the network $($settings.network)"
do {
    $network = Get-HnsNetwork | Where-Object { $_.Name -eq $settings.network -and $_.PSObject.Properties['ManagementIP'] -and $_.ManagementIP }
    if (-not $network) { Start-Sleep -Milliseconds 500 }
} until ($network)
$sourceVip = & "$PSScriptRoot\source-vip.ps1" -Network $network
# Pods may have started on the network of before the restart.
& "$PSScriptRoot\reconnect.ps1"

$arguments = @(
    '--proxy-mode=kernelspace', '--enable-dsr=true'
    "--kubeconfig=$PSScriptRoot\kubeconfig"
    "--hostname-override=$env:NODE_NAME", "--bind-address=$env:NODE_IP"
    "--network-name=$($settings.network)", "--source-vip=$sourceVip"
)
# Direct server return needs its gate up to 1.32, and a later release will reject it.
if ((Get-Version $program) -match 'v1\.(\d+)\.' -and [int]$Matches[1] -le 32) { $arguments += '--feature-gates=WinDSR=true' }

$ErrorActionPreference = 'Continue'
& $program @arguments
exit $LASTEXITCODE
