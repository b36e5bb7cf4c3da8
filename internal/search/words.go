package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"hop/internal/link"
)

// maxWord is where a word is cut, in bytes.
const maxWord = 64

// unspaced has the scripts that are written without spaces. Each of their
// characters is a word, so that a phrase finds any part of a text.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So,
}

// appendText appends all that a search looks at. Each word follows a space, and
// a bar ends each field, so that no phrase runs from one into the next.
func appendText(text []byte, l *link.Link) []byte {
	text = append(appendWords(text, l.Name), " |"...)
	text = append(appendWords(text, readable(l.Target)), " |"...)
	text = append(appendWords(text, l.Title), " |"...)
	for _, tag := range l.Tags {
		text = append(appendWords(text, tag), " |"...)
	}
	return text
}

// readable undoes the percent-escapes and the punycode of a URL.
func readable(url string) string {
	for at := 0; ; {
		i := strings.Index(url[at:], "xn--")
		if i < 0 {
			break
		}
		at += i
		rest := strings.TrimLeft(url[at:], "abcdefghijklmnopqrstuvwxyz0123456789-")
		label := url[at : len(url)-len(rest)]
		if decoded, err := idna.Punycode.ToUnicode(label); err == nil {
			label = decoded
		}
		url, at = url[:at]+label+rest, at+len(label)
	}
	if !strings.Contains(url, "%") {
		return url
	}
	return strings.ToValidUTF8(string(link.AppendUnescaped(nil, []byte(url))), " ")
}

// appendWords appends the runs of letters and digits in a field, in lower case
// and without the accents of Latin letters.
func appendWords(text []byte, field string) []byte {
	for i := range len(field) {
		if field[i] >= utf8.RuneSelf {
			field = link.Fold(norm.NFKC.String(field))
			break
		}
	}
	length := 0 // of the current word
	for _, r := range field {
		alone := false
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		case 'A' <= r && r <= 'Z':
			r += 'a' - 'A'
		case r < utf8.RuneSelf:
			length = 0
			continue
		case unicode.Is(unicode.Latin, r):
			r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		case unicode.In(r, unspaced...):
			alone, length = true, 0
		case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			length = 0
			continue
		}
		if length == 0 {
			text = append(text, ' ')
		}
		if length += utf8.RuneLen(r); length <= maxWord {
			text = utf8.AppendRune(text, r)
		}
		if alone {
			length = 0
		}
	}
	return text
}
