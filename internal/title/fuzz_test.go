package title

import (
	"html"
	"strings"
	"testing"

	"hop/internal/link"
)

func FuzzTitle(f *testing.F) {
	for _, seed := range []string{"<!-- <title>no</title> --><TITLE> Tea &amp;\n\x00cake\xff</title>", "<svg><title>a</title>", "<title>&#0;&#x1b;cut"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, page string) {
		got := titleIn(strings.NewReader(page))
		if stored, err := link.ParseTitle(got); stored != got || err != nil || strings.ContainsAny(got, "\r\n\t") {
			t.Fatalf("%q gives %q, which is unfit for a link: %v", page, got, err)
		}
		if again := titleIn(strings.NewReader("<title>" + html.EscapeString(got) + "</title>")); again != got {
			t.Fatalf("%q comes back as %q", got, again)
		}
	})
}
