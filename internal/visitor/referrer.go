package visitor

import (
	"bytes"

	"hop/internal/link"
)

// AppendReferrerHost appends the host of a Referer header, in lower case and
// without "www.". The rest of the URL may be private, and is never kept. For
// something that is no host it appends nothing.
func AppendReferrerHost(dst, referrer []byte) []byte {
	_, rest, _ := bytes.Cut(referrer, []byte("://"))
	return appendHost(dst, rest)
}

func appendHost(dst, rest []byte) []byte {
	start := len(dst)
scan:
	for i, c := range rest {
		switch {
		case 'a' <= c && c <= 'z', c == '.', '0' <= c && c <= '9', c == '-', c == '_':
			dst = append(dst, c)
		case 'A' <= c && c <= 'Z':
			dst = append(dst, c+'a'-'A')
		case c == '/', c == '?', c == '#':
			break scan
		case c == ':', c == '@':
			// Either a port follows, or this was a user's name.
			if end := i + bytes.IndexAny(rest[i:], "@/?#"); end >= i && rest[end] == '@' {
				return appendHost(dst[:start], rest[end+1:])
			}
			break scan
		default:
			return dst[:start]
		}
		if len(dst)-start > link.MaxHost {
			return dst[:start]
		}
	}
	return append(dst[:start], bytes.TrimSuffix(bytes.TrimPrefix(dst[start:], []byte("www.")), []byte("."))...)
}
