package link

import (
	"strings"
	"unicode"
)

// Steers reports whether a character could steer a terminal, or reorder the text around it.
func Steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Printable replaces the characters that steer.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if Steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
