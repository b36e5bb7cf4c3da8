package console

import (
	"slices"
	"strings"
)

// field is an input with its label.
type field struct {
	Name, Label, Type, Hint string
	Value, Fault            string
	Options                 []option
}

type option struct{ Value, Label string }

// Field returns an input as it is to be shown. A type that ends in ! is required.
func (c *call) Field(name, label, kind, hint string) field {
	f := field{Name: name, Label: label, Type: kind, Hint: hint, Fault: c.FaultOf(name)}
	// A link's password is kept like the rest of its form, or the link could be made without one.
	if !strings.HasSuffix(kind, "password!") {
		f.Value = c.form.Get(name)
	}
	return f
}

// Select returns a choice among options.
func (c *call) Select(name, label string, options []option) field {
	f := c.Field(name, label, "select", "")
	f.Options = options
	return f
}

// FaultOf returns what is wrong with a field, if anything.
func (c *call) FaultOf(name string) string {
	if c.Fault == nil || c.Fault.Field != name {
		return ""
	}
	c.placed = true
	return sentence(c.Fault.Detail)
}

// Value returns what a field holds.
func (c *call) Value(name string) string { return c.form.Get(name) }

// fill gives a field a value, unless the form has come with one.
func (c *call) fill(name, value string) {
	if !c.form.Has(name) {
		c.form.Set(name, value)
	}
}

// Ticked reports whether a refused form had a box ticked.
func (c *call) Ticked(name, value string) bool { return slices.Contains(c.form[name], value) }

// Opens reports whether a folded part of the form has something in it, or a fault.
func (c *call) Opens(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return c.Value(name) != "" || (name == "rules" && len(ruleRows(c.form)) > 0) || (c.Fault != nil && strings.HasPrefix(c.Fault.Field, name))
	})
}
