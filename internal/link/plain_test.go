package link

import (
	"math/rand/v2"
	"testing"
)

func TestPlainTargetsAreWhatTheParserGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(pieces ...string) (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	plain := 0
	for range 100_000 {
		raw := "https://" + draw("a", "example", "com", ".", ".", "-", "xn--", "0x", "1", "A", ":443", "@") + "/" +
			draw("a", "/", ".", "..", "%2e", "%2E", "%", "%41", "?", "#", "C:", "&=+", "~!$()*,;@", "'", "^", "|", "\\", " ", "é")
		if got, ok := plainTarget(raw); ok {
			plain++
			if want, err := (Schemes{}).parseTarget(raw); got != want || err != nil {
				t.Fatalf("%q: got %+v, and the parser %+v, %v", raw, got, want, err)
			}
		}
	}
	if plain < 1000 {
		t.Errorf("only %d of the URLs were plain", plain)
	}
}
