package manage

import "context"

// Ping returns an error unless the database answers. Anyone may ask.
func (s *Service) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return s.Store.Ping(ctx)
}
