# with: mixed

# fires: info Node win-1
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  defender: {scans: true}

# quiet: containerd is exempt
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  defender: {scans: true, sparesContainerd: true}

# quiet: real-time scanning is off
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  defender: {scans: false}
