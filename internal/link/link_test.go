package link

import "testing"

func TestState(t *testing.T) {
	timed := Route{StartsAt: 100, ExpiresAt: 200}
	for _, c := range []struct {
		route Route
		now   Time
		want  State
	}{
		{Route{}, 1, Active},
		{timed, 99, Scheduled},
		{timed, 100, Active},
		{timed, 199, Active},
		{timed, 200, Expired},
		{Route{ExpiresAt: 200, Disabled: true}, 200, Disabled},
		{Route{Disabled: true, Deleted: true}, 1, Deleted},
	} {
		if got := c.route.State(c.now); got != c.want {
			t.Errorf("%+v at %d is %s, want %s", c.route, c.now, got, c.want)
		}
	}
}

func TestExactSpellingWinsOverAlias(t *testing.T) {
	routes := []Route{{Name: "ab3", Alias: true}, {Name: "aB3"}, {Name: "Ab3"}}
	for name, want := range map[string]int{"aB3": 1, "Ab3": 2, "ab3": 0, "AB3": 0} {
		if got := Match(routes, []byte(name)); got != want {
			t.Errorf("Match(%q) = %d, want %d", name, got, want)
		}
	}
	if got := Match(routes[1:], []byte("AB3")); got != -1 {
		t.Errorf("a code matched in another letter case: %d", got)
	}
}
