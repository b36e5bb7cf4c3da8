package e2e

import (
	"encoding/xml"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// YOURLS posts a form to /yourls-api.php, with the key as its signature.
func (s *Server) YOURLS(t *testing.T, form string) Response {
	t.Helper()
	return s.Do(t, Request{
		Method: http.MethodPost, Path: "/yourls-api.php", Body: "signature=" + s.Key + "&" + form,
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	})
}

func TestYOURLSActions(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *Server) {
		const title = `</title><b>"x"</b> & ]]>`
		made := s.YOURLS(t, "action=shorturl&keyword=one&url="+page+"&title="+url.QueryEscape(title)).Want(t, http.StatusOK)
		type newLink struct {
			XMLName  xml.Name `xml:"root"`
			Status   string   `xml:"status"`
			ShortURL string   `xml:"shorturl"`
			Title    string   `xml:"url>title"`
		}
		var got newLink
		must(t, xml.Unmarshal([]byte(made.Body), &got))
		equal(t, "the answer", got, newLink{xml.Name{Local: "root"}, "success", "https://short.example/one", title})

		var form strings.Builder
		parts := multipart.NewWriter(&form)
		for name, value := range map[string]string{"signature": s.Key, "action": "shorturl", "url": otherPage} {
			must(t, parts.WriteField(name, value))
		}
		must(t, parts.Close())
		short := s.Do(t, Request{
			Method: http.MethodPost, Path: "/yourls-api.php?format=simple", Body: form.String(), Header: http.Header{"Content-Type": {parts.FormDataContentType()}},
		}).Want(t, http.StatusOK).Body
		equal(t, "the same target's link", s.YOURLS(t, "action=shorturl&format=simple&url="+otherPage).Body, short)
		equal(t, "the target", s.Do(t, Request{Path: "/yourls-api.php?action=expand&format=simple&signature=" + s.Key + "&shorturl=" + short}).Body, otherPage)

		s.Click(t, 2, "one")
		s.AwaitClicks(t, "one", 2)
		one := `{"shorturl":"https://short.example/one","url":"` + page + `","title":` + encode(title) +
			`,"timestamp":"` + s.Get(t, "one").CreatedAt.Format(time.DateTime) + `","ip":"","clicks":2}`
		s.Block(t, "bad.example")
		for _, c := range []struct {
			form   string
			status int
			want   string
		}{
			{"action=expand&shorturl=one", 200, `"keyword":"one","shorturl":"https://short.example/one","longurl":"` + page + `"`},
			{"action=url-stats&shorturl=one", 200, `"statusCode":"200","link":` + one},
			{"action=stats&limit=1", 200, `"links":{"link_1":` + one + `},"stats":{"total_links":2,"total_clicks":2}`},
			{"action=stats&limit=5&filter=last", 200, `"link_2":` + one},
			{"action=stats&limit=5&filter=bottom&start=1", 200, `{"link_1":` + one + `}`},
			{"action=stats", 200, `"statusCode":"200","stats":`},
			{"action=stats&limit=2&format=xml", 200, `<clicks>2</clicks></link_1><link_2><shorturl>` + short},
			{"action=db-stats", 200, `"db-stats":{"total_links":2,"total_clicks":2}`},
			{"action=db-stats&format=xml", 200, `</statusCode><db-stats><total_links>2</total_links>`},
			{"action=version&db=1", 200, `"version":"1.10.0","db_version":"507"`},
			{"action=version&format=jsonp&callback=app.done", 200, `app.done({"`},
			{"action=shorturl&url=" + page + "&keyword=ONE", 400, `"status":"fail","code":"error:keyword"`},
			{"action=shorturl&url=" + page + "&keyword=admin", 400, `"code":"error:keyword"`},
			{"action=shorturl&url=https://bad.example/", 400, `"code":"error:nourl"`},
			{"action=shorturl&url=" + page + "/new&format=jsonp&callback=alert(1)//", 400, `{"status":"fail","message":"callback: `},
			{"action=expand&shorturl=two", 404, `"errorCode":"404"`},
			{"action=stats&limit=1001", 400, `from 1 to 1000`},
			{"action=stats&limit=1&start=-1", 400, `"errorCode":"400"`},
			{"action=stats&limit=1&filter=rand", 400, `use top, bottom or last`},
			{"action=delete", 400, `"errorCode":"400"`},
			{"action=version&signature=wrong", 403, `"errorCode":"403"`},
			{"action=version&signature=&username=a&password=b", 403, `no username or password`},
			{"action=version&timestamp=1", 403, `time-limited`},
		} {
			answer := s.YOURLS(t, "format=json&"+c.form)
			equal(t, "the status of "+c.form, answer.Status, c.status)
			contains(t, "the answer to "+c.form, answer.Body, c.want)
		}
		equal(t, "the number of links", len(strings.Fields(s.Listed(t, ""))), 2)
		equal(t, "a simple refusal", s.YOURLS(t, "action=shorturl&format=simple").Want(t, http.StatusBadRequest).Body, "")
		text := s.YOURLS(t, "action=stats&limit=<b>&format=html").Want(t, http.StatusBadRequest)
		equal(t, "the type of text", text.Header.Get("Content-Type")+" "+text.Header.Get("X-Content-Type-Options"), "text/plain; charset=utf-8 nosniff")
	})
}
