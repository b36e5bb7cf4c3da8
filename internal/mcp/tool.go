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

// add offers an operation as a tool. Package manage enforces its scope.
func add[In, Out any](server *sdk.Server, t tool, run operation[In, Out]) {
	input := schemaOf[In](false)
	server.AddTool(&sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description,
		// A client may keep an output schema across an upgrade that adds fields.
		InputSchema: input, OutputSchema: schemaOf[Out](true),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: t.effect == reads, DestructiveHint: new(t.effect == overwrites), IdempotentHint: t.effect != creates,
			OpenWorldHint: new(false), // no tool contacts a target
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
		var text bytes.Buffer
		if err == nil {
			err = huma.DefaultJSONFormat.Marshal(&text, out)
		}
		if err != nil {
			return refusal(err), nil
		}
		return &sdk.CallToolResult{Content: content(&text), StructuredContent: json.RawMessage(text.Bytes())}, nil
	})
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
