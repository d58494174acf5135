# A web server that needs no pull on an EKS Windows Server 2022 pool, whose AMI has Server Core cached:
#   kubectl apply -f examples/servercore.yaml
# It answers one request at a time, so use it only to test a pool.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: servercore
spec:
  replicas: 2
  # Where the image is not cached, a first pull takes longer than the default of ten minutes.
  progressDeadlineSeconds: 2400
  selector:
    matchLabels:
      app.kubernetes.io/name: servercore
  template:
    metadata:
      labels:
        app.kubernetes.io/name: servercore
    spec:
      # This adds the node selector for this Windows build, and a toleration for the pool's taint.
      runtimeClassName: windows-2022
      # EKS gives a pod an address only if it has this selector.
      nodeSelector:
        kubernetes.io/os: windows
      os:
        name: windows
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        windowsOptions:
          runAsUserName: ContainerUser
      containers:
        - name: web
          # The tag must match the pool's release. A node lists its images under status.images.
          image: mcr.microsoft.com/windows/servercore:ltsc2022
          imagePullPolicy: IfNotPresent
          env:
            - name: ADDRESS
              value: 0.0.0.0
            # Except for DNS, the security group of terraform-aws-modules/eks allows only ports above 1024 between nodes.
            - name: PORT
              value: "8080"
          command:
            - powershell.exe
            - -NoLogo
            - -NoProfile
            - -NonInteractive
            - -Command
            - |
              $ErrorActionPreference = 'Stop'
              $ascii = [Text.Encoding]::ASCII
              $crlf = $ascii.GetString([byte[]](13, 10))
              $page = 'Hello from the Windows pod ' + $env:COMPUTERNAME + $crlf
              $lines = 'HTTP/1.0 200 OK', 'Content-Type: text/plain', ('Content-Length: ' + $page.Length), '', $page
              $reply = $ascii.GetBytes($lines -join $crlf)
              $buffer = New-Object byte[] 4096
              # A plain socket, since http.sys wants a URL reservation from ContainerUser.
              $listener = New-Object Net.Sockets.TcpListener ([Net.IPAddress]$env:ADDRESS), ([int]$env:PORT)
              $listener.Start()
              [Console]::WriteLine('listening on port ' + $env:PORT)
              while ($true) {
                  $client = $listener.AcceptTcpClient()
                  try {
                      $client.ReceiveTimeout = $client.SendTimeout = 2000
                      $stream = $client.GetStream()
                      $request = ''
                      do {
                          $count = $stream.Read($buffer, 0, $buffer.Length)
                          $request += $ascii.GetString($buffer, 0, $count)
                      } while ($count -gt 0 -and $request.Length -lt 64KB -and -not $request.Contains($crlf + $crlf))
                      if ($request) { $stream.Write($reply, 0, $reply.Length) }
                  } catch {
                      [Console]::WriteLine($_.Exception.GetBaseException().Message)
                  } finally {
                      $client.Close()
                  }
              }
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: 100m
              memory: 512Mi
            # Windows has no out-of-memory killer. Without a limit, one pod can slow down the whole node.
            limits:
              memory: 512Mi
          readinessProbe:
            httpGet:
              path: /
              port: http
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: servercore
spec:
  selector:
    app.kubernetes.io/name: servercore
  ports:
    - name: http
      port: 80
      targetPort: http
