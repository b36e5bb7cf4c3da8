package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestCommittedDocumentIsCurrent(t *testing.T) {
	const path = "../../docs/openapi.json"
	served := httptest.NewRecorder()
	handler(nil, newConfig("v1", "http://localhost:8080")).ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/v1/openapi.json", nil))
	var want bytes.Buffer
	if err := json.Indent(&want, append(served.Body.Bytes(), '\n'), "", "  "); err != nil || served.Code != http.StatusOK {
		t.Fatalf("status %d, error %v", served.Code, err)
	}
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// Git may check the file out with Windows line ends.
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want.Bytes()) {
		t.Error("docs/openapi.json is out of date; regenerate it with: go test ./internal/api -update")
	}
}
