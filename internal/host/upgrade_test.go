package host

import "testing"

// Configure refuses a host whose marker file says that its programs may be of mixed versions.
func TestTheRollbackOfARestartIsMarkedAsOneOfSettings(t *testing.T) {
	const code = `
$files, $Report = @{}, $true
function Write-Text($Path, $Text) { $files[$Path] = $Text }
function Read-Text($Path) { $files[$Path] }
function Test-Path($Path, $LiteralPath) { $LiteralPath -or $files.ContainsKey($Path) }
function Remove-File($Path) { $files.Remove($Path) }
function Write-Step($Message) { if ($Message -like 'restoring*') { Write-Host $Message } }
'Remove-Folder', 'Get-NodeFile', 'Stop-Node', 'Start-Service', 'Wait-Node' | ForEach-Object { Set-Item "function:$_" {} }
function Install-From { throw 'cut off' }
foreach ($kind in $SettingsSwap, '') {
    Restart-Node $kind {}
    try { Restore-Previous } catch { "$_ [$($files[$SwapMark])]" }
}
`
	wantFromParts(t, code, "restoring the previous settings\ncut off [settings]\nrestoring the previous programs\ncut off []", "6-upgrade")
}
