package console

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"hop/internal/api"
	"hop/internal/link"
)

const (
	maxUpload = 64 << 20
	// An upload goes on for as long as each uploadStep arrives within stepTime.
	uploadStep = 16 << 10
	stepTime   = 30 * time.Second
	maxFields  = 20
	// maxField is for each but the file. Together they fit into a plain form.
	maxField = 12 << 10
	// maxUploads is for one node. It bounds memory and temporary files.
	maxUploads = 4
)

// uploading names an action that gets every form of its page, with the body unread.
const uploading = "upload"

// uploads has the people who have one under way.
type uploads struct {
	mu     sync.Mutex
	people map[link.ID]bool
}

// begin allows one for each person, so that nobody can take all the room.
func (u *uploads) begin(person link.ID) (end func(), err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	busy := &link.Error{Kind: link.RateLimited, RetryAfter: stepTime, Detail: "your last import is still running; send this file when it has ended"}
	if u.people[person] {
		return nil, busy
	}
	if len(u.people) >= maxUploads {
		busy.Detail = fmt.Sprintf("%d other imports are running; send the file again in a minute", maxUploads)
		return nil, busy
	}
	u.people[person] = true
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.people, person)
	}, nil
}

// UploadLimit is the size of the largest file, and what is said of a larger one.
type UploadLimit struct {
	Bytes, MiB int64
	Refusal    string
}

var uploadLimit = UploadLimit{maxUpload, maxUpload >> 20, fmt.Sprintf("the file is larger than %d MiB; split it, or use `hop import`, which has no limit", maxUpload>>20)}

func tooLarge() error {
	p := api.NewProblem(http.StatusRequestEntityTooLarge, uploadLimit.Refusal)
	p.Field = "file"
	return p
}

// receive reads a multipart form into c.form, and calls use with its file. The
// caller has checked that the person may upload.
func (c *call) receive(use func(name string, data *io.SectionReader) error) error {
	const maxForm = maxUpload + api.MaxBody
	if c.r.ContentLength > maxForm {
		return tooLarge()
	}
	end, err := c.uploads.begin(c.Actor.Key)
	if err != nil {
		// A browser shows no answer while it is still sending. The usual deadline holds.
		_, _ = io.CopyN(io.Discard, c.r.Body, maxForm)
		return err
	}
	defer end()
	file, err := newSpool()
	if err != nil {
		return err
	}
	defer file.discard()
	c.r.Body = http.MaxBytesReader(c.w, &steadyBody{ReadCloser: c.r.Body, control: http.NewResponseController(c.w)}, maxForm)
	name, err := c.readParts(file)
	_, overLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case file.err != nil:
		return file.err
	case overLimit || file.size > maxUpload:
		return tooLarge()
	case link.KindOf(err) != "":
		return err
	case err != nil:
		return link.Errorf(link.Invalid, "file", "the upload broke off or cannot be read, and nothing was imported; send it again")
	case file.size == 0:
		return link.Errorf(link.Invalid, "file", "choose a file that is not empty")
	}
	return use(name, file.contents())
}

// readParts returns the file's name. Only a form that has come to its end counts as read.
func (c *call) readParts(file *spool) (name string, err error) {
	parts, err := c.r.MultipartReader()
	if err != nil {
		return "", err
	}
	for fields := 0; ; fields++ {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one is a form that was cut short
			return name, nil
		case err != nil:
		case fields == maxFields:
			err = link.Errorf(link.Invalid, "", "an upload has at most %d fields", maxFields)
		case part.FormName() == "file" && file.size == 0:
			name = part.FileName()
			_, err = io.Copy(file, part)
		default:
			var value []byte
			value, err = io.ReadAll(io.LimitReader(part, maxField+1))
			if c.form.Add(part.FormName(), string(value)); len(value) > maxField {
				err = link.Errorf(link.Invalid, "", "an option of an import has at most %d KiB", maxField>>10)
			}
		}
		if err != nil {
			return "", err
		}
	}
}

// steadyBody moves the connection's deadline on as a request's body arrives.
type steadyBody struct {
	io.ReadCloser
	control *http.ResponseController
	// due is how many bytes must come before the deadline moves again.
	due int
}

func (b *steadyBody) Read(p []byte) (int, error) {
	if b.due <= 0 {
		b.due = uploadStep
		_ = b.control.SetReadDeadline(time.Now().Add(stepTime)) // otherwise the usual deadline holds
	}
	n, err := b.ReadCloser.Read(p)
	b.due -= n
	return n, err
}
