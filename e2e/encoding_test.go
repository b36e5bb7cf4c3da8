package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestBodyMayHaveAByteOrderMarkButMustBeUTF8(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	marked := s.API(t, http.MethodPost, "/v1/links", "\ufeff"+`{"url": "https://example.com/é"}`).WantLink(t, http.StatusCreated)
	equal(t, "target", marked.URL, "https://example.com/%C3%A9")

	latin1 := s.API(t, http.MethodPost, "/v1/links", `{"url": "https://example.com/`+"\xe9"+`"}`).WantProblem(t, http.StatusBadRequest, "invalid")
	if !strings.Contains(latin1.Detail, "UTF-8") {
		t.Errorf("the detail does not name the cause: %s", latin1.Detail)
	}
}
