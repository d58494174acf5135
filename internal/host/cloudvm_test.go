package host

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
)

func TestPreJoinCommandsStayTextOnACloudVM(t *testing.T) {
	const hostile = "{{ ds.meta_data }} {% raw %} {# {\n'@\nexit 7 é"
	script := NodeScript(config.Pool{PreJoinCommands: []string{hostile}})
	if mark := regexp.MustCompile(`\{[{%#]|[^\x00-\x7f]`).FindString(script); mark != "" {
		t.Errorf("the script contains %q", mark)
	}
	settings, _, _ := strings.Cut(script, "$StateFolder = ")
	output := powerShell(t, tempScript(t, settings+"ConvertTo-Json -EscapeHandling EscapeNonAscii $Settings.preJoinCommands[0]"))
	var got string
	if err := json.Unmarshal([]byte(output), &got); err != nil || got != hostile {
		t.Fatalf("%q, %v", got, err)
	}
}

func TestACloudVMGetsOnlyTheFunctionsThatItCalls(t *testing.T) {
	script := NodeScript(config.Pool{})
	for _, match := range regexp.MustCompile(`(?m)^function ([-\w]+)`).FindAllStringSubmatch(string(Script(Settings{})), -1) {
		name := match[1]
		mentions := len(regexp.MustCompile(`\b`+name+`\b`).FindAllString(script, -1))
		defined := regexp.MustCompile(`(?m)^function ` + name + `\b`).MatchString(script)
		if defined && mentions == 1 || !defined && mentions > 0 {
			t.Errorf("%s is mentioned %d times, and defined is %t", name, mentions, defined)
		}
	}
}
