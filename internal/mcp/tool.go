package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hop/internal/api"
	"hop/internal/manage"
)

// effect is what a tool does to links. Its hints follow from it.
type effect int

const (
	reads effect = iota
	creates
	overwrites
)

type tool struct {
	name, title, description string
	effect                   effect
}

type operation[In, Out any] func(context.Context, manage.Actor, In) (*Out, error)

// add offers an operation whose result is JSON.
func add[In, Out any](server *sdk.Server, t tool, run operation[In, Out]) {
	// A client may keep an output schema across an upgrade that adds fields.
	offer(server, t, schemaOf[Out](true), asJSON, run)
}

// offer makes a tool of an operation. Package manage enforces its scope. The
// output schema is nil for a result that has no structure.
func offer[In, Out any](server *sdk.Server, t tool, output any, present func(*Out) (*sdk.CallToolResult, error), run operation[In, Out]) {
	input := schemaOf[In](false)
	server.AddTool(&sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description,
		InputSchema: input, OutputSchema: output,
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: t.effect == reads, DestructiveHint: new(t.effect == overwrites), IdempotentHint: t.effect != creates,
			// The server may fetch a new link's page for its title.
			OpenWorldHint: new(t.effect == creates),
		},
	}, func(ctx context.Context, request *sdk.CallToolRequest) (result *sdk.CallToolResult, _ error) {
		// This is a goroutine of the SDK, where a panic would end the process.
		defer func() {
			if cause := recover(); cause != nil {
				result = refusal(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		in, err := parse[In](input, request.Params.Arguments)
		if err != nil {
			return refusal(err), nil
		}
		actor, _ := ctx.Value(actorKey{}).(manage.Actor)
		out, err := run(ctx, actor, in)
		if err == nil {
			result, err = present(out)
		}
		if err != nil {
			return refusal(err), nil
		}
		return result, nil
	})
}

func asJSON[Out any](out *Out) (*sdk.CallToolResult, error) {
	var text bytes.Buffer
	err := huma.DefaultJSONFormat.Marshal(&text, out)
	return &sdk.CallToolResult{Content: content(&text), StructuredContent: json.RawMessage(text.Bytes())}, err
}

// asImage gives an SVG as text, because few models take it as an image.
func asImage(image *manage.Image) (*sdk.CallToolResult, error) {
	if image.Type == "image/svg+xml" {
		return &sdk.CallToolResult{Content: content(bytes.NewBuffer(image.Data))}, nil
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{MIMEType: image.Type, Data: image.Data}}}, nil
}

// refusal has the API's problem document as its text. What is the server's
// fault is thereby logged, and not shown.
func refusal(err error) *sdk.CallToolResult {
	problem := newRecording()
	api.WriteProblem(problem, err)
	return &sdk.CallToolResult{Content: content(&problem.Buffer), IsError: true}
}

func content(text *bytes.Buffer) []sdk.Content {
	return []sdk.Content{&sdk.TextContent{Text: strings.TrimSpace(text.String())}}
}
