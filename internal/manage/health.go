package manage

import (
	"context"
	"time"
)

// Component is how one part of the node that answers stands.
type Component struct {
	Name, Detail string
	Well         bool
}

// Health reports on each component.
func (s *Service) Health(ctx context.Context, actor Actor) ([]Component, error) {
	if err := actor.Need(Installation); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	start := time.Now()
	err := s.Domains.Refresh(ctx)
	database := Component{"Database", "Answered in " + time.Since(start).Round(10*time.Microsecond).String() + ".", err == nil}
	if err != nil {
		database.Detail = "It does not answer."
	}
	return append([]Component{database}, s.Components()...), nil
}
