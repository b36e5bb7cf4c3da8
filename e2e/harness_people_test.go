package e2e

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

const usualPassphrase = "a long enough password"

// Desk is somebody's cookies, for using the console over plain HTTP. It follows no redirect.
type Desk struct {
	server *Server
	jar    *cookiejar.Jar
	// Header is sent with each request.
	Header http.Header
}

// NewDesk has nobody signed in.
func (s *Server) NewDesk() *Desk {
	jar, _ := cookiejar.New(nil) // it never fails
	return &Desk{s, jar, http.Header{}}
}

// At returns the same cookies in front of another node.
func (d *Desk) At(node *Server) *Desk { return &Desk{node, d.jar, d.Header} }

// Copy returns a desk with the cookies that this one has now.
func (d *Desk) Copy() *Desk {
	other, console := d.server.NewDesk(), behindProxy("/admin/")
	other.jar.SetCookies(console, d.jar.Cookies(console))
	return other
}

// behindProxy is where the jar takes a path to be, so that nodes share cookies and Secure ones are sent.
func behindProxy(path string) *url.URL {
	path, _, _ = strings.Cut(path, "?")
	return &url.URL{Scheme: "https", Host: "short.example", Path: path}
}

// Try gets a page, or posts to it if there are fields, given as names and values in turn.
func (d *Desk) Try(path string, fields ...string) (Response, error) {
	r := &http.Request{Method: http.MethodGet, Header: d.Header.Clone()}
	form := url.Values{}
	for ; len(fields) > 1; fields = fields[2:] {
		form.Add(fields[0], fields[1])
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for _, cookie := range d.jar.Cookies(behindProxy(path)) {
		r.AddCookie(cookie)
	}
	answer, err := d.server.Try(Request{Method: r.Method, Path: path, Header: r.Header, Body: form.Encode()})
	d.jar.SetCookies(behindProxy(path), answer.Cookies())
	return answer, err
}

// Send is Try for a request that must be answered.
func (d *Desk) Send(t *testing.T, path string, fields ...string) Response {
	t.Helper()
	answer, err := d.Try(path, fields...)
	must(t, err)
	return answer
}

// Read returns a page that must show.
func (d *Desk) Read(t *testing.T, path string) string {
	t.Helper()
	return d.Send(t, path).Want(t, http.StatusOK).Body
}

// Submit posts a form that must be accepted, and returns where it leads.
func (d *Desk) Submit(t *testing.T, path string, fields ...string) string {
	t.Helper()
	return d.Send(t, path, fields...).Want(t, http.StatusSeeOther).Header.Get("Location")
}

// SignIn sends the form, whatever comes of it.
func (d *Desk) SignIn(t *testing.T, email, password string) Response {
	t.Helper()
	return d.Send(t, "/admin/signin", "do", "signin", "email", email, "password", password)
}

// SignedIn reports whether the console lets the desk in.
func (d *Desk) SignedIn(t *testing.T) bool {
	t.Helper()
	return strings.HasPrefix(d.Submit(t, "/admin/"), "/admin/w/")
}

// Cookies returns those that an answer sets.
func (r Response) Cookies() []*http.Cookie { return (&http.Response{Header: r.Header}).Cookies() }

var passPattern = regexp.MustCompile(`(/go)?/admin/join\?token=[A-Z2-7]+`)

// passIn returns the path of the set-up, invitation or reset link in a text.
func passIn(t *testing.T, text string) string {
	t.Helper()
	path := passPattern.FindString(text)
	if path == "" {
		t.Fatalf("there is no link to join in %.2000s", text)
	}
	return path
}

// joining is the form of a pass. The person's name is the first part of the address.
func joining(email, password string) []string {
	name, _, _ := strings.Cut(email, "@")
	return []string{"do", "join", "email", email, "name", name, "password", password}
}

// FirstAdmin sets the console up for admin@example.com.
func (s *Server) FirstAdmin(t *testing.T) *Desk {
	t.Helper()
	d := s.NewDesk()
	d.Submit(t, passIn(t, s.Output()), joining("admin@example.com", usualPassphrase)...)
	return d
}

func workspacePage(workspace, name string) string { return "/admin/w/" + workspace + "/" + name }

// Invite returns the path of an invitation.
func (d *Desk) Invite(t *testing.T, workspace, email, role string) string {
	t.Helper()
	return passIn(t, d.Send(t, workspacePage(workspace, "members"), "do", "invite", "email", email, "role", role).Want(t, http.StatusOK).Body)
}

// Admit invites somebody, and returns their desk once they have joined.
func (d *Desk) Admit(t *testing.T, workspace, email, role string) *Desk {
	t.Helper()
	other := d.server.NewDesk()
	other.Submit(t, d.Invite(t, workspace, email, role), joining(email, usualPassphrase)...)
	return other
}

// PersonID reads a person's id from a list of members or people.
func (d *Desk) PersonID(t *testing.T, list, email string) string {
	t.Helper()
	found := regexp.MustCompile(`name="id" value="(\d+)"[^@]*?name="label" value="` + regexp.QuoteMeta(email)).FindStringSubmatch(html.UnescapeString(d.Read(t, list)))
	if found == nil {
		t.Fatalf("%s does not list %s", list, email)
	}
	return found[1]
}
