package api

import (
	"cmp"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/click"
	"hop/internal/link"
	"hop/internal/manage"
)

// schemaNames has the types whose own names say too little outside their packages.
var schemaNames = map[reflect.Type]string{
	reflect.TypeFor[manage.Patch]():    "LinkPatch",
	reflect.TypeFor[manage.History]():  "HistoryPage",
	reflect.TypeFor[manage.Event]():    "HistoryEvent",
	reflect.TypeFor[manage.Change]():   "FieldChange",
	reflect.TypeFor[manage.Overview](): "WorkspaceStats",
	reflect.TypeFor[manage.Leader]():   "NameClicks",
	reflect.TypeFor[click.Stats]():     "LinkStats",
	reflect.TypeFor[click.Point]():     "SeriesPoint",
	reflect.TypeFor[click.Share]():     "ClickShare",
}

// NewSchemas returns a registry that describes the types of package manage.
func NewSchemas() huma.Registry {
	schemas := huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		return cmp.Or(schemaNames[t], huma.DefaultSchemaNamer(t, hint))
	})
	describeField[string](schemas)
	describeField[[]string](schemas)
	describeField[*time.Time](schemas)
	describeField[*int64](schemas)
	describeField[[]link.Rule](schemas)
	describeField[int](schemas)
	describeField[bool](schemas)
	return schemas
}

// describeField shows a field of a patch as its value or null.
func describeField[T any](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[manage.Field[T]](), reflect.TypeFor[orNull[T]]())
}

type orNull[T any] struct{}

// Schema implements huma.SchemaProvider.
func (orNull[T]) Schema(schemas huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(schemas, reflect.TypeFor[T]())
	schema.Nullable = true
	return schema
}
