# Starts the image's cloud-node-manager, which gives this node its providerID and lifts the cloud provider's taint.
& "$env:CONTAINER_SANDBOX_MOUNT_POINT/cloud-node-manager.exe" "--node-name=$env:NODE_NAME" --use-instance-metadata=true "--kubeconfig=$PSScriptRoot\kubeconfig"
if (-not $?) { exit 1 }
