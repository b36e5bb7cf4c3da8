package console

import "hop/internal/manage"

func showHealth(c *call) error {
	return show[[]manage.Component](c, "health")(c.service.Health(c.r.Context(), c.Actor))
}
