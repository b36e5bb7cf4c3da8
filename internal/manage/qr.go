package manage

import (
	"cmp"
	"context"

	"hop/internal/link"
	"hop/internal/qr"
)

// QRQuery asks for a QR code.
type QRQuery struct {
	Format string `query:"format" json:"format,omitempty" doc:"svg (the default) or png."`
	Size   int    `query:"size" json:"size,omitempty" doc:"Width and height in pixels, up to 4,096. The default is 512."`
}

// Image is a file with its type.
type Image struct {
	Type string
	Data []byte
}

// QR draws a link's QR code, in whatever state the link is.
func (s *Service) QR(ctx context.Context, actor Actor, ref Ref, q QRQuery) (*Image, error) {
	l, err := s.read(ctx, actor, ref)
	if err != nil {
		return nil, err
	}
	view, err := s.view(ctx, l)
	if err != nil {
		return nil, err
	}
	code, err := qr.Of(view.ShortURL)
	if err != nil {
		return nil, err
	}
	switch size := cmp.Or(q.Size, 512); {
	case size < code.Modules() || size > qr.MaxSize:
		return nil, link.Errorf(link.Invalid, "size", "this code's size must be from %d to %d pixels", code.Modules(), qr.MaxSize)
	case q.Format == "" || q.Format == "svg":
		return &Image{"image/svg+xml", code.SVG(size)}, nil
	case q.Format == "png":
		return &Image{"image/png", code.PNG(size)}, nil
	}
	return nil, link.Errorf(link.Invalid, "format", "%.64q is not a format; use svg or png", q.Format)
}
