package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"hop/internal/api"
	"hop/internal/manage"
)

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range kong.Must(&commands{}, kong.Vars{"data": "."}).Model.Leaves(true) {
		if command.Name != "version" && !strings.Contains(command.Detail, "hop "+command.Path()) {
			t.Errorf("hop %s has no example", command.Path())
		}
	}
}

func TestTablesAreCutOnlyOnATerminal(t *testing.T) {
	rows := table[[]string]{heads: []string{"NAME", "TEXT", "MORE"}, fixed: 1, cells: func(row []string) []string { return row }}
	for width, want := range map[int]string{
		0:  "NAME        TEXT              MORE\nlong-names  茶茶茶茶茶茶茶茶  -\n",
		28: "NAME        TEXT        MORE\nlong-names  茶茶茶茶…   -\n",
		5:  "NAME        TEXT      MORE\nlong-names  茶茶茶…   -\n",
	} {
		var out strings.Builder
		err := rows.on(printer{out: &out, width: width})([][]string{{"long-names", "茶茶茶茶茶茶茶茶", ""}})
		if err != nil || out.String() != want {
			t.Errorf("at a width of %d: %v\n%swant\n%s", width, err, &out, want)
		}
	}
}

func TestLinksMadeAfterAHaltKeepTheirPlaces(t *testing.T) {
	made := func(number int, url string) line {
		return line{Number: number, BatchResult: api.BatchResult{Link: &manage.Link{ShortURL: url}}}
	}
	away := errors.New("away")
	var out strings.Builder
	r := bulkReport{printer: printer{out: &out}, unit: "line"}
	r.print([]line{made(1, "a"), {Number: 2, halt: away}})
	r.print([]line{made(3, "c"), {Number: 4, halt: away}})
	if got := out.String() + r.outcome().Error(); got != "a\n\nc\nstopped at line 2: away" {
		t.Errorf("the output is %q", got)
	}
}
