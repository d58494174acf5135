package controlplane

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
)

// A request is logged when it arrives, so it is in the log before its sender has the response.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
  - level: Metadata
    users: [operator, verifier, reader, guest]
    verbs: [create, update, patch, delete, deletecollection]
`

// IsWrite reports whether a mutating request to a URI can change anything.
func IsWrite(uri string) bool {
	return !strings.Contains(uri, "dryRun=All") && !strings.HasPrefix(uri, "/apis/authorization.k8s.io/")
}

// Writes lists, from the audit log, each write that a user other than the lab has attempted.
func (c *ControlPlane) Writes() ([]string, error) {
	log, err := os.ReadFile(c.path("audit.log"))
	if err != nil {
		return nil, err
	}
	var writes []string
	for line := range bytes.Lines(log) {
		var event struct{ Verb, RequestURI string }
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		if IsWrite(event.RequestURI) {
			writes = append(writes, event.Verb+" "+event.RequestURI)
		}
	}
	return writes, nil
}
