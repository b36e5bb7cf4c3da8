package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// scripts ask the binary for candidates, so they never go out of date.
var scripts = map[string]string{
	"bash": `_hop() {
	local word rest
	COMPREPLY=()
	while IFS=$'\t' read -r word rest; do
		COMPREPLY+=("$word")
	done < <(hop __complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _hop hop
`,
	"zsh": `#compdef hop
_hop() {
	local -a found
	found=(${(f)"$(hop __complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	found=("${(@)found/$'\t'/:}")
	_describe hop found || _files
}
if [[ $funcstack[1] == _hop ]]; then _hop; else compdef _hop hop; fi
`,
	"fish": `function __hop_complete
	set -l before (commandline -opc)
	set -l current (commandline -ct)
	hop __complete -- $before[2..] "$current" 2>/dev/null
end
complete -c hop -f -a '(__hop_complete)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return "Put the line for your shell into its start-up file.\n\n" +
		examples(`eval "$(hop completion bash)"`, `eval "$(hop completion zsh)"`, "hop completion fish | source")
}

func (c *completionCommand) Run(out io.Writer) error {
	_, err := io.WriteString(out, scripts[c.Shell])
	return err
}

// completeCommand prints what the last of the words could become, each with
// its description after a tab.
type completeCommand struct {
	Words []string `arg:""`
}

func (c *completeCommand) Run(command *kong.Context, out io.Writer) error {
	before, current := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	// bash makes a word of the = in --flag=value, and the other shells do not.
	var prefix string
	if name, value, ok := strings.Cut(current, "="); ok {
		if before, current = append(before, name), value; name != "" {
			prefix = name + "="
		}
	}
	before = slices.DeleteFunc(before, func(word string) bool { return word == "=" || word == "" })
	var lines strings.Builder
	for _, candidate := range candidates(command.Model.Node, before, strings.HasPrefix(current, "-")) {
		if strings.HasPrefix(candidate, current) {
			fmt.Fprintln(&lines, prefix+candidate)
		}
	}
	_, err := io.WriteString(out, lines.String())
	return err
}

func candidates(node *kong.Node, before []string, wantFlag bool) (found []string) {
	var open *kong.Flag // the flag whose value comes next
	for _, word := range before {
		if open != nil {
			open = nil
			continue
		}
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
				open = flag
			}
		}
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	switch {
	case open != nil:
		return valuesOf(open.Value)
	case wantFlag:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			found = append(found, "--"+flag.Name+"\t"+flag.Help)
		}
	case len(node.Positional) > 0:
		return valuesOf(node.Positional[0])
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				found = append(found, child.Name+"\t"+child.Help)
			}
		}
	}
	return found
}

// valuesOf also reads the tag suggest, which lists values that are the server's to check.
func valuesOf(v *kong.Value) []string {
	return strings.FieldsFunc(cmp.Or(v.Enum, v.Tag.Get("suggest")), func(r rune) bool { return r == ',' })
}
