package e2e

import (
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestFirstStartSaysWhatToDoNext(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	eventually(t, "the server suggests a command", func() bool { return strings.Contains(s.Output(), "hop add") })
	for _, fact := range []string{"listening on " + s.URL, s.Data, s.Path("admin.key")} {
		contains(t, "the output", s.Output(), fact)
	}
}

func TestStopFinishesARequestUnderWay(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	body := encode(NewLink{URL: page, Alias: "last"})
	c := s.Dial(t)
	// The interim answer proves that the server has taken the request up.
	c.Exchange(t, head(http.MethodPost, "/v1/links", s.authorization(), contentLength(body), "Expect: 100-continue")).Want(t, http.StatusContinue)
	s.Terminate(t)
	eventually(t, "the server takes no new connections", func() bool {
		probe, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address())
		if err == nil {
			_ = probe.Close()
		}
		return err != nil
	})
	c.Exchange(t, body).Want(t, http.StatusCreated)
	s.Wait(t)
	s.Restart(t)
	s.Visit(t, "last").WantRedirect(t, page)
}

func TestNewerSchemaIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	code := s.Create(t, NewLink{URL: page}).Code
	s.Stop(t)
	db := s.SQLite(t)
	execute(t, db, `INSERT INTO links_schema (version_id, is_applied) VALUES (9999, TRUE)`)
	WantRefusal(t, s.Config, "a newer hop wrote this database (schema 9999")
	execute(t, db, `DELETE FROM links_schema WHERE version_id = 9999`)
	s.Restart(t)
	s.Visit(t, code).WantRedirect(t, page)
}

func TestSecondServerOnAFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := Start(t, Config{})
	WantRefusal(t, s.Config, "another hop server is using "+s.Data)
	equal(t, "the first server's link", s.CLI(t, "add", page, "--alias", "abc").OK(t), s.URL+"/abc")
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--region=16", "--code-length=4", "--schemes=javascript", "--base-url=https://short.example/v1"} {
		name, _, _ := strings.Cut(flag, "=")
		WantRefusal(t, Config{Flags: []string{flag}}, name)
	}
}
