package host

import "testing"

// Configure refuses a host whose mark says that its programs may be a mix.
func TestTheRollbackOfARestartIsMarkedAsOneOfSettings(t *testing.T) {
	const code = `
$files, $Report = @{}, $true
function Write-Text($Path, $Text) { $files[$Path] = $Text }
function Read-Text($Path) { $files[$Path] }
function Test-Path($Path, $LiteralPath) { $LiteralPath -or $files.ContainsKey($Path) }
function Remove-File($Path) { $files.Remove($Path) }
function Write-Step($Message) { if ($Message -like 'putting*') { Write-Host $Message } }
'Remove-Folder', 'Get-NodeFile', 'Stop-Node', 'Start-Service', 'Wait-Node' | ForEach-Object { Set-Item "function:$_" {} }
function Install-From { throw 'cut off' }
foreach ($kind in $SettingsSwap, '') {
    Restart-Node $kind {}
    try { Restore-Previous } catch { "$_ [$($files[$SwapMark])]" }
}
`
	wantFromParts(t, code, "putting the old settings back\ncut off [settings]\nputting the old programs back\ncut off []", "6-upgrade")
}
