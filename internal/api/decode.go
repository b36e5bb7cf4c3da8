package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"hop/internal/link"
)

func unmarshal(data []byte, into any) error {
	data, err := asUTF8(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// asUTF8 takes off a byte order mark, which Windows editors write. It refuses
// other encodings, whose bytes the decoder would silently replace.
func asUTF8(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("this is not UTF-8; save or send it in that encoding")
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// decodeStrictly refuses unknown fields, and words its errors for users.
func decodeStrictly[T any](data []byte, into *T) error {
	data, err := asUTF8(data)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(into); err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
			err = errors.New("there is more after its end")
		}
	}
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return link.Errorf(link.Invalid, mismatch.Field, "a JSON %.40s does not belong here; see /v1/openapi.json", mismatch.Value)
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return link.Errorf(link.Invalid, strings.Trim(field[:min(len(field), 100)], `"`), "this request has no such field; see /v1/openapi.json")
	}
	return link.Errorf(link.Invalid, "", "the JSON cannot be read: %.200s", err.Error())
}

// faultInRules names a link's first malformed rule, which the JSON decoder does not, or returns nil.
func faultInRules(body []byte) error {
	var parts struct {
		Rules []json.RawMessage `json:"rules"`
	}
	_ = unmarshal(body, &parts) // without a list, no rule is at fault
	for i, part := range parts.Rules {
		if e, ok := errors.AsType[*link.Error](decodeStrictly(part, new(link.Rule))); ok {
			return link.InField(strings.TrimSuffix(fmt.Sprintf("rules[%d].%s", i, e.Field), "."), e)
		}
	}
	return nil
}
