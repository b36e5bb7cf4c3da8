package store

import (
	"context"

	"hop/internal/link"
)

// CertificateFile is a certificate, a key, an account, a challenge or a lock, by its path.
type CertificateFile struct {
	Path string
	Data []byte
	At   link.Time
}

// below matches a path, and all that has it as a folder.
const below = ` WHERE path = $1 OR (path > $1 || '/' AND path < $1 || '0')`

// CertificateFiles returns the file with a path, or those below it, in order.
func (s *Store) CertificateFiles(ctx context.Context, path string) ([]CertificateFile, error) {
	return list(ctx, s.readers, `SELECT path, data, at FROM certificates`+below+` ORDER BY path`,
		func(f *CertificateFile) args { return args{&f.Path, &f.Data, (*int64)(&f.At)} }, args{path})
}

const putCertificateFile = `INSERT INTO certificates (path, data, at) VALUES ($1, $2, $3) ON CONFLICT (path) DO UPDATE SET data = $2, at = $3`

// PutCertificateFile creates or replaces a file.
func (s *Store) PutCertificateFile(ctx context.Context, path string, data []byte) error {
	return s.changeCommon(ctx, putCertificateFile, path, append([]byte{}, data...), int64(link.Now()))
}

// ClaimCertificateFile is PutCertificateFile, unless the file has other data that was written since a time.
func (s *Store) ClaimCertificateFile(ctx context.Context, path string, data []byte, since link.Time) (bool, error) {
	var claimed int64
	err := s.writeCommon(ctx, func(ctx context.Context, t *tx) (err error) {
		claimed, err = exec(ctx, t, putCertificateFile+` WHERE certificates.data = $2 OR certificates.at < $4`, path, data, int64(link.Now()), int64(since))
		return err
	})
	return err == nil && claimed > 0, err
}

// ReleaseCertificateFile deletes a file if it has the given data.
func (s *Store) ReleaseCertificateFile(ctx context.Context, path string, data []byte) error {
	return s.changeCommon(ctx, `DELETE FROM certificates WHERE path = $1 AND data = $2`, path, data)
}

// DeleteCertificateFiles deletes what CertificateFiles returns.
func (s *Store) DeleteCertificateFiles(ctx context.Context, path string) error {
	return s.changeCommon(ctx, `DELETE FROM certificates`+below, path)
}
