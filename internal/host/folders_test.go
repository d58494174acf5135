package host

import (
	"strings"
	"testing"
)

// wantFromParts runs code after the named parts of the script, and compares its output with want.
func wantFromParts(t *testing.T, code, want string, names ...string) {
	t.Helper()
	var script strings.Builder
	for _, name := range names {
		part, err := scriptParts.ReadFile("script/" + name + ".ps1")
		if err != nil {
			t.Fatal(err)
		}
		script.Write(part)
	}
	if got := strings.TrimSpace(powerShell(t, tempScript(t, "$ErrorActionPreference = 'Stop'\n"+script.String()+code))); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// folderStubs replace the file system. $links maps a link to its target, and $owners a path to its owner (default: SYSTEM).
const folderStubs = `
$Settings = @{ state = @{ folders = @([pscustomobject]@{ path = 'C:\var\k'; access = 'private' }) }; leftovers = @{ folders = $null } }
$StateFolder = 'C:\ProgramData\dormer'
function New-Problem($Problem) { $Problem }
function Write-Step($Message) { Write-Host $Message }
function Get-KubeletService { '' }
function Invoke-System { '' }
function Get-LocalGroupMember {}
function Test-Path { $true }
function Find-Service { $installed }
function Get-Item($LiteralPath) {
    @{ Target = $links[$LiteralPath]; Attributes = [IO.FileAttributes]$(if ($links[$LiteralPath]) { 'ReparsePoint' } else { 'Directory' }) }
}
function Get-ChildItem { 'file' }
function Get-LinkOwner($Path) { if ($owners[$Path]) { $owners[$Path] } else { 'S-1-5-18' } }
function Get-Acl($LiteralPath) { if ($links[$LiteralPath]) { 'S-1-5-18' } else { Get-LinkOwner $LiteralPath } }
function Get-Owner($Acl) { $Acl }
`

func TestWhichFoldersOfAJoinedHostAreRefused(t *testing.T) {
	const cases = `
function Show($Action, $installed, $links, $owners) { "[$(Find-FolderProblem)]" }
$images, $user = 'C:\ProgramData\containerd', 'S-1-5-21-7'
Show Upgrade $true @{ $images = 'D:\images'; 'C:\var' = 'D:\'; 'C:\var\k' = 'Volume{1}\' } @{}
Show Leave $false @{ 'C:\var' = 'D:\var' } @{}
Show Upgrade $true @{ 'C:\var' = 'D:\loop'; 'D:\loop' = 'C:\var' } @{}
Show Join $false @{ $images = 'D:\images' } @{}
Show Leave $true @{ 'C:\var' = 'D:\var' } @{ 'C:\var' = $user }
Show Upgrade $true @{ 'C:\var' = 'D:\data\var' } @{ 'D:\data' = $user }
Show Upgrade $true @{ 'C:\var\k' = 'beside' } @{ 'C:\var\beside' = $user }
Show Upgrade $true @{} @{ 'C:\var\k\file' = 'S-1-5-93-2-1' }
Show Upgrade $true @{} @{ 'C:\var\k\file' = 'S-1-5-93-2-2' }
Add-Type -TypeDefinition $LinkReader
`
	wantFromParts(t, folderStubs+cases, `[]
[]
[]
[C:\ProgramData\containerd is a link.]
[C:\var is a link that belongs to S-1-5-21-7, which is not an administrator.]
[D:\data belongs to S-1-5-21-7, which is not an administrator.]
[C:\var\beside belongs to S-1-5-21-7, which is not an administrator.]
[]
[C:\var\k\file belongs to S-1-5-93-2-2, which is not an administrator.]`, "2-folders", "2-owners")
}

func TestNothingIsDeletedOrSecuredThroughALink(t *testing.T) {
	const cases = `
function Remove-Folder($Path) { "rmdir $Path" }
$links = @{ 'C:\var' = 'D:\var'; 'C:\k' = 'D:\k' }
'C:\var\lib\kubelet', 'C:\k', 'C:\opt\cni' | ForEach-Object { Remove-NodeFolder $_ }
Set-Entries 'C:\k' $PrivateEntries
`
	wantFromParts(t, folderStubs+cases, `leaving C:\var\lib\kubelet in place, because C:\var is a link
removing the link C:\k, and leaving its target in place
rmdir C:\k
rmdir C:\opt\cni
C:\k is a link, so its permissions are not changed. Let no user change the link or its target.`, "2-folders", "6-leave")
}
