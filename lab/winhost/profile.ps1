# What Windows has and PowerShell on Linux lacks. Each stand-in takes only the
# parameters and values that it knows the real cmdlet to take.
$null = New-PSDrive -Name C -PSProvider FileSystem -Root "$env:LAB_HOST/C" -Scope Global
$env:SystemRoot = 'C:\Windows'

function Read-Lab { [IO.File]::ReadAllText("$env:LAB_HOST/state.json") | ConvertFrom-Json }

function Invoke-Lab {
    $ErrorActionPreference = 'Continue'
    $said = & "$env:LAB_HOST/cmdlet" @args 2>&1
    if ($LASTEXITCODE -ne 0) { throw "$said" }
}

# Scripts time their waits by Get-Date. Time is skipped only in a wait that cannot succeed, so no other wait ends early.
$global:LabHoursSkipped = 0

function Get-Date {
    [CmdletBinding()] param()
    $lab = Read-Lab
    if ($lab.ClockStopped) { [datetime]$lab.BootTime } else { [datetime]::Now.AddHours($global:LabHoursSkipped) }
}

function Start-Sleep {
    [CmdletBinding()] param([int]$Seconds, [int]$Milliseconds)
    $lab = Read-Lab
    if ($lab.BrokenKubelet -and ($lab.Services | Where-Object { $_.Name -eq 'kubelet' -and -not $_.Running })) {
        $global:LabHoursSkipped++
    } else {
        [Threading.Thread]::Sleep(1000 * $Seconds + $Milliseconds)
    }
}

function Get-CimInstance {
    [CmdletBinding()] param([ValidateSet('Win32_Service', 'Win32_OperatingSystem', 'Win32_LogicalDisk')]$ClassName, $Filter)
    $lab = Read-Lab
    switch ($ClassName) {
        Win32_Service { @($lab.Services) + @([pscustomobject]@{ Name = 'hns'; Running = $true; ProcessId = -4 } | Where-Object { $lab.Containers -eq 'Installed' }) | Where-Object { $Filter -eq "Name='$($_.Name)'" } | Select-Object Name, PathName, ProcessId, @{ n = 'State'; e = { if ($_.Running) { 'Running' } else { 'Stopped' } } } }
        Win32_LogicalDisk { if ($Filter -eq "DeviceID='C:'") { [pscustomobject]@{ FreeSpace = $lab.FreeGB * 1GB; Size = 100GB } } }
        Win32_OperatingSystem {
            [pscustomobject]@{
                Caption = 'Microsoft Windows Server'; BuildNumber = "$($lab.Build)"; LastBootUpTime = [datetime]$lab.BootTime
                TotalVisibleMemorySize = $lab.MemoryMB * 1KB; LocalDateTime = [datetime]::Now.AddSeconds($lab.ClockAhead)
            }
        }
    }
}

function Invoke-CimMethod {
    [CmdletBinding()] param($InputObject, [ValidateSet('Change')]$MethodName, [hashtable]$Arguments)
    Invoke-Lab change-service $InputObject.Name $Arguments.PathName
    [pscustomobject]@{ ReturnValue = 0 }
}

function New-Service {
    [CmdletBinding()] param([Parameter(Mandatory)]$Name, [Parameter(Mandatory)]$BinaryPathName, [ValidateSet('Automatic')]$StartupType, [string]$DependsOn)
    Invoke-Lab new-service $Name $BinaryPathName $DependsOn
    [pscustomobject]@{ Name = $Name }
}

function Start-Service { [CmdletBinding()] param([Parameter(Mandatory)]$Name) Invoke-Lab start-service $Name }

function Stop-Service { [CmdletBinding()] param([Parameter(Mandatory)]$Name, [switch]$Force) Invoke-Lab stop-service $Name "$Force" }

function Get-WindowsFeature {
    [CmdletBinding()] param([ValidateSet('Containers')]$Name)
    $lab = Read-Lab
    if ($lab.Reboots -and $lab.FeatureFailures -gt 0) { Invoke-Lab fail-feature }
    [pscustomobject]@{ InstallState = $lab.Containers }
}

function Install-WindowsFeature {
    [CmdletBinding()] param([ValidateSet('Containers')]$Name)
    Invoke-Lab install-feature
    [pscustomobject]@{ Success = $true; ExitCode = 'SuccessRestartRequired'; RestartNeeded = 'Yes' }
}

function Get-ItemProperty {
    [CmdletBinding()] param([ValidatePattern('^HKLM:\\')]$Path, $Name)
    if ($Path -eq 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion' -and $Name -eq 'UBR') { return [pscustomobject]@{ UBR = (Read-Lab).Revision } }
    if ($Path -eq 'HKLM:\SYSTEM\HardwareConfig' -and $Name -eq 'LastConfig' -and (Read-Lab).UUID) { return [pscustomobject]@{ LastConfig = "{$((Read-Lab).UUID)}" } }
    if ($Path -eq 'HKLM:\Software\Tigera\Calico' -and $Name -eq 'LastBootTime' -and (Read-Lab).PSObject.Properties['CalicoBoot']) {
        return [pscustomobject]@{ LastBootTime = ([datetime](Read-Lab).CalicoBoot).ToString('G') }
    }
    $policy = (Read-Lab).Policies | Where-Object { $_.Key -eq $Path -and $_.Name -eq $Name }
    if ($policy) { [pscustomobject]@{ $Name = $policy.Value } } else { Write-Error "Cannot find path '$Path' because it does not exist." }
}

function Get-NetConnectionProfile { [CmdletBinding()] param() [pscustomobject]@{ NetworkCategory = 'DomainAuthenticated' } }

function Get-NetFirewallProfile {
    [CmdletBinding()] param([Parameter(Mandatory)][ValidateSet('ActiveStore')]$PolicyStore)
    $policies = (Read-Lab).Policies
    'Domain', 'Private', 'Public' | ForEach-Object {
        $key = "*\${_}Profile"
        $ignores = [bool]($policies | Where-Object { $_.Key -like $key -and $_.Name -eq 'AllowLocalPolicyMerge' -and $_.Value -eq 0 })
        [pscustomobject]@{ Name = $_; Enabled = 'True'; DefaultInboundAction = 'Block'; AllowLocalFirewallRules = "$(-not $ignores)" }
    }
}

# Windows comes with rules that open every port, but to one program only.
function Get-ActiveRule {
    if (-not (Read-Lab).Elevated) { throw 'Access is denied.' }
    foreach ($rule in (Read-Lab).Rules) {
        $ports = if ($rule.LastPort) { "$($rule.LocalPort)-$($rule.LastPort)" } elseif ($rule.LocalPort) { $rule.LocalPort } else { 'Any' }
        [pscustomobject]@{ Name = $rule.Name; Protocol = $rule.Protocol; LocalPort = $ports; Program = $rule.Program }
    }
    [pscustomobject]@{ Name = 'RemoteTask-In-TCP'; Protocol = 'TCP'; LocalPort = 'Any'; Program = '%SystemRoot%\system32\svchost.exe' }
}

function Get-NetFirewallApplicationFilter {
    [CmdletBinding()] param([Parameter(Mandatory)][ValidateSet('ActiveStore')]$PolicyStore)
    Get-ActiveRule | ForEach-Object { [pscustomobject]@{ InstanceID = $_.Name; Package = $null; Program = if ($_.Program) { $_.Program } else { 'Any' } } }
}

function Get-NetFirewallPortFilter {
    [CmdletBinding()] param([ValidateSet('RSOP', 'ActiveStore')]$PolicyStore)
    Get-ActiveRule | Where-Object { $PolicyStore -eq 'ActiveStore' -or $_.Name -like 'policy-*' } | Select-Object Protocol, LocalPort, @{ n = 'InstanceID'; e = { $_.Name } }
}

function Get-NetFirewallRule {
    [CmdletBinding()] param([Parameter(Mandatory, ParameterSetName = 'Name')]$Name, [Parameter(Mandatory, ParameterSetName = 'All')][ValidateSet('ActiveStore')]$PolicyStore)
    if ($PolicyStore) {
        return Get-ActiveRule | ForEach-Object {
            $source = if ($_.Name -like 'policy-*') { 'GroupPolicy' } else { 'Local' }
            [pscustomobject]@{ Name = $_.Name; InstanceID = $_.Name; Enabled = 'True'; Direction = 'Inbound'; Action = 'Allow'; Profile = 'Any'; Owner = $null; PolicyStoreSourceType = $source }
        }
    }
    $rules = (Read-Lab).Rules | Where-Object { $_.Name -like $Name }
    if (-not $rules -and -not $Name.Contains('*')) { Write-Error "No MSFT_NetFirewallRule objects found with property 'InstanceID' equal to '$Name'." }
    if ($rules) { $rules }
}

function New-NetFirewallRule {
    [CmdletBinding()] param($Name, [Parameter(Mandatory)]$DisplayName, [ValidateSet('True')]$Enabled, [ValidateSet('Inbound')]$Direction, [ValidateSet('Allow')]$Action,
        [ValidateSet('TCP', 'UDP')]$Protocol, [string]$LocalPort, [string]$Program)
    Invoke-Lab new-rule $Name $Protocol $LocalPort $Program
    [pscustomobject]@{ Name = $Name }
}

function Set-NetFirewallRule {
    [CmdletBinding()] param([Parameter(Mandatory)]$Name, [ValidateSet('True')]$Enabled, [ValidateSet('Inbound')]$Direction, [ValidateSet('Allow')]$Action,
        [ValidateSet('TCP', 'UDP')]$Protocol, [string]$LocalPort, [string]$Program)
    Invoke-Lab set-rule $Name $Protocol $LocalPort $Program
}

function Remove-NetFirewallRule { [CmdletBinding()] param([Parameter(Mandatory, ValueFromPipeline)]$InputObject) process { Invoke-Lab remove-rule $InputObject.Name } }

function Get-NetIPAddress {
    [CmdletBinding()] param([ValidateSet('IPv4')]$AddressFamily, $IPAddress)
    $all = @([pscustomobject]@{ IPAddress = '127.0.0.1'; InterfaceAlias = 'Loopback Pseudo-Interface 1'; InterfaceIndex = 1; PrefixOrigin = 'WellKnown'; AddressState = 'Preferred' })
    $all += (Read-Lab).Addresses | ForEach-Object {
        [pscustomobject]@{ IPAddress = $_.IPAddress; InterfaceAlias = $_.InterfaceAlias; InterfaceIndex = 6; PrefixOrigin = 'Dhcp'; AddressState = 'Preferred' }
    }
    # Calico attaches its endpoint to the host.
    $all += @((Read-Lab).Endpoints | Where-Object { $_ -and $_.Name -eq 'Calico_ep' } | ForEach-Object {
            [pscustomobject]@{ IPAddress = $_.IPAddress; InterfaceAlias = 'vEthernet (Calico_ep)'; InterfaceIndex = 7; PrefixOrigin = 'Manual'; AddressState = 'Preferred' }
        })
    $all | Where-Object { -not $IPAddress -or $_.IPAddress -eq $IPAddress }
}

function Get-NetLbfoTeamNic { [CmdletBinding()] param() (Read-Lab).Team | Where-Object { $_ } | ForEach-Object { [pscustomobject]@{ Name = $_; Team = $_ } } }

# A virtual machine's own adapter has nearly the same name as the adapter of a virtual switch.
function Get-NetAdapter {
    [CmdletBinding()] param([ValidateSet(6)]$InterfaceIndex)
    [pscustomobject]@{ InterfaceDescription = 'Microsoft Hyper-V Network Adapter' }
}

function Get-NetRoute { [CmdletBinding()] param([ValidateSet('IPv4')]$AddressFamily) (Read-Lab).Routes | Select-Object *, @{ n = 'InterfaceIndex'; e = { 6 } } }

function New-NetRoute { [CmdletBinding()] param($DestinationPrefix, $NextHop, [ValidateSet(6)]$InterfaceIndex) Invoke-Lab new-route $DestinationPrefix $NextHop }

function Add-MpPreference { [CmdletBinding()] param([Parameter(Mandatory)][string]$ExclusionProcess) Add-Content "$env:SystemRoot\defender-exclusions.txt" $ExclusionProcess }

function Remove-MpPreference {
    [CmdletBinding()] param([Parameter(Mandatory)][string]$ExclusionProcess)
    Set-Content "$env:SystemRoot\defender-exclusions.txt" @((Get-MpPreference).ExclusionProcess | Where-Object { $_ -ne $ExclusionProcess })
}

function Get-MpPreference {
    [CmdletBinding()] param()
    [pscustomobject]@{ DisableRealtimeMonitoring = $false; ExclusionPath = $null; ExclusionProcess = Get-Content "$env:SystemRoot\defender-exclusions.txt" -ErrorAction Ignore }
}

function Get-Process {
    [CmdletBinding()] param()
    $lab = Read-Lab
    [pscustomobject]@{ ID = 0; Name = 'Idle'; Path = $null; StartTime = $null }
    [pscustomobject]@{ ID = -4; Name = 'svchost'; Path = 'C:\Windows\system32\svchost.exe'; StartTime = [datetime]$lab.BootTime }
    $lab.Processes | ForEach-Object { [pscustomobject]@{ ID = $_.ID; Name = $_.Path -replace '^.*\\|\.exe$'; Path = $_.Path; StartTime = [datetime]$_.Started } }
}

function Stop-Process { [CmdletBinding()] param([Parameter(Mandatory, ValueFromPipeline)]$InputObject, [switch]$Force) process { Invoke-Lab stop-process $InputObject.ID } }

# The module comes with the Containers feature.
if ([IO.File]::ReadAllText("$env:LAB_HOST/state.json").Contains('"Containers":"Installed"')) {
    function Get-HnsNetwork { [CmdletBinding()] param() (Read-Lab).Networks | Select-Object *, @{ n = 'Type'; e = { 'Overlay' } } }
    function Get-HnsEndpoint { [CmdletBinding()] param() (Read-Lab).Endpoints | Select-Object *, @{ n = 'ID'; e = { $_.Name } } }
    # kube-proxy makes one for each Service.
    function Get-HnsPolicyList {
        [CmdletBinding()] param()
        $lab = Read-Lab
        $lab.Processes | Where-Object { $_.Path -like '*\kube-proxy.exe' -and -not $lab.PoliciesLost } | ForEach-Object { [pscustomobject]@{ ID = 'kubernetes' } }
    }
    function Remove-HnsNetwork { [CmdletBinding()] param([Parameter(Mandatory, ValueFromPipeline)]$InputObject) process { Invoke-Lab remove-network $InputObject.Name } }
}
