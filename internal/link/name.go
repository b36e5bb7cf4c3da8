package link

import (
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// MaxName is the longest name, in characters.
	MaxName = 128
	// Slices is the number of parts that regions divide the names into.
	Slices = 16
)

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	emojiStyle = '\ufe0f'
)

// Fold returns the form in which names are compared: without letter case,
// without the selector that keyboards add to some emoji, and in NFC. It is
// stored with each link, so changing it takes a migration.
func Fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	name = strings.ReplaceAll(name, string(emojiStyle), "")
	// Folding swaps the two cases of Cherokee, so lower-casing follows it.
	return norm.NFC.String(turkishI.ReplaceAllString(strings.ToLower(cases.Fold().String(norm.NFD.String(name))), "i"))
}

// turkishI matches the dotless and the dotted i, whose capitals differ by language.
var turkishI = regexp.MustCompile(`[iı]\x{307}+|ı`)

// AppendFold appends Fold(name) to dst. It does not allocate for ASCII.
func AppendFold(dst, name []byte) []byte {
	start := len(dst)
	for _, c := range name {
		switch {
		case c >= utf8.RuneSelf:
			return append(dst[:start], Fold(string(name))...)
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// Slice returns the slice, 0 to 15, that a folded name falls into.
func Slice(fold []byte) int { return int(crc32.ChecksumIEEE(fold) % Slices) }

// Possible reports whether some link could have this name. Anything else is
// unknown without asking the database, which might not even accept it as text.
func Possible(name []byte) bool {
	for _, c := range name {
		if c < ' ' {
			return false
		}
	}
	// A name in another case or normal form can be longer than the stored one.
	return len(name) > 0 && len(name) <= 3*utf8.UTFMax*MaxName && utf8.Valid(name)
}

// ParseAlias checks a name that a user chose and returns it in NFC.
func ParseAlias(alias string) (string, error) {
	refuse := func(format string, args ...any) (string, error) {
		return "", Errorf(Invalid, "alias", format, args...)
	}
	alias = norm.NFC.String(alias)
	if n := utf8.RuneCountInString(alias); n == 0 || n > MaxName {
		return refuse("an alias has 1 to %d characters and this one has %d; leave it out to get a generated code", MaxName, n)
	}
	var previous rune
	for _, r := range alias {
		if !startsSymbol(r) && !strings.ContainsRune("-_.~/", r) && !continuesSymbol(previous, r) {
			return refuse("%q cannot be in an alias; use letters, digits, emoji and - _ . ~ /", r)
		}
		previous = r
	}
	if !endsName(previous) {
		return refuse("an alias cannot end with %q, which gets lost when a link is pasted", previous)
	}
	fold := Fold(alias)
	for part := range strings.SplitSeq(fold, "/") {
		if part == "" || part == "." || part == ".." {
			return refuse(`each / in an alias must stand between two parts, and no part can be "." or ".."`)
		}
	}
	if first, _, _ := strings.Cut(fold, "/"); reserved(first) {
		return "", Errorf(Reserved, "alias", "%q is reserved; choose another alias", first)
	}
	if hasRudeWord(fold) {
		return "", Errorf(Reserved, "alias", "this alias has an offensive word in it; choose another")
	}
	return alias, nil
}

// TrimPasted cuts off what a link picks up from the text around it, such as
// a full stop or a closing bracket. No alias or generated code ends in any of it.
func TrimPasted(name []byte) []byte {
	for len(name) > 0 {
		r, size := utf8.DecodeLastRune(name)
		if endsName(r) {
			break
		}
		name = name[:len(name)-size]
	}
	return name
}

func endsName(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || r == '~'
	}
	return startsSymbol(r) || unicode.IsMark(r) || unicode.Is(flagTags, r)
}

// startsSymbol reports whether r is a visible letter, digit or emoji.
func startsSymbol(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Nd, unicode.Nl, emoji) &&
		!unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

// continuesSymbol reports whether r is one of the marks and joiners that
// scripts and emoji sequences need, in a place where it can have that use.
func continuesSymbol(previous, r rune) bool {
	switch {
	case r == joiner || r == nonJoiner:
		return previous >= utf8.RuneSelf && previous != joiner && previous != nonJoiner
	case unicode.Is(flagTags, r):
		return previous == '🏴' || unicode.Is(flagTags, previous)
	case r == emojiStyle:
		return unicode.In(previous, emoji, unicode.Nd) || previous == 'ℹ'
	case unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return false
	}
	return unicode.IsMark(r) && (startsSymbol(previous) || unicode.IsMark(previous) || previous == joiner)
}

// emoji covers the blocks that hold emoji, with room for those still to come.
var emoji = &unicode.RangeTable{
	R16: []unicode.Range16{
		{0x00a9, 0x00ae, 5}, {0x203c, 0x2049, 13}, {0x2122, 0x2122, 1}, {0x2194, 0x21aa, 1},
		{0x231a, 0x2328, 1}, {0x23cf, 0x23fa, 1}, {0x24c2, 0x24c2, 1}, {0x25aa, 0x2767, 1},
		{0x2795, 0x27bf, 1}, {0x2934, 0x2935, 1}, {0x2b05, 0x2b55, 1}, {0x3030, 0x303d, 13},
		{0x3297, 0x3299, 2},
	},
	R32:         []unicode.Range32{{0x1f000, 0x1faff, 1}},
	LatinOffset: 1,
}

// flagTags spell the region in flags such as Scotland's.
var flagTags = &unicode.RangeTable{R32: []unicode.Range32{{0xe0020, 0xe007f, 1}}}
