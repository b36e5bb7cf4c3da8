package link

import (
	"slices"
	"strings"
	"unicode"
)

// OwnRoute reports whether a path's first segment belongs to hop itself. The
// list never grows, so that an upgrade cannot shadow a link.
func OwnRoute(segment string) bool {
	switch segment {
	case "v1", "admin", "mcp", "rest", "yourls-api.php", "healthz", "readyz", "metrics",
		".well-known", "robots.txt", "favicon.ico":
		return true
	}
	return false
}

// reserved reports whether a folded first segment is one of hop's routes, or
// would pass for a page of the service.
func reserved(segment string) bool {
	switch segment {
	case "api", "assets", "login", "logout", "signin", "static":
		return true
	}
	return OwnRoute(segment)
}

// rudeWords have no innocent reading as a whole word.
var rudeWords = strings.Fields(`asshole bitch cunt faggot fuck fucker fucking kike
	motherfucker nigga nigger shit slut twat wanker whore`)

// awkwardWords may be someone's name or subject, and so an alias, but nobody
// wants to find one in a code that they did not choose.
var awkwardWords = strings.Fields(`anal anus arse ass boob chink cock coon cum dick dildo
	dyke fag fck fuk hitler jizz kkk nazi nigg penis piss porn pussy rape retard sex spic tit wank`)

// hasRudeWord looks at whole words only, so that place names pass.
func hasRudeWord(fold string) bool {
	for word := range strings.FieldsFuncSeq(fold, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(rudeWords, word) {
			return true
		}
	}
	return false
}

var (
	digitsAsLetters = strings.NewReplacer("0", "o", "1", "i", "3", "e", "4", "a", "5", "s", "7", "t")
	unfitInCodes    = slices.Concat(rudeWords, awkwardWords)
)

// FitCode reports whether a generated code, in folded form, may be issued: it
// is not reserved and spells nothing rude, even with digits read as letters.
func FitCode(fold string) bool {
	read := digitsAsLetters.Replace(fold)
	return !reserved(fold) && !slices.ContainsFunc(unfitInCodes, func(word string) bool {
		return strings.Contains(read, word)
	})
}
