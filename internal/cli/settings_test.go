package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in docs/settings.md")

var (
	shownDefault = regexp.MustCompile(` \([^()]*\)\.$`)
	codeWord     = regexp.MustCompile(`--[a-z-]+|HOP_\w+|\w+://\S*\w|\w+://|/readyz`)
)

func TestSettingsPageIsCurrent(t *testing.T) {
	const path, head = "../../docs/settings.md", "| Flag | Default | Meaning |\n|---|---|---|\n"
	table := head
	for _, command := range newParser(t.Context(), "DATA").Model.Children {
		for _, f := range command.Flags {
			if command.Name != "serve" {
				continue
			}
			help, value := f.Help, ""
			if f.Default != "" {
				value = "`" + f.Default + "`"
				if strings.HasSuffix(help, " ("+f.Default+").") {
					help = shownDefault.ReplaceAllString(help, ".")
				}
			}
			name := strings.TrimSpace("--" + f.Name + " " + strings.ReplaceAll(f.PlaceHolder, "|", `\|`))
			table += fmt.Sprintf("| `%s` | %s | %s |\n", name, value, codeWord.ReplaceAllString(help, "`$0`"))
		}
	}
	saved, err := os.ReadFile(path)
	// Git may check the file out with Windows line ends.
	intro, old, _ := strings.Cut(strings.ReplaceAll(string(saved), "\r", ""), head)
	if *update {
		err = os.WriteFile(path, []byte(intro+table), 0o644)
	} else if head+old != table {
		t.Error("docs/settings.md is out of date; regenerate it with: go test ./internal/cli -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
