# The kubelet replaces a sandbox that has stopped, and the new one gets an endpoint.
# A failure here must not keep the caller from starting.
try {
    # Get-HnsEndpoint leaves out an endpoint that it fails to read, so one look is not enough.
    $suspects = @(Find-DisconnectedPod | ForEach-Object { $_.sandbox })
    if (-not $suspects) { return }
    Start-Sleep -Seconds 5
    foreach ($pod in @(Find-DisconnectedPod | Where-Object { $suspects -contains $_.sandbox })) {
        Write-Host "Restarting the pod $($pod.namespace)/$($pod.name), which has lost its network"
        try { $null = Invoke-Containerd 'tasks', 'kill', '--signal', 'SIGKILL', $pod.sandbox } catch { Write-Host "$_" }
    }
} catch {
    Write-Host "Pods that have lost their network could not be listed: $_"
}
