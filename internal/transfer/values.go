package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// isNothing reports whether a cell is how a database or a person writes "no value".
func isNothing(cell string) bool {
	return cell == "" || (len(cell) <= 4 && slices.Contains([]string{"null", `\n`, "-", "–", "—", "n/a", "#n/a", "na", "none", "nan"}, strings.ToLower(cell)))
}

// severalTargets matches what a URL parser would join into one wrong target.
var severalTargets = regexp.MustCompile(`[\t\n]| (?i:https?)://`)

func readTarget(cell string) (string, error) {
	if strings.ContainsAny(cell, " \t\n") && severalTargets.MatchString(cell) {
		return "", errors.New("this has a tab, a line break or a second URL in it; give one URL a row, and a header if there are several columns")
	}
	return cell, nil
}

// count is a whole number, perhaps in groups of digits, and perhaps with decimals that are zero.
var count = regexp.MustCompile(`^(\d+|\d{1,3}(?:(?:,\d\d)*[,.' \x{a0}\x{202f}’]\d{3})+)(?:[.,]00?)?$`)

func readCount(cell string) (int64, error) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, nil
	}
	if parts := count.FindStringSubmatch(cell); parts != nil {
		digits := strings.FieldsFunc(parts[1], func(r rune) bool { return !unicode.IsDigit(r) })
		if n, err := strconv.ParseInt(strings.Join(digits, ""), 10, 64); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a whole number", cell)
}

func readFlag(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "1", "x":
		return true, nil
	case "false", "f", "no", "n", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", cell)
}

// tagSeparators are tried in this order. The first that a cell has is its only one.
const tagSeparators = "|\n,;"

func readTags(cell string) (tags []string) {
	// A script in Python writes its lists with single quotes.
	if strings.HasPrefix(cell, "[") && (json.Unmarshal([]byte(cell), &tags) == nil || json.Unmarshal([]byte(strings.ReplaceAll(cell, "'", `"`)), &tags) == nil) {
		return tags
	}
	separator := ","
	if i := strings.IndexFunc(tagSeparators, func(r rune) bool { return strings.ContainsRune(cell, r) }); i >= 0 {
		separator = tagSeparators[i : i+1]
	}
	tags = nil
	for tag := range strings.SplitSeq(cell, separator) {
		if tag = Trim(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// writeTags is the inverse of readTags.
func writeTags(tags []string) string {
	cell := strings.Join(tags, ", ")
	if !slices.Equal(readTags(cell), tags) {
		list, _ := json.Marshal(tags) // text cannot fail
		return string(list)
	}
	return cell
}
