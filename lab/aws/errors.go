package aws

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// service is named as in IAM actions.
type service string

const (
	ec2         service = "ec2"
	iam         service = "iam"
	eks         service = "eks"
	ssm         service = "ssm"
	autoscaling service = "autoscaling"
	logs        service = "logs"
	kms         service = "kms"
	elb         service = "elasticloadbalancing"
)

// hasTarget reports whether the service takes JSON, with the action in the header X-Amz-Target.
func (s service) hasTarget() bool { return s == ssm || s == kms || s == logs }

// apiError is an error as AWS sends it.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func refuse(code, format string, args ...any) *apiError {
	status := http.StatusBadRequest
	switch code {
	case "ResourceNotFoundException":
		status = http.StatusNotFound
	case "ResourceInUseException":
		status = http.StatusConflict
	}
	return &apiError{status, code, fmt.Sprintf(format, args...)}
}

// asAPIError converts any error to an API error. The lab's own failures get a status that the SDK does not retry.
func asAPIError(err error) *apiError {
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return refusal
	}
	return &apiError{http.StatusNotImplemented, "LabFailure", err.Error()}
}

func (s service) throttled() error {
	switch s {
	case ec2:
		return &apiError{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."}
	case eks:
		return &apiError{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"}
	case ssm, kms, logs:
		return refuse("ThrottlingException", "Rate exceeded")
	}
	return refuse("Throttling", "Rate exceeded")
}

func (s service) denied(action string) error {
	message := fmt.Sprintf("User: arn:aws:iam::%s:user/operator is not authorized to perform: "+
		"%s because no identity-based policy allows the %[2]s action", accountID, action)
	switch s {
	case ec2:
		return &apiError{http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation. " + message}
	case eks:
		return &apiError{http.StatusForbidden, "AccessDeniedException", message}
	case ssm, kms, logs:
		return refuse("AccessDeniedException", "%s", message)
	}
	return &apiError{http.StatusForbidden, "AccessDenied", message}
}

// respond writes a result or an error in the service's protocol.
func (s service) respond(w http.ResponseWriter, result any, err error) {
	status := http.StatusOK
	if err != nil {
		e := asAPIError(err)
		status = e.status
		switch s {
		case eks, ssm, kms, logs:
			w.Header().Set("X-Amzn-Errortype", e.code)
			result = object{"__type": e.code, "message": e.message}
		case ec2:
			result = record("Response", "Errors/Error/Code", e.code, "Errors/Error/Message", e.message, "RequestID", "lab")
		default:
			result = record("ErrorResponse", "Error/Type", "Sender", "Error/Code", e.code, "Error/Message", e.message, "RequestId", "lab")
		}
	}
	kind, encode := "application/json", json.NewEncoder(w).Encode
	if s != eks && !s.hasTarget() {
		kind, encode = "text/xml", xml.NewEncoder(w).Encode
	}
	w.Header().Set("Content-Type", kind)
	w.WriteHeader(status)
	_ = encode(result)
}

// object is a JSON response that the lab only writes and never reads.
type object = map[string]any

func lastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
