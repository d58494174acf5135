# Runs a container's PowerShell with simulated sockets and files.
# Each has only the members that the real type is known to have.
class LabNetwork {
    # The port of a listener that has started, and has accepted nothing.
    static [int]$Backlog

    static [string] Ask([string]$question) {
        [Console]::WriteLine("lab-asks $question")
        $word, $rest = [Console]::ReadLine() -split ' ', 2
        if ($word -ne 'ok') { throw [IO.IOException]::new($rest) }
        return $rest
    }
}

class LabStream {
    [scriptblock]$Source
    [IO.MemoryStream]$Incoming
    [string]$Written

    [void] Write([byte[]]$bytes, [int]$offset, [int]$count) { $this.Written += [Text.Encoding]::ASCII.GetString($bytes, $offset, $count) }

    # A read returns one packet, so a script that reads only once gets an incomplete reply.
    [int] Read([byte[]]$bytes, [int]$offset, [int]$count) {
        if (-not $this.Incoming) { $this.Incoming = [IO.MemoryStream]::new([Text.Encoding]::ASCII.GetBytes((& $this.Source $this.Written))) }
        return $this.Incoming.Read($bytes, $offset, [Math]::Min($count, 1400))
    }
}

class LabConnecting {
    [string]$Target
    [bool] Wait([int]$milliseconds) { return [LabNetwork]::Ask("connect $($this.Target)") -ne 'silence' }
}

class LabTcpClient {
    [int]$ReceiveTimeout
    [int]$SendTimeout
    hidden [LabStream]$Stream

    [LabConnecting] ConnectAsync([string]$address, [int]$port) {
        if ([LabNetwork]::Backlog) { $null = [LabNetwork]::Ask("listen $([LabNetwork]::Backlog) 0") }
        [LabNetwork]::Backlog = 0
        $target, $network = "$port $address", [LabNetwork]
        $this.Stream = [LabStream]@{ Source = {
                param($request)
                if ($request -notmatch '(?s)^GET / HTTP/1\.[01]\r\n(.*\r\n)?\r\n$') { return "HTTP/1.0 400 Bad Request`r`n`r`n" }
                "HTTP/1.0 200 OK`r`n`r`n" + 'x' * [int]$network::Ask("fetch $target")
            }.GetNewClosure() }
        return [LabConnecting]@{ Target = $target }
    }

    [LabStream] GetStream() { return $this.Stream }
    [void] Close() {}
}

class LabUdpClient {
    [void] Connect([string]$name, [int]$port) { $null = [LabNetwork]::Ask("resolve $port $name") }
    [void] Close() {}
}

# The script's server handles one request. The simulation then gives that reply to every caller of the port.
class LabTcpListener {
    hidden [Net.IPAddress]$Address
    hidden [int]$Port
    hidden [bool]$Started
    hidden [LabTcpClient]$Caller

    [void] Start() {
        $this.Started = $true
        if ("$($this.Address)" -eq '0.0.0.0') { [LabNetwork]::Backlog = $this.Port }
    }

    [void] Stop() { $null = [LabNetwork]::Ask('close') }

    [LabTcpClient] AcceptTcpClient() {
        if (-not $this.Started) { throw 'Not listening. You must call the Start() method before calling this method.' }
        if ($this.Caller) {
            $head, $body = $this.Caller.Stream.Written -split "`r`n`r`n", 2
            if ($head -match '^HTTP/1\.[01] 200 ' -and "$($this.Address)" -eq '0.0.0.0') { $null = [LabNetwork]::Ask("listen $($this.Port) $($body.Length)") }
            # This blocks until the container is stopped.
            $null = [Console]::ReadLine()
            [Environment]::Exit(1)
        }
        $this.Caller = [LabTcpClient]@{ Stream = [LabStream]@{ Source = { "GET / HTTP/1.1`r`nHost: lab`r`n`r`n" } } }
        return $this.Caller
    }
}

function New-Object {
    [CmdletBinding()] param([string]$TypeName, [object[]]$ArgumentList)
    switch -Regex ($TypeName) {
        'Net\.Sockets\.TcpClient$' { if (-not $ArgumentList) { return [LabTcpClient]::new() } }
        'Net\.Sockets\.UdpClient$' { if (-not $ArgumentList) { return [LabUdpClient]::new() } }
        'Net\.Sockets\.TcpListener$' { return [LabTcpListener]@{ Address = $ArgumentList[0]; Port = $ArgumentList[1] } }
    }
    if ($TypeName -match '\bNet\.') { throw "the lab has no stand-in for this use of $TypeName" }
    , (Microsoft.PowerShell.Utility\New-Object @PSBoundParameters)
}

function Get-Content { [CmdletBinding()] param([string]$LiteralPath) [LabNetwork]::Ask("read $LiteralPath") }
function Set-Content { [CmdletBinding()] param([string]$LiteralPath, [string]$Value) $null = [LabNetwork]::Ask("write $LiteralPath") }
function Start-Sleep { [CmdletBinding()] param([int]$Seconds) $null = [LabNetwork]::Ask("sleep $Seconds") }

& ([scriptblock]::Create($env:LAB_COMMAND))
