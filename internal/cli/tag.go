package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize"

	"hop/internal/manage"
)

const slowTagHelp = "With many links this takes minutes. If it stops halfway, run it again to finish.\n\n"

type tagCommands struct {
	Ls     tagLsCommand     `cmd:"" help:"List the tags in use."`
	Rename tagRenameCommand `cmd:"" help:"Rename a tag on every link, or merge it into another."`
	Rm     tagRmCommand     `cmd:"" help:"Take tags off every link. The links stay."`
	sessionFlags
}

var tagTable = table[manage.Tag]{
	heads: []string{"LINKS", "TAG"}, fixed: 2,
	cells: func(t manage.Tag) []string { return []string{humanize.Comma(t.Links), t.Name} },
}

type tagLsCommand struct{}

func (*tagLsCommand) Help() string { return examples("hop tag ls") }

func (*tagLsCommand) Run(ctx context.Context, s *session) error {
	return listing[manage.TagPage, manage.Tag]{
		path: "/v1/tags", items: func(p manage.TagPage) ([]manage.Tag, manage.Next) { return p.Tags, p.Next },
	}.print(ctx, s, tagTable)
}

type tagRenameCommand struct {
	Tag  string `arg:"" help:"The tag."`
	Name string `arg:"" help:"Its new name."`
}

func (*tagRenameCommand) Help() string {
	return slowTagHelp + examples("hop tag rename spring spring-2030")
}

func (c *tagRenameCommand) Run(ctx context.Context, s *session) error {
	tag, err := call[manage.Tag](ctx, s.client, request{method: http.MethodPatch, path: pathOf("tags", c.Tag), body: manage.TagName{Name: c.Name}, slow: true})
	if err != nil {
		return err
	}
	return s.result(fmt.Sprintf("renamed %s to %s", c.Tag, tag.Name), tag)
}

type tagRmCommand struct {
	Tags []string `arg:"" name:"tag" help:"The tags."`
}

func (*tagRmCommand) Help() string { return slowTagHelp + examples("hop tag rm draft") }

func (c *tagRmCommand) Run(ctx context.Context, s *session) error {
	return s.removeEach(ctx, c.Tags, inTurn, "removed", func(tag string) request { return request{path: pathOf("tags", tag), slow: true} })
}
