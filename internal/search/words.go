package search

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"hop/internal/link"
)

const (
	// maxWord is where a word is cut, in bytes.
	maxWord = 64
	// maxLabel is the longest label of a host. Decoding takes time by the square of the length.
	maxLabel = 63
)

// signs would become letters of the word before them.
var signs = strings.NewReplacer("™", " ™ ", "℠", " ℠ ")

// stroked has the letters whose accent Unicode does not take apart.
var stroked = map[rune]rune{'đ': 'd', 'ħ': 'h', 'ł': 'l', 'ø': 'o'}

// unspaced has the scripts that are written without spaces. Each of their
// characters is a word, so that a phrase finds any part of a text.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So,
	{R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}}, // both kana have it, so it is in neither's table
}

// appendText appends all that a search looks at. Each word follows a space, and
// a bar ends each field, so that no phrase runs from one into the next.
func appendText(text []byte, l *link.Link) []byte {
	text = append(appendWords(text, l.Name), " |"...)
	for target := range l.Targets() {
		text = append(appendWords(text, Readable(target)), " |"...)
	}
	text = append(appendWords(text, l.Title), " |"...)
	for _, tag := range l.Tags {
		text = append(appendWords(text, tag), " |"...)
	}
	return text
}

// Readable undoes the percent-escapes and the punycode of a URL.
func Readable(url string) string {
	if strings.Contains(url, "xn--") {
		url = decodeLabels(url)
	}
	if !strings.Contains(url, "%") {
		return url
	}
	return strings.ToValidUTF8(string(link.AppendUnescaped(nil, []byte(url))), " ")
}

func decodeLabels(url string) string {
	var done strings.Builder
	for {
		at := strings.Index(url, "xn--")
		if at < 0 {
			return done.String() + url
		}
		rest := strings.TrimLeft(url[at:], "abcdefghijklmnopqrstuvwxyz0123456789-")
		label := url[at : len(url)-len(rest)]
		if len(label) <= maxLabel {
			if decoded, err := idna.Punycode.ToUnicode(label); err == nil {
				label = decoded
			}
		}
		done.WriteString(url[:at])
		done.WriteString(label)
		url = rest
	}
}

// appendWords appends the runs of letters and digits in a field, in lower case
// and without the accents of Latin letters.
func appendWords(text []byte, field string) []byte {
	for i := range len(field) {
		if field[i] >= utf8.RuneSelf {
			field = link.Fold(norm.NFKC.String(signs.Replace(field)))
			break
		}
	}
	length := 0    // of the current word
	latin := false // whether that ends with a Latin letter
	for _, r := range field {
		if length > 0 && latin && r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) {
			continue
		}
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
			r = cmp.Or(stroked[r], r)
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
		if latin = 'a' <= r && r <= 'z'; alone {
			length = 0
		}
	}
	return text
}
