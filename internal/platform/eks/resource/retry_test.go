package resource

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/wait"
)

func TestHowLongAFailedCallIsRetried(t *testing.T) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	for name, test := range map[string]struct {
		deletes bool
		// AWS answers with code for as long as lasts.
		code  string
		lasts time.Duration
		// timeout is 10 minutes unless it is set.
		timeout time.Duration
		ends    time.Duration
		failure string
	}{
		"IAM is late":             {code: "InvalidParameterValue", lasts: 110 * second, ends: 110 * second},
		"IAM never knows":         {code: "NoSuchEntity", lasts: hour, ends: 2 * minute, failure: "a new resource to become visible in AWS"},
		"a shorter timeout":       {code: "NoSuchEntity", lasts: hour, timeout: minute, ends: minute, failure: "NoSuchEntity"},
		"it exists already":       {code: "EntityAlreadyExists", lasts: hour},
		"it is not allowed":       {code: "AccessDenied", lasts: hour, failure: "AccessDenied"},
		"it is in use for a time": {deletes: true, code: "DeleteConflict", lasts: 9 * minute, ends: 9 * minute},
		"it stays in use":         {deletes: true, code: "DeleteConflict", lasts: hour, ends: 10 * minute, failure: "the role to be free"},
		"it is gone already":      {deletes: true, code: "NoSuchEntity", lasts: hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				call := func(context.Context, *iam.GetRoleInput, ...func(*iam.Options)) (*iam.GetRoleOutput, error) {
					if time.Since(start) < test.lasts {
						return nil, &smithy.GenericAPIError{Code: test.code, Message: "about the role"}
					}
					return &iam.GetRoleOutput{}, nil
				}
				run := Run{Run: &plan.Run{Wait: wait.Waiter{Timeout: cmp.Or(test.timeout, 10*minute), Say: func(string) {}}}}
				var err error
				if test.deletes {
					err = ensureDeleted(t.Context(), run, "the role", call, nil)
				} else {
					err = ensureCreated(t.Context(), run, call, nil)
				}
				if (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
					t.Errorf("the error is %v, want %q", err, test.failure)
				}
				// Calls are a little more than 2 seconds apart.
				if took := time.Since(start); took < test.ends || took > test.ends+3*second {
					t.Errorf("it ended after %s, want %s", took, test.ends)
				}
			})
		})
	}
}
