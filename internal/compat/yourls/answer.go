package yourls

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"hop/internal/compat"
	"hop/internal/link"
)

// answer has the members of every action's answer.
type answer struct {
	XMLName         xml.Name `json:"-" xml:"root"`
	Status          string   `json:"status,omitempty" xml:"status,omitempty"`
	Code            string   `json:"code,omitempty" xml:"code,omitempty"`
	Message         string   `json:"message,omitempty" xml:"message,omitempty"`
	ErrorCode       string   `json:"errorCode,omitempty" xml:"errorCode,omitempty"`
	StatusCode      string   `json:"statusCode" xml:"statusCode"`
	URL             *created `json:"url,omitempty" xml:"url"`
	Keyword         string   `json:"keyword,omitempty" xml:"keyword,omitempty"`
	ShortURL        string   `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	LongURL         string   `json:"longurl,omitempty" xml:"longurl,omitempty"`
	Title           *string  `json:"title,omitempty" xml:"title"`
	Link            *entry   `json:"link,omitempty" xml:"link"`
	Links           entries  `json:"links,omitempty" xml:"links,omitempty"`
	Stats           *totals  `json:"stats,omitempty" xml:"stats"`
	DatabaseStats   *totals  `json:"db-stats,omitempty" xml:"db-stats"`
	Version         string   `json:"version,omitempty" xml:"version,omitempty"`
	DatabaseVersion string   `json:"db_version,omitempty" xml:"db_version,omitempty"`

	// status is zero for 200.
	status int
	simple string
}

// created is a new link. Its IP, like an entry's, is empty: hop keeps no address.
type created struct {
	Keyword string `json:"keyword" xml:"keyword"`
	URL     string `json:"url" xml:"url"`
	Title   string `json:"title" xml:"title"`
	Date    string `json:"date" xml:"date"`
	IP      string `json:"ip" xml:"ip"`
}

// entry is a link in statistics.
type entry struct {
	ShortURL  string `json:"shorturl" xml:"shorturl"`
	URL       string `json:"url" xml:"url"`
	Title     string `json:"title" xml:"title"`
	Timestamp string `json:"timestamp" xml:"timestamp"`
	IP        string `json:"ip" xml:"ip"`
	Clicks    int64  `json:"clicks" xml:"clicks"`
}

type totals struct {
	Links  int   `json:"total_links" xml:"total_links"`
	Clicks int64 `json:"total_clicks" xml:"total_clicks"`
}

// entries are written as members link_1, link_2 and so on, in that order.
type entries []entry

func entryName(i int) string { return "link_" + strconv.Itoa(i+1) }

func (list entries) MarshalJSON() ([]byte, error) {
	data := []byte("{")
	for i, e := range list {
		if i > 0 {
			data = append(data, ',')
		}
		member, err := json.Marshal(e)
		if err != nil {
			return nil, err
		}
		data = fmt.Appendf(data, "%q:%s", entryName(i), member)
	}
	return append(data, '}'), nil
}

func (list entries) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	err := encoder.EncodeToken(start)
	for i, e := range list {
		err = cmp.Or(err, encoder.EncodeElement(e, xml.StartElement{Name: xml.Name{Local: entryName(i)}}))
	}
	return cmp.Or(err, encoder.EncodeToken(start.End()))
}

// format is how an answer is written. A callback has been checked.
type format struct{ name, callback string }

var callbackName = regexp.MustCompile(`^[A-Za-z0-9_$.]{1,128}$`)

// formatOf returns a format even with an error, in which to send that.
func formatOf(params compat.Params) (format, error) {
	f := format{cmp.Or(params.Get("format"), "xml"), cmp.Or(params.Get("callback"), params.Get("jsonp"))}
	if f.name == "jsonp" && !callbackName.MatchString(f.callback) {
		return format{name: "json"}, link.Errorf(link.Invalid, "callback", "a callback is 1 to 128 of A-Z, a-z, 0-9, _, $ and .")
	}
	return f, nil
}

// send takes a format that it does not know for simple. Numbers and text cannot fail to be encoded.
func (f format) send(w http.ResponseWriter, a *answer) {
	status := cmp.Or(a.status, http.StatusOK)
	a.StatusCode = strconv.Itoa(status)
	switch f.name {
	case "json":
		body, _ := json.Marshal(a)
		compat.Send(w, status, "application/json", body)
	case "jsonp":
		body, _ := json.Marshal(a)
		compat.Send(w, status, "application/javascript; charset=utf-8", fmt.Appendf(nil, "%s(%s)", f.callback, body))
	case "xml":
		body, _ := xml.Marshal(a)
		compat.Send(w, status, "application/xml; charset=utf-8", append([]byte(xml.Header), body...))
	default:
		compat.Send(w, status, "text/plain; charset=utf-8", []byte(a.simple))
	}
}
