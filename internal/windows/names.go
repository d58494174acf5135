package windows

import (
	"regexp"
	"slices"
	"strings"
)

var (
	windowsWord = regexp.MustCompile(`windows|servercore|nanoserver|ltsc\d|hostprocess|runhcs|` +
		`^(wcow|iis\d*|w2k\d+|(ws|server)20(16|19|22|25)|netfx\d*|net4[5-8]\d?|ltsc|nanosrv|ec2amaz|\d+win)$|` +
		`^(ms)?win(srv|svr|server|core|os|x64|amd64|pool|node|nodes|np|ng|agent|worker|workers|app|apps|svc|service|services)?(\d\w*)?$`)
	// nodeWord allows for the short names of node pools, as in npwin and winp1. AKS allows only six characters.
	nodeWord    = regexp.MustCompile(`^win|win(\d\w*|pool|np)?$`)
	englishWord = regexp.MustCompile(`^win(d|e|g|k|ner|ning|ni|ston|ter|ch)|(dar|t|ed|er|ir|bald|god|good|cyg|sher)win\d*$`)
)

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// InName reports whether a word of a name suggests Windows, as win2022 does and darwin and window do not.
func InName(name string) bool {
	// windowSize is not about Windows.
	return slices.ContainsFunc(wordsOf(strings.ReplaceAll(name, "indowS", "indow-S")), windowsWord.MatchString)
}

// InNodeName is InName for the labels, taints and names of nodes, which are often abbreviated.
func InNodeName(name string) bool {
	return InName(name) || slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return nodeWord.MatchString(word) && !englishWord.MatchString(word)
	})
}
