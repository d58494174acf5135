# Checks who owns the node's folders, before anything in them is read or run.

# SYSTEM, TrustedInstaller, and ContainerAdministrator, which has an administrator's rights on a hostPath volume.
$TrustedOwners = $Administrators, 'S-1-5-18', 'S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464', 'S-1-5-93-2-1'

# The kubelet creates these, and Leave removes them.
$KubeletLeftovers = 'C:\var\log\pods', 'C:\var\log\containers', 'C:\usr\libexec\kubernetes'

function Test-TrustedOwner([string]$Sid) {
    if ($TrustedOwners -contains $Sid) { return $true }
    # This session's user may be an administrator through a group of the domain.
    if ("$(Invoke-System whoami.exe '/user')" -match "$Sid(\s|\z)") { return $true }
    try { @(Get-LocalGroupMember -SID $Administrators | ForEach-Object { "$($_.SID)" }) -contains $Sid } catch { $false }
}

function Find-ForeignOwner([string]$Path) {
    try {
        $owner = Get-Owner (Get-Acl -LiteralPath $Path)
    } catch {
        # The kubelet's files come and go.
        if (Test-Path -LiteralPath $Path) { "The owner of $Path cannot be read." }
        return
    }
    if (-not (Test-TrustedOwner $owner)) { "$Path belongs to $owner, which is not an administrator." }
}

# Get-Acl does not document whether it reads a link or its target, so this opens the link itself.
$LinkReader = @'
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

public static class DormerLink {
    const uint ReadControl = 0x20000, ShareAll = 7, OpenExisting = 3, BackupSemantics = 0x2000000, OpenReparsePoint = 0x200000, OwnerInformation = 1;

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern SafeFileHandle CreateFileW(string path, uint access, uint share, IntPtr security, uint disposition, uint flags, IntPtr template);

    [DllImport("advapi32.dll", SetLastError = true)]
    static extern bool GetKernelObjectSecurity(SafeFileHandle handle, uint information, [Out] byte[] descriptor, int length, out int needed);

    public static byte[] ReadDescriptor(string path) {
        using (SafeFileHandle link = CreateFileW(path, ReadControl, ShareAll, IntPtr.Zero, OpenExisting, BackupSemantics | OpenReparsePoint, IntPtr.Zero)) {
            byte[] descriptor = new byte[256];
            int needed;
            if (link.IsInvalid || !GetKernelObjectSecurity(link, OwnerInformation, descriptor, descriptor.Length, out needed)) { throw new Win32Exception(); }
            return descriptor;
        }
    }
}
'@

function Get-LinkOwner([string]$Path) {
    if (-not ('DormerLink' -as [type])) { Add-Type -TypeDefinition $LinkReader }
    [Security.AccessControl.RawSecurityDescriptor]::new([DormerLink]::ReadDescriptor($Path), 0).Owner.Value
}

# A link is how an administrator moves a node's files to a larger disk. Links are refused only on a new host, so that a node can still upgrade and leave.
function Find-ForeignLink([string]$Path, [string[]]$Followed) {
    if ('Identify', 'Leave' -notcontains $Action -and -not (Find-Service containerd)) { return "$Path is a link." }
    try { $owner = Get-LinkOwner $Path } catch { return "$Path is a link, and its owner cannot be read: $_" }
    if (-not (Test-TrustedOwner $owner)) { return "$Path is a link that belongs to $owner, which is not an administrator." }
    $target = "$((Get-Item -LiteralPath $Path -Force).Target)".TrimEnd('\')
    # A whole volume has no parent, and the owners of a share's folders are another machine's accounts.
    if ($Followed -contains $Path -or -not $target -or $target -match '^[A-Z]:\z|^\\\\|^UNC\\|Volume\{') { return }
    if ($target -notmatch '^[A-Z]:\\') { $target = $(if ($target -like '\*') { $Path.Substring(0, 2) } else { $Path -replace '[^\\]*\z' }) + $target }
    @(Get-Parent $target) + $target | ForEach-Object { Find-ForeignFolder $_ (@($Followed) + $Path) }
}

function Find-ForeignFolder([string]$Path, [string[]]$Followed = @()) {
    if (Test-Link $Path) { Find-ForeignLink $Path $Followed } elseif (Test-Path -LiteralPath $Path) { Find-ForeignOwner $Path }
}

function Find-ForeignContent([string]$Path) {
    if (Test-Link $Path) {
        # Its disk may be gone. And at the top of a volume is a folder that only SYSTEM can open.
        $names = Get-ChildItem -LiteralPath $Path -Force -Name -ErrorAction SilentlyContinue | Where-Object { $_ -ne 'System Volume Information' }
    } elseif (Test-Path -LiteralPath $Path) {
        $names = Get-ChildItem -LiteralPath $Path -Force -Name
    } else {
        return
    }
    foreach ($name in $names) { Find-ForeignOwner "$Path\$name" }
}

$ForeignFix = 'Whoever controls it could become SYSTEM. Find out who made it, and delete it. ' +
'If you trust it, run: icacls PATH /L /setowner *S-1-5-32-544. On a new host, replace a link with a folder.'

function Assert-Trusted($Findings) { if ($Findings) { throw "$Findings $ForeignFix" } }

function Assert-TrustedFolder([string]$Path) { Assert-Trusted (Find-ForeignFolder $Path) }

function Assert-TrustedContent([string]$Path) { Assert-Trusted (Find-ForeignContent $Path) }

function Find-FolderProblem {
    $folders = @(Get-NodeFolder)
    $paths = @($folders | ForEach-Object { $_.path }) + $KubeletLeftovers
    $found = @(@(Get-Parent $paths) + $paths | ForEach-Object { Find-ForeignFolder $_ }) + @(Find-ForeignFolder 'C:\ProgramData\containerd')
    if (-not $found) { $found = @($folders | Where-Object { $_.access -ne 'containers' } | ForEach-Object { Find-ForeignContent $_.path }) }
    if ($found) { New-Problem "$($found | Select-Object -First 5)" $ForeignFix }
}
