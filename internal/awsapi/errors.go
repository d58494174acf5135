package awsapi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

const signIn = "Sign in as for the AWS CLI, or name a profile with --profile"

func noCredentials(err error) error {
	// The instance's role is the last place that the SDK looks in.
	if strings.Contains(err.Error(), "IMDS") {
		return errors.New("there are no AWS credentials. " + signIn)
	}
	return fmt.Errorf("the AWS credentials cannot be used: %w. %s", err, signIn)
}

// Error is a call that AWS refused.
type Error struct {
	// Action is the call's name in an IAM policy.
	Action        string
	Code, Message string
}

// An encoded message fills a screen, and only its account's administrator can read it.
var encodedDetail = regexp.MustCompile(`\s*Encoded authorization failure message: \S+`)

// Denied reports whether a policy forbids the call.
func (e *Error) Denied() bool {
	return slices.Contains([]string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}, e.Code)
}

func (e *Error) Error() string {
	response := strings.TrimSuffix(strings.TrimSuffix(e.Code+": "+encodedDetail.ReplaceAllString(e.Message, ""), ": "), ".")
	_, throttled := retry.DefaultThrottleErrorCodes[e.Code]
	switch {
	case e.Denied():
		return fmt.Sprintf("AWS denies you %s (%s). Have it allowed, and run the command again; docs/eks.md has the policy", e.Action, response)
	case throttled:
		return fmt.Sprintf("AWS throttled %s %d times in a row. Run the command again when the account is less busy", e.Action, maxAttempts)
	case strings.Contains(e.Code, "Expired"),
		slices.Contains([]string{"AuthFailure", "InvalidClientTokenId", "UnrecognizedClientException"}, e.Code):
		return fmt.Sprintf("AWS does not accept your credentials for %s (%s). %s", e.Action, response, signIn)
	}
	return fmt.Sprintf("AWS refused %s: %s", e.Action, response)
}

// actionPrefixes has the IAM prefix of each service whose name in the SDK is different.
var actionPrefixes = map[string]string{"Elastic Load Balancing v2": "elasticloadbalancing", "CloudWatch Logs": "logs"}

// Explain turns the SDK's error into an *Error if AWS answered the call. It leaves errors that are not the SDK's as they are.
func Explain(err error) error {
	call, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return err
	}
	service := cmp.Or(actionPrefixes[call.ServiceID], strings.ToLower(strings.ReplaceAll(call.ServiceID, " ", "")))
	action := service + ":" + call.OperationName
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return &Error{action, answer.ErrorCode(), answer.ErrorMessage()}
	}
	return fmt.Errorf("%s got no answer from AWS: %w; check your network, HTTPS_PROXY and --region", action, call.Err)
}

func codeAndMessage(err error) (code, message string) {
	if response, ok := errors.AsType[smithy.APIError](err); ok {
		return response.ErrorCode(), strings.ToLower(response.ErrorMessage())
	}
	return "", ""
}

// IsDenied reports whether a policy forbids the call, before or after Explain.
func IsDenied(err error) bool {
	refusal, ok := errors.AsType[*Error](Explain(err))
	return ok && refusal.Denied()
}

// HasCode reports whether AWS refused the call with exactly that code.
func HasCode(err error, code string) bool {
	response, _ := codeAndMessage(err)
	return response == code
}

// IsMissing reports whether the call named a resource that does not exist.
func IsMissing(err error) bool {
	code, message := codeAndMessage(err)
	return strings.Contains(code, "NotFound") || code == "NoSuchEntity" || code == "Gateway.NotAttached" ||
		code == "InvalidInstanceType" || code == "ValidationError" && strings.Contains(message, "not found")
}

// IgnoreMissing returns nil if the call named a resource that does not exist, and otherwise the error.
func IgnoreMissing(err error) error {
	if IsMissing(err) {
		return nil
	}
	return err
}

// Exists reports whether the resource to create already exists. That happens on a retry after the first response was lost.
func Exists(err error) bool {
	code, message := codeAndMessage(err)
	return strings.Contains(code, "AlreadyExists") || strings.HasSuffix(code, ".Duplicate") ||
		code == "Resource.AlreadyAssociated" || code == "ResourceInUseException" && strings.Contains(message, "already")
}

// IsNotYetVisible reports whether the call may have failed because a new resource is not visible to this service yet.
func IsNotYetVisible(err error) bool {
	code, message := codeAndMessage(err)
	invalid := strings.HasPrefix(code, "Invalid") || code == "ValidationError"
	namesIAM := slices.ContainsFunc([]string{"role", "principal", "instance profile", "instanceprofile"}, func(word string) bool {
		return strings.Contains(message, word)
	})
	return IsMissing(err) || invalid && namesIAM
}

// IsBusy reports whether the resource to delete or change is still in use.
func IsBusy(err error) bool {
	code, _ := codeAndMessage(err)
	return code == "DependencyViolation" || code == "DeleteConflict" || strings.HasSuffix(code, ".InUse") ||
		strings.HasPrefix(code, "ResourceInUse") || code == "ScalingActivityInProgress"
}
