package cli

import (
	"cmp"
	"context"
	"net/http"

	"hop/internal/manage"
)

type tryCommand struct {
	Link      string `arg:"" help:"A code or a whole short URL."`
	UserAgent string `placeholder:"TEXT" help:"Gives the system and the device and, with the address, the variant of a split."`
	Address   string `placeholder:"IP" help:"Gives the country."`
	System    string `placeholder:"NAME" help:"Such as iOS, instead of what the user agent says."`
	Device    string `placeholder:"KIND" suggest:"mobile,tablet,desktop" help:"mobile, tablet or desktop, instead of what the user agent says."`
	Country   string `placeholder:"CODE" help:"Such as DE, instead of what the address says."`
	Language  string `placeholder:"LIST" help:"An Accept-Language header, such as de-AT,en;q=0.8."`
	Path      string `placeholder:"PATH" help:"What follows the link's name, such as /a/b."`
	Query     string `placeholder:"QUERY" help:"Such as src=mail."`
	Time      moment `placeholder:"WHEN" help:"A date, a time, or a time from now such as 30d. The default is now."`
	domainFlag
	sessionFlags
}

func (*tryCommand) Help() string {
	return "This counts no click.\n\n" + examples("hop try app --system ios --country DE", "hop try docs --path /a/b --query src=mail --time 30d")
}

func (c *tryCommand) Run(ctx context.Context, s *session) error {
	r := c.about(c.Link)
	r.method, r.path, r.repeatable = http.MethodPost, r.path+"/dry-run", true
	r.body = manage.Visit{
		UserAgent: c.UserAgent, Address: c.Address, System: c.System, Device: c.Device, Country: c.Country,
		Language: c.Language, Path: c.Path, Query: c.Query, Time: c.Time.time,
	}
	landing, err := call[manage.Landing](ctx, s.client, r)
	switch {
	case err != nil:
		return err
	case s.json:
		return s.printJSON(landing)
	}
	err = s.done(cmp.Or(landing.URL, "no redirect"))
	for _, reason := range landing.Reasons {
		err = cmp.Or(err, s.done("  "+reason))
	}
	return err
}
