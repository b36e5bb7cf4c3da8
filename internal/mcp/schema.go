package mcp

import (
	"encoding/json"
	"errors"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/api"
	"hop/internal/link"
)

// schemaOf describes T as the API does, but without references, which not every
// client follows. An open schema allows fields that it does not name.
func schemaOf[T any](open bool) *huma.Schema {
	schemas := api.NewSchemas()
	var inline func(*huma.Schema) *huma.Schema
	inline = func(s *huma.Schema) *huma.Schema {
		if s.Ref != "" {
			named := *schemas.SchemaFromRef(s.Ref)
			named.Description, named.Nullable = s.Description, named.Nullable || s.Nullable
			s = &named
		}
		if open && s.Properties != nil {
			s.AdditionalProperties = nil
		}
		// JSON Schema has no such formats, and strict validators say so.
		if s.Type == huma.TypeInteger || s.Type == huma.TypeNumber {
			s.Format = ""
		}
		if s.Items != nil {
			s.Items = inline(s.Items)
		}
		for name, property := range s.Properties {
			s.Properties[name] = inline(property)
		}
		return s
	}
	return inline(schemas.Schema(reflect.TypeFor[T](), false, ""))
}

// parse checks arguments as the API checks a body. The SDK's own check would
// not say what form a time must have.
func parse[In any](schema *huma.Schema, arguments json.RawMessage) (in In, err error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	var fields map[string]any
	if json.Unmarshal(arguments, &fields) != nil {
		return in, link.Errorf(link.Invalid, "", "the arguments must be a JSON object")
	}
	var found huma.ValidateResult
	huma.Validate(api.NewSchemas(), schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, fields, &found)
	if finding, ok := errors.AsType[*huma.ErrorDetail](errors.Join(found.Errors...)); ok {
		return in, link.Errorf(link.Invalid, finding.Location, "%s; see the tool's input schema", finding.Message)
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return in, link.Errorf(link.Invalid, "", "the arguments cannot be read: %.200s", err.Error())
	}
	return in, nil
}
