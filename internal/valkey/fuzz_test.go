package valkey

import (
	"bytes"
	"encoding/json"
	"testing"

	"hop/internal/link"
	"hop/internal/rules"
)

// A copy that is accepted can be served, and shared again unchanged.
func FuzzCopy(f *testing.F) {
	c := copyOf("메뉴", 1000, 2000)
	c.Routes[0].Extras = &link.Extras{Rules: []link.Rule{
		{Query: []string{"a"}, URL: "https://a.example/"}, {Split: []link.Variant{{URL: "https://b.example/", Weight: new(1)}}},
	}}
	seed, _ := json.Marshal(c)
	f.Add(seed)
	f.Add(bytes.Replace(seed, []byte("weight"), []byte("weigit"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := parseCopy(data)
		for i := range c.Routes {
			rules.Choose(&c.Routes[i], &rules.Visitor{})
		}
		if shared, err := json.Marshal(c); err == nil {
			if again, _ := json.Marshal(parseCopy(shared)); string(again) != string(shared) {
				t.Fatalf("%s comes back as %s", shared, again)
			}
		}
	})
}
