package transfer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2025.
type DateOrder string

// The orders. Without one, a file's other dates decide.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var numericDate = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)

// numericParts matches numericDate, and is quick for a date that starts with its year.
func numericParts(text string) []string {
	if len(text) < 6 || !strings.ContainsAny(text[:3], "-/.") {
		return nil
	}
	return numericDate.FindStringSubmatch(text)
}

// orderOf returns the order that a date must have, if any, and whether the order matters to it.
func orderOf(text string) (order DateOrder, matters bool) {
	parts := numericParts(text)
	if parts == nil {
		return "", false
	}
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[3])
	switch {
	case first == second || min(first, second) > 12:
		return "", false
	case second > 12:
		return MonthFirst, true
	case first > 12 || parts[2] == ".":
		return DayFirst, true
	}
	return "", true
}

// layouts is every spelling of a date with every spelling of a time, as plainDate leaves them.
var layouts = func() (all []string) {
	for _, day := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006年1月2日", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006",
		"2-Jan-2006", "2-Jan-06", "2/Jan/2006", "2 Jan 06", "Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday January 2 2006", "Monday 2 January 2006",
	} {
		all = append(all, day)
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " -0700 Z07"} {
				all = append(all, day+" "+clock+zone, day+"T"+clock+zone)
			}
		}
	}
	return all
}()

var plainDate = strings.NewReplacer(", ", " ", " AT ", " ", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z", "\u202f", " ", "\u00a0", " ", "  ", " ")

// dateReader reads the dates of one file.
type dateReader struct {
	order DateOrder
	zone  *time.Location
	// seen has the layouts that the file has used.
	seen []string
}

// read returns nil for a cell that says that there is no date.
func (d *dateReader) read(cell string) (*time.Time, error) {
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return &t, nil
	}
	if cell == "0" || strings.HasPrefix(cell, "0000-00-00") || strings.EqualFold(cell, "never") {
		return nil, nil
	}
	if t, ok := d.number(cell); ok {
		return &t, nil
	}
	text := d.yearFirst(plainDate.Replace(strings.ToUpper(cell)))
	for _, layouts := range [][]string{d.seen, layouts} {
		for _, layout := range layouts {
			if t, err := time.ParseInLocation(layout, text, d.zone); err == nil {
				if !slices.Contains(d.seen, layout) {
					d.seen = append(d.seen, layout)
				}
				return &t, nil
			}
		}
	}
	if order, _ := orderOf(cell); order != "" && order != d.order {
		return nil, fmt.Errorf("%.40q has its day and month in another order than the other dates; write it like 2025-01-31", cell)
	}
	return nil, fmt.Errorf("%.40q is not a date; write it like 2025-01-31 or 2025-01-31T14:30:00Z", cell)
}

// number reads Unix seconds or milliseconds, or a spreadsheet's count of days.
func (d *dateReader) number(cell string) (time.Time, bool) {
	n, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil || strings.ContainsAny(cell, "eE"):
	case n >= 25_569 && n < 100_000:
		return time.Date(1899, 12, 30, 0, 0, int(n*86400+0.5), 0, d.zone), true
	case n >= 1e8 && n < 1e10:
		return time.UnixMilli(int64(n * 1000)), true
	case n >= 5e11 && n < 1e13: // 202501311430 is below
		return time.UnixMilli(int64(n)), true
	}
	return time.Time{}, false
}

func (d *dateReader) yearFirst(text string) string {
	parts := numericParts(text)
	if parts == nil {
		return text
	}
	day, month, year := parts[1], parts[3], parts[4]
	if d.order == MonthFirst {
		day, month = month, day
	}
	if len(year) == 2 {
		year = "20" + year
	}
	return year + "-" + month + "-" + day + text[len(parts[0]):]
}
