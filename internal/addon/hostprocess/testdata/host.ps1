# Runs reconnect.ps1 on a host whose HNS gives the named answers in turn, and prints the sandboxes that it stops.
param($Script)
Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'

$connected, $lost, $hostProcess, $starting = 'a', 'b', 'c', 'd' | ForEach-Object { $_ * 64 }

function Invoke-Ctr {
    $global:LASTEXITCODE, $id = 0, $args[-1]
    switch ($args[3]) {
        'list' { $Lab.tasks | ForEach-Object { "$_ 4000 RUNNING" } }
        'kill' { $Lab.stopped += $id[0] }
        'info' {
            '"io.cri-containerd.kind": "sandbox", "io.kubernetes.pod.name": "web", "io.kubernetes.pod.namespace": "shop"'
            if ($id -ne $hostProcess) { "`"networkNamespace`": `"$($id.Substring(0, 8))-0000-0000-0000-000000000000`"" }
        }
    }
}
function Start-Sleep { $Lab.look++ }
function Get-HnsNetwork { if ($Lab.answers[$Lab.look] -ne 'down') { @{ Name = 'pods' } } }
function Get-HnsEndpoint {
    $answer = $Lab.answers[$Lab.look]
    if ($answer -eq 'error') { throw 'HNS does not answer.' }
    if ($answer -eq 'whole') { @{ Name = "${connected}_pods" } }
    # This pod starts just after the last answer was put together.
    if ($Lab.look -eq 1) { $Lab.tasks += $starting }
}

$text = (Get-Content -Raw $Script).Replace("'C:\Program Files\containerd\ctr.exe'", 'Invoke-Ctr')
foreach ($case in 'whole whole', 'short whole', 'whole short', 'down whole', 'short down', 'short error', 'short short') {
    $Lab = @{ answers = -split $case; look = 0; tasks = $connected, $lost, $hostProcess; stopped = '' }
    & ([scriptblock]::Create($text))
    Write-Host "> ${case}: [$($Lab.stopped)]"
}
