package api

import (
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/manage"
)

// newConfig has what the OpenAPI document says of the API as a whole.
func newConfig(version, baseURL string) huma.Config {
	config := huma.DefaultConfig("hop", version)
	config.Info.Description = "Create and manage short links. Errors are RFC 9457 problem documents."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath = "/v1/openapi", "", ""
	config.CreateHooks = nil
	config.Servers = []*huma.Server{{URL: baseURL}}
	config.Tags = []*huma.Tag{{Name: "Links"}, {Name: "Statistics"}, {Name: "Tags"}, {Name: "Domains"}, {Name: "Keys"}, {Name: "Workspaces"}, {Name: "Abuse"}}
	config.Components.Schemas = NewSchemas()
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {
		Type: "http", Scheme: "bearer",
		Description: "An API key. Each operation names the scope that it needs; installation means the admin key.",
	}}
	config.Components.Parameters = map[string]*huma.Param{"Workspace": {
		Name: WorkspaceHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "The id of the workspace in which the admin key is to act; by default the first. Any other key can name only its own.",
	}}
	problem := map[string]*huma.MediaType{problemType: {Schema: config.Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")}}
	retry := map[string]*huma.Param{"Retry-After": {Description: "Seconds to wait.", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger}}}
	config.Components.Responses = map[string]*huma.Response{}
	for _, r := range refusals {
		config.Components.Responses[r.name] = &huma.Response{Description: r.description, Content: problem}
		if r.retry {
			config.Components.Responses[r.name].Headers = retry
		}
	}
	for t, example := range examples {
		config.Components.Schemas.Schema(t, false, "").Examples = []any{json.RawMessage(example)}
	}
	config.OnAddOperation = append(config.OnAddOperation, describeCommon)
	return config
}

// examples are bodies that work. Without one, the reference makes up a value for every field.
var examples = map[reflect.Type]string{
	reflect.TypeFor[manage.NewLink]():     `{"url": "https://example.com/a/long/page", "tags": ["spring"]}`,
	reflect.TypeFor[manage.Patch]():       `{"title": "Spring sale", "expiresAt": null}`,
	reflect.TypeFor[manage.NewKey]():      `{"name": "Newsletter script", "scopes": ["read", "write"]}`,
	reflect.TypeFor[manage.NewDomain]():   `{"host": "go.example.com"}`,
	reflect.TypeFor[manage.DomainPatch](): `{"rootUrl": "https://example.com/"}`,
}

// refusals are the answers that any operation can give.
var refusals = []struct {
	status, name, description string
	retry                     bool
}{
	{"400", "Invalid", "The input is malformed, unknown or not allowed.", false},
	{"401", "Unauthorized", "The key is missing, wrong, revoked or expired.", false},
	{"403", "Forbidden", "The key lacks the scope, or the right to that workspace or domain.", false},
	{"429", "RateLimited", "Too many new links, or too many wrong keys from this address.", true},
	{"503", "Unavailable", "The database is away or busy. A write may still have happened.", true},
	{"default", "Problem", "Another refusal, such as 404 unknown, 409 taken, 410 deleted, 413 too large or 422 idempotency key reused.", false},
}

// describeCommon adds what all operations share, which huma cannot see in their types.
func describeCommon(_ *huma.OpenAPI, op *huma.Operation) {
	op.Parameters = append(op.Parameters, &huma.Param{Ref: "#/components/parameters/Workspace"})
	for _, r := range refusals {
		op.Responses[r.status] = &huma.Response{Ref: "#/components/responses/" + r.name}
	}
}
