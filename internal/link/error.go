package link

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Kind classifies an Error. The values are part of the API, where they appear
// as the type of a problem document.
type Kind string

// The kinds of Error.
const (
	Invalid       Kind = "invalid"
	Reserved      Kind = "reserved"
	BlockedTarget Kind = "blocked"
	Unauthorized  Kind = "unauthorized"
	Forbidden     Kind = "forbidden"
	RateLimited   Kind = "rate-limited"
	Conflict      Kind = "conflict"
	NotFound      Kind = "not-found"
	Gone          Kind = "gone"
	Taken         Kind = "alias-taken"
	KeyReused     Kind = "idempotency-key-reused"
	Unavailable   Kind = "unavailable"
)

// Error is a refusal that can be shown to the user who caused it.
type Error struct {
	Kind Kind
	// Field names the input at fault, if one is.
	Field string
	// Detail names the cause and the way out.
	Detail string
	// RetryAfter is set for RateLimited.
	RetryAfter time.Duration
	// Cause is for the operator's log only.
	Cause error
}

// Errorf returns an Error with a formatted Detail.
func Errorf(kind Kind, field, format string, args ...any) error {
	return &Error{Kind: kind, Field: field, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	switch {
	case e.Cause != nil:
		return fmt.Sprintf("%s (%v)", e.Detail, e.Cause)
	case e.Field != "":
		return e.Field + ": " + e.Detail
	}
	return e.Detail
}

func (e *Error) Unwrap() error { return e.Cause }

// InField returns err as the fault of another field.
func InField(field string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Kind: e.Kind, Field: field, Detail: e.Detail}
	}
	return err
}

// Failures has an error, or nil, for each item of a request that has partly succeeded.
type Failures []error

func (f Failures) Error() string { return cmp.Or(f...).Error() }

// OrNil returns nil if nothing has failed.
func (f Failures) OrNil() error {
	if cmp.Or(f...) == nil {
		return nil
	}
	return f
}

// KindOf returns the Kind of the Error in err's chain, or "".
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}
