package steps

import "testing"

func TestAFullQuotaIsNotExceeded(t *testing.T) {
	for use, want := range map[string]bool{
		"used: pods=5, limited: pods=5":                           false,
		"used: pods=5, limited: pods=3":                           true,
		"used: cpu=900m,memory=1Gi, limited: cpu=1,memory=1024Mi": false,
		"used: cpu=900m,memory=1Gi, limited: cpu=1,memory=1000Mi": true,
	} {
		if got := isOverQuota(`pods "a" is forbidden: exceeded quota: share, requested: pods=1, ` + use); got != want {
			t.Errorf("%s: got %t", use, got)
		}
	}
}
