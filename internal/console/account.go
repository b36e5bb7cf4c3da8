package console

func showAccount(c *call) error {
	c.fill("name", c.Session.Name)
	return c.render("account", nil)
}

func rename(c *call) error {
	return c.done("saved", c.service.Rename(c.r.Context(), c.Session, c.Value("name")))
}

func changePassword(c *call) error {
	return c.enter(c.With("done", "password"))(c.service.ChangePassword(c.r.Context(), c.Session, c.Value("current"), c.Value("password")))
}
