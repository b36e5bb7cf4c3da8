package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hop/internal/testbed"
)

// mcpAgent is the SDK's client.
type mcpAgent struct{ *mcp.ClientSession }

// agentTransport adds headers to each request.
type agentTransport struct {
	http.RoundTripper
	header http.Header
}

func (a agentTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, a.header)
	r.Host = a.header.Get("Host")
	return a.RoundTripper.RoundTrip(r)
}

func connectAgent(t *testing.T, s *Server, path, key string, extra http.Header) mcpAgent {
	t.Helper()
	client, header := *s.client, http.Header{"Authorization": {"Bearer " + key}}
	maps.Copy(header, extra)
	client.Transport = agentTransport{client.Transport, header}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + path, HTTPClient: &client}, nil)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return mcpAgent{session}
}

func (a mcpAgent) call(t *testing.T, tool, arguments string, wantError bool) (text, structured string) {
	t.Helper()
	result, err := a.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	must(t, err)
	if text = result.Content[0].(*mcp.TextContent).Text; result.IsError != wantError {
		t.Fatalf("%s %s: isError is %v: %s", tool, arguments, result.IsError, text)
	}
	return text, encode(result.StructuredContent)
}

// use returns a tool's structured output.
func (a mcpAgent) use(t *testing.T, tool, arguments string) string {
	t.Helper()
	_, structured := a.call(t, tool, arguments, false)
	return structured
}

// rpcRequest is a message to /mcp without a client.
func rpcRequest(key, body string) Request {
	return Request{Method: http.MethodPost, Path: "/mcp", Key: key, Body: body, Header: http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}}
}

func TestMCPManagesALink(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	a := connectAgent(t, s, "/mcp", s.Key, nil)
	const request = `{"url": "example.com/page", "title": "Lunch", "tags": ["food"], "expiresAt": "2999-01-01T00:00:00Z", "idempotencyKey": "one"}`
	l := decode[Link](t, a.use(t, "shorten", request))
	equal(t, "the retry's code", decode[Link](t, a.use(t, "shorten", request)).Code, l.Code)
	named := `{"code": "` + l.ShortURL + `"}`
	equal(t, "the link", encode(decode[Link](t, a.use(t, "get", named))), encode(s.Get(t, l.Code)))
	contains(t, "what is found", a.use(t, "find", `{"q": "lun"}`), l.ShortURL)
	contains(t, "what is found without arguments", a.use(t, "find", `null`), l.ShortURL)
	equal(t, "what is not found", a.use(t, "find", `{"tag": "drink"}`), `{"links":[]}`)

	s.Click(t, 2, l.Code)
	s.AwaitClicks(t, l.Code, 2)
	for arguments, want := range map[string]int{named: 2, `{}`: 2, `{"tag": "food"}`: 2, `{"tag": "drink"}`: 0, `{"domain": "` + l.Domain + `", "interval": "hour"}`: 2} {
		equal(t, "the clicks of "+arguments, decode[Stats](t, a.use(t, "statistics", arguments)).Clicks, want)
	}

	edited := decode[Link](t, a.use(t, "edit", `{"code": "`+l.Code+`", "url": "`+otherPage+`", "expiresAt": null, "tags": null}`))
	equal(t, "the absent title", edited.Title, "Lunch")
	equal(t, "whether null cleared", edited.ExpiresAt.IsZero() && len(edited.Tags) == 0, true)
	a.use(t, "disable", named)
	s.Visit(t, l.Code).Want(t, http.StatusGone)
	a.use(t, "enable", named)
	s.Visit(t, l.Code).WantRedirect(t, otherPage)
}

func TestMCPManagesACampaign(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	a := connectAgent(t, s, "/mcp", s.Key, nil)
	made := a.use(t, "shorten", `{"url": "`+page+`", "alias": "app", "forwardPath": true, "forwardQuery": true, "maxClicks": 5, "password": "sesame",
		"fallbackUrl": "example.com/over", "rules": [{"systems": ["ios"], "split": [{"url": "`+otherPage+`"}, {"url": "example.com/b", "weight": 0}]}]}`)
	for _, want := range []string{`"hasPassword":true`, `"clicksLeft":5`, `"fallbackUrl":"https://example.com/over"`} {
		contains(t, "the link", made, want)
	}
	contains(t, "the landing", a.use(t, "dry_run", `{"code": "app", "system": "iOS", "path": "/a", "query": "b=c"}`), `"url":"`+otherPage+`/a?b=c"`)
	a.use(t, "edit", `{"code": "app", "rules": null, "maxClicks": null, "password": null, "fallbackUrl": null, "forwardPath": false}`)
	s.Visit(t, "app").WantRedirect(t, page)

	svg, _ := a.call(t, "qr_code", `{"code": "app"}`, false)
	equal(t, "the SVG", svg+"\n", s.API(t, http.MethodGet, "/v1/links/app/qr", "").Body)
	result, err := a.CallTool(t.Context(), &mcp.CallToolParams{Name: "qr_code", Arguments: json.RawMessage(`{"code": "app", "format": "png", "size": 200}`)})
	must(t, err)
	image := result.Content[0].(*mcp.ImageContent)
	equal(t, "the type", image.MIMEType, "image/png")
	equal(t, "the PNG", string(image.Data), s.API(t, http.MethodGet, "/v1/links/app/qr?format=png&size=200", "").Body)
}

func TestMCPDescribesItsTools(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const reads, overwrites = "readOnly idempotent", "destructive idempotent"
	hints := map[string]string{
		"shorten": "openWorld", "find": reads, "get": reads, "statistics": reads, "dry_run": reads, "qr_code": reads,
		"edit": overwrites, "disable": overwrites, "enable": overwrites,
	}
	type schema struct{ Properties map[string]json.RawMessage }
	type document struct {
		Components struct{ Schemas map[string]schema }
	}
	schemas := decode[document](t, s.Visit(t, "v1/openapi.json").Body).Components.Schemas
	bodies := map[string]schema{"shorten": schemas["NewLink"], "edit": schemas["LinkPatch"], "dry_run": schemas["Visit"]}
	listed, err := connectAgent(t, s, "/mcp", s.Key, nil).ListTools(t.Context(), nil)
	must(t, err)
	equal(t, "the number of tools", len(listed.Tools), len(hints))
	for _, tool := range listed.Tools {
		a := tool.Annotations
		for hint, got := range map[string]bool{"readOnly": a.ReadOnlyHint, "destructive": *a.DestructiveHint, "idempotent": a.IdempotentHint, "openWorld": *a.OpenWorldHint} {
			equal(t, tool.Name+"'s hint "+hint, got, strings.Contains(hints[tool.Name], hint))
		}
		output := map[string]string{"dry_run": `"reasons"`, "qr_code": "null"}[tool.Name]
		contains(t, tool.Name+"'s output", encode(tool.OutputSchema), cmp.Or(output, `"shortUrl"`))
		equal(t, "whether "+tool.Name+" has references", strings.Contains(encode(tool), "$ref"), false)
		for field := range bodies[tool.Name].Properties {
			contains(t, tool.Name+"'s input", encode(tool.InputSchema), fmt.Sprintf("%q:{", field))
		}
	}
}

func TestMCPRefusalsNameTheWayOut(t *testing.T) {
	t.Parallel()
	s := startWithMenu(t)
	key := decode[struct{ Key string }](t, s.API(t, http.MethodPost, "/v1/keys", `{"name": "Agent", "scopes": ["read", "write"], "rateLimit": 2}`).Body).Key
	a := connectAgent(t, s, "/mcp", key, nil)
	// The API and the tools draw on one limit.
	s.Do(t, Request{Method: http.MethodPost, Path: "/v1/links", Key: key, Body: encode(NewLink{URL: page})}).Want(t, http.StatusCreated)
	for _, c := range []struct{ tool, arguments, want string }{
		{"shorten", `{"url": "example.com", "alias": "Menu"}`, "urn:hop:alias-taken"},
		{"shorten", `{"url": "example.com"}`, "2 links a minute; try again in"},
		{"shorten", `{"url": "javascript:alert(1)"}`, `"field":"url"`},
		{"shorten", `{}`, "url"},
		{"shorten", `{"url": "example.com", "slug": "a"}`, `"field":"slug"`},
		{"shorten", `{"url": "example.com", "expiresAt": "2999-01-01"}`, "RFC 3339"},
		{"edit", `{"code": "menu", "rules": [{"country": "DE", "url": "example.com"}]}`, `"field":"rules[0].country"`},
		{"edit", `{"code": "menu", "rules": [{"countries": ["Germany"], "url": "example.com"}]}`, `"field":"rules[0].countries"`},
		{"dry_run", `{"code": "menu", "address": "home"}`, "not an IP address"},
		{"qr_code", `{"code": "menu", "format": "gif"}`, "use svg or png"},
		{"find", `[]`, "must be a JSON object"},
		{"find", `{"limit": "ten"}`, `"field":"limit"`},
		{"edit", `{"code": "menu", "url": null}`, `"field":"url"`},
		{"get", `{"code": "nothing"}`, "check its spelling"},
		{"find", `{"sort": "oldest"}`, "use newest or clicks"},
		{"statistics", `{"code": "menu", "tag": "food"}`, "not both"},
	} {
		text, _ := a.call(t, c.tool, c.arguments, true)
		contains(t, c.tool+" "+c.arguments, text, c.want)
	}
}

func TestMCPBehindAProxyWithAPath(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{Flags: []string{"--base-url", "https://short.example/go/"}})
	for _, path := range []string{"/go/mcp", "/mcp"} {
		a := connectAgent(t, s, path, s.Key, http.Header{"Host": {"short.example"}, "X-Forwarded-For": {"203.0.113.9"}})
		contains(t, "the link", a.use(t, "shorten", `{"url": "example.com"}`), "https://short.example/go/")
	}
}

func TestMCPAnswersEveryRequestAtOnce(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	pong := s.Do(t, rpcRequest(s.Key, ping)).Want(t, http.StatusOK)
	equal(t, "Content-Type", pong.Header.Get("Content-Type"), "application/json")
	equal(t, "the session", pong.Header.Get("Mcp-Session-Id"), "")
	s.Do(t, rpcRequest(s.Key, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)).Want(t, http.StatusAccepted)
	s.Do(t, rpcRequest(s.Key, `{"jsonrpc": "2.0", "id": 1, "result": {}}`)).Want(t, http.StatusAccepted)
	s.Do(t, rpcRequest("", ping)).WantProblem(t, http.StatusUnauthorized, "unauthorized")
	s.Do(t, rpcRequest(s.Key, "{")).Want(t, http.StatusBadRequest)
	s.Do(t, rpcRequest(s.Key, "["+ping+"]")).WantProblem(t, http.StatusBadRequest, "invalid")
	s.Do(t, rpcRequest(s.Key, "\"\xff\"")).WantProblem(t, http.StatusBadRequest, "invalid")
	s.Do(t, rpcRequest(s.Key, ping+strings.Repeat(" ", 256<<10))).WantProblem(t, http.StatusRequestEntityTooLarge, "too-large")
	s.Do(t, Request{Path: "/mcp", Key: s.Key, Header: http.Header{"Accept": {"text/event-stream"}}}).WantProblem(t, http.StatusMethodNotAllowed, "method-not-allowed")

	listen := rpcRequest(s.Key, `{"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": {"notifications": {"toolsListChanged": true},
		"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}}`)
	listen.Header.Set("Mcp-Protocol-Version", "2026-07-28")
	listen.Header.Set("Mcp-Method", "subscriptions/listen")
	contains(t, "a subscription", s.Do(t, listen).Want(t, http.StatusOK).Body, `"result"`)
}

func TestMCPAnswerLargerThanTheServersBuffer(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	links := strings.Repeat(`,{"url": "`+page+`"}`, 1000)[1:]
	s.API(t, http.MethodPost, "/v1/links:batch", `{"links": [`+links+`]}`).Want(t, http.StatusOK)
	found := connectAgent(t, s, "/mcp", s.Key, nil).use(t, "find", `{"limit": 1000}`)
	equal(t, "the number of links", len(decode[struct{ Links []Link }](t, found).Links), 1000)
}

func TestMCPIsOnlyOnNodesWithTheAPI(t *testing.T) {
	drill(t)
	c := StartCluster(t, 0, testbed.Database(t))
	for _, role := range []string{"redirect", "worker"} {
		s := c.Add(t, "--role", role)
		s.Do(t, rpcRequest(s.Key, "{}")).Want(t, http.StatusNotFound)
	}
}
