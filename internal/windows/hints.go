package windows

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// HintInPod says what in a pod's commands, paths or options suggests Windows. It returns "" if nothing does.
// It quotes only the names of containers and volumes, because commands and variables can contain secrets.
func HintInPod(spec *corev1.PodSpec) string {
	containers := slices.Concat(spec.Containers, spec.InitContainers)
	for _, c := range spec.EphemeralContainers {
		if ImageHintsAtWindows(c.Image) {
			return fmt.Sprintf("its container %s has an image name that suggests Windows", c.Name)
		}
		containers = append(containers, corev1.Container(c.EphemeralContainerCommon))
	}
	for i := range containers {
		if field, hint := hintInContainer(&containers[i]); hint != "" {
			return fmt.Sprintf("its container %s has %s in its %s", containers[i].Name, hint, field)
		}
	}
	for i := range spec.Volumes {
		if hint := hintInVolume(&spec.Volumes[i]); hint != "" {
			return fmt.Sprintf("its volume %s has %s", spec.Volumes[i].Name, hint)
		}
	}
	if spec.SecurityContext != nil && setsWindowsAccount(spec.SecurityContext.WindowsOptions) {
		return "it has a Windows account in its windowsOptions"
	}
	return ""
}

// HintInAnnotations is like HintInPod, for annotations that only the kubelet or the runtime on Windows reads.
func HintInAnnotations(annotations map[string]string) string {
	for key := range annotations {
		if strings.Contains(key, "windows.kubernetes.io/") || strings.HasPrefix(key, "io.microsoft.") {
			return "it has an annotation for Windows"
		}
	}
	return ""
}

func hintInContainer(c *corev1.Container) (field, hint string) {
	note := func(where, found string) {
		if hint == "" {
			field, hint = where, found
		}
	}
	note("command or args", hintInCommand(slices.Concat(c.Command, c.Args)))
	note("workingDir", hintInPath(c.WorkingDir))
	note("terminationMessagePath", hintInPath(c.TerminationMessagePath))
	for _, mount := range c.VolumeMounts {
		note("volumeMounts", cmp.Or(hintInPath(mount.MountPath), hintInPath(mount.SubPath), hintInPath(mount.SubPathExpr)))
	}
	for _, variable := range c.Env {
		note("env", cmp.Or(hintInVariable(variable.Value), hintInSetting(variable)))
	}
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil && probe.Exec != nil {
			note("probes", hintInCommand(probe.Exec.Command))
		}
	}
	hooks := ptr.Deref(c.Lifecycle, corev1.Lifecycle{})
	for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
		if hook != nil && hook.Exec != nil {
			note("lifecycle hooks", hintInCommand(hook.Exec.Command))
		}
	}
	if c.SecurityContext != nil && setsWindowsAccount(c.SecurityContext.WindowsOptions) {
		note("windowsOptions", "a Windows account")
	}
	if _, found := c.Resources.Limits["vpc.amazonaws.com/PrivateIPv4Address"]; found {
		note("resources", "the IP address that EKS assigns to Windows pods")
	}
	if _, found := c.Resources.Limits["microsoft.com/directx"]; found {
		note("resources", "a DirectX device")
	}
	return field, hint
}

func setsWindowsAccount(o *corev1.WindowsSecurityContextOptions) bool {
	return o != nil && cmp.Or(o.RunAsUserName, o.GMSACredentialSpecName, o.GMSACredentialSpec) != nil
}

func hintInVolume(v *corev1.Volume) string {
	var fsType *string
	switch {
	case v.HostPath != nil:
		return hintInPath(v.HostPath.Path)
	case v.CSI != nil:
		fsType = v.CSI.FSType
	case v.AzureDisk != nil:
		fsType = v.AzureDisk.FSType
	case v.AWSElasticBlockStore != nil:
		fsType = &v.AWSElasticBlockStore.FSType
	}
	if strings.EqualFold(ptr.Deref(fsType, ""), "ntfs") {
		return "the file system NTFS"
	}
	return ""
}

const windowsPath = "a Windows path"

var pathField = regexp.MustCompile(`(?i)\\|^/?[a-z]:(/|$)|^/(inetpub|programdata|` +
	`program files[^/]*|windows|users/(container\w+|administrator|public))(/|$)`)

// hintInPath checks a field whose whole value is a path.
func hintInPath(value string) string {
	if value == "" || !pathField.MatchString(value) {
		return ""
	}
	return cmp.Or(hintInText(value), windowsPath)
}

// wordStart matches what may come before a path in a command or a variable.
const wordStart = `(^|[\s"'=,;(|@>]|///)`

// textHints are tried only on a text that contains their substring. That is faster, and every variable of every pod is checked.
var textHints = []struct {
	substring string
	pattern   *regexp.Regexp
	hint      string
}{
	{"pipe", regexp.MustCompile(`[\\/]{2}\.[\\/]+pipe[\\/]|npipe:`), "a named pipe"},
	// In a format such as "A:\n", the backslash starts an escape.
	{`:\`, regexp.MustCompile(wordStart + `([C-Ec-e]:\\|[A-Za-z]:\\([^nrt("]|$))`), windowsPath},
	{`:\`, regexp.MustCompile(`(^|=)[A-Za-z]:\\\w{2}|([\[{:]|(^|\s)-\w)[C-E]:\\`), windowsPath},
	{`\`, regexp.MustCompile(`(^|[\s=])[\w.-]+(\\\w[\w.-]*)+\.(dll|config|json|xml|ya?ml|ini|log|js)($|\s)`), windowsPath},
	{":/", regexp.MustCompile(wordStart + `[A-Zc-e]:/([^/]|$)`), windowsPath},
	{`\\`, regexp.MustCompile(wordStart + `\\\\(\?|\w[\w.-]+)\\+[\w$]`), windowsPath},
	{`.\`, regexp.MustCompile(`(^|[\s"'=])\.\.?\\\w[\w-]{2}`), windowsPath},
	{"HK", regexp.MustCompile(`\b(HKLM|HKCU|HKEY_[A-Z_]+):?\\`), "a key of the Windows registry"},
	{
		"%", regexp.MustCompile(`(?i)%(program(files|data)|system(root|drive)|windir|(local)?appdata|temp|userprofile|computername|path)%`),
		"a Windows variable",
	},
	{`%\`, regexp.MustCompile(`%[A-Za-z_]{3,}%\\\w{2}`), "a Windows variable"},
	{
		"nv:", regexp.MustCompile(`(?i)\$\{?env:(program(files|data)|system(root|drive)|windir|(local)?appdata|userprofile|computername)\b`),
		"a Windows variable",
	},
	{"Windows_NT", regexp.MustCompile(`^Windows_NT$`), "a Windows variable"},
	{"SANDBOX", regexp.MustCompile(`CONTAINER_SANDBOX_MOUNT_POINT`), "a Windows variable"},
	{".exe", regexp.MustCompile(`(?i)\bpowershell\.exe\b`), "powershell.exe"},
	{".exe", regexp.MustCompile(`(?i)\bcmd\.exe\b`), "cmd.exe"},
}

var programFile = regexp.MustCompile(`(?i)^[\w./-]+\.(exe|bat)$`)

// hintInVariable also recognizes a value that is only the file name of a program.
func hintInVariable(value string) string {
	if extension := strings.ToLower(path.Ext(value)); slices.Contains(windowsExtensions, extension) && programFile.MatchString(value) {
		return "a " + extension + " file"
	}
	return hintInText(value)
}

var (
	osValue = regexp.MustCompile(
		`(?i)^(windows([-_/ ]?(server|core|amd64|x64|ltsc|1809|20\d\d|1[01]))*|win(32|64|20\d\d|\d*-x(64|86)))$`)
	osSwitch        = regexp.MustCompile(`(?i)(^|_)(is|on|use)_?windows$`)
	windowsVariable = regexp.MustCompile(`(?i)^(comspec|pathext|systemroot|systemdrive|windir)$`)
	// osFlag matches the start of an argument that names the OS, as --os=windows does.
	osFlag = regexp.MustCompile(`(?i)^--?(\w+-)?(os|platform)(=|$)`)
)

// hintInSetting recognizes a variable that names the OS, as TARGET_OS=windows does. GOOS only tells a compiler what to build.
func hintInSetting(variable corev1.EnvVar) string {
	isOn := variable.Value == "1" || strings.EqualFold(variable.Value, "true")
	if variable.Name != "GOOS" && osValue.MatchString(variable.Value) || isOn && osSwitch.MatchString(variable.Name) {
		return "a setting for Windows"
	}
	if windowsVariable.MatchString(variable.Name) {
		return "a Windows variable"
	}
	return ""
}

// setsWindowsOS reports whether args starts with a flag that sets the OS to Windows.
func setsWindowsOS(args []string) bool {
	flag := osFlag.FindString(args[0])
	value := args[0][len(flag):]
	if value == "" && len(args) > 1 {
		value = args[1]
	}
	return flag != "" && osValue.MatchString(value)
}

func hintInText(text string) string {
	for _, candidate := range textHints {
		if strings.Contains(text, candidate.substring) && candidate.pattern.MatchString(text) {
			return candidate.hint
		}
	}
	return ""
}

var (
	// Programs that only Windows has. pwsh and dotnet run on Linux too.
	windowsPrograms = []string{
		"powershell", "cmd", "iisreset", "w3svc", "msiexec", "netsh", "robocopy", "xcopy", "cscript", "tasklist", "reg", "sc",
		"servicemonitor", "logmonitor", "w3wp", "appcmd", "schtasks", "wmic", "icacls", "regsvr32", "dism", "wscript",
		"choco", "winget", "winlogbeat", "setx", "taskkill",
	}
	windowsExtensions = []string{".exe", ".bat", ".cmd", ".ps1", ".vbs", ".msi"}
	// Cmdlets that pwsh lacks on Linux, and the Windows forms of commands that both systems have. Linux's ping -t takes a number.
	windowsCommand = regexp.MustCompile(`\b((Start|Stop|Restart|Get|Set|New)-Service|` +
		`[A-Z][a-z]+-(Windows(Optional)?Feature|Web[sS]ite|WebAppPool|WmiObject|CimInstance|EventLog|WinEvent))\b|` +
		`^net (start|stop|use) |^ping -t [a-z]|^ping \S+ -t$|^timeout /[tT] `)
	// Linux programs that run, build or download such files.
	linuxPrograms = []string{"sh", "bash", "ash", "dash", "mono", "wine", "wine64"}
)

func hintInCommand(line []string) string {
	text := strings.Join(line, " ")
	if hint := hintInText(text); hint != "" {
		return hint
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r <= ' ' || r == '"' || r == '\'' || r == ';' })
	if len(words) == 0 {
		return ""
	}
	if slices.Contains(windowsPrograms, words[0]) {
		return "the program " + words[0]
	}
	if !slices.Contains(linuxPrograms, path.Base(words[0])) && windowsCommand.MatchString(text) {
		return "a Windows command"
	}
	hasPwsh := false
	for i, word := range words {
		program, extension := path.Base(word), path.Ext(word)
		hasPwsh = hasPwsh || program == "pwsh"
		switch {
		case i > 0 && words[i-1] == "powershell" && word[0] == '-', i > 0 && words[i-1] == "cmd" && (word == "/c" || word == "/s"):
			return "the program " + words[i-1]
		case slices.Contains(linuxPrograms, program):
			return ""
		case word[0] == '-' && setsWindowsOS(words[i:]):
			return "a setting for Windows"
		case word[0] == '-' && !strings.Contains(word, "="), strings.Contains(word, "://"), extension == ".ps1" && hasPwsh:
		case slices.Contains(windowsExtensions, extension):
			return "a " + extension + " file"
		}
	}
	return ""
}

// IsLinuxProgram reports whether a command starts with a path that only Linux has.
func IsLinuxProgram(command []string) bool {
	return len(command) > 0 && !strings.HasSuffix(command[0], ".exe") &&
		slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"}, path.Dir(command[0]))
}
