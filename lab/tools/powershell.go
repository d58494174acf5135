package tools

import (
	"context"
	"os/exec"
)

// PowerShell returns a command that runs PowerShell without telemetry or update checks.
func PowerShell(ctx context.Context, home string, args ...string) *exec.Cmd {
	cmd := Command(ctx, home, Path(Common, "powershell/pwsh"), args...)
	cmd.Env = append(cmd.Env, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_EnableDiagnostics=0",
		"POWERSHELL_DIAGNOSTICS_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "NO_COLOR=1", "TERM=dumb",
		// Scripts end before optimised code would save time, so .NET compiles each method once, quickly, and only when it is called.
		"DOTNET_TieredPGO=0", "DOTNET_TC_CallCountingDelayMs=FFFFFF", "DOTNET_JITMinOpts=1", "DOTNET_MultiCoreJitNoProfileGather=1",
		"DOTNET_EnableWriteXorExecute=0", "DOTNET_gcConcurrent=0", "PSModuleAnalysisCachePath=/dev/null")
	return cmd
}
