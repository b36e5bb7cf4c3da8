package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"hop/internal/link"
	"hop/internal/mint"
	"hop/internal/store"
)

const codeLength = 7

// dataset is a data folder full of links.
type dataset struct {
	dir string
	// codes are the links' codes, one after the other.
	codes []byte
}

func (d dataset) code(i int) []byte { return d.codes[i*codeLength : (i+1)*codeLength] }

const targetPrefix = "https://www.example.com/"

func targetOf(i int) string {
	return fmt.Sprintf("%sarticles/2026/how-to-do-things-%d?utm_source=newsletter&utm_medium=email", targetPrefix, i)
}

// tagged is how many links have the tag "campaign", and how many of the oldest
// have the word "archive" in their title.
const tagged = 100_000

// linkOf returns the i-th of n links, without its id and name.
func linkOf(i, n int) *link.Link {
	l := &link.Link{CreatedAt: link.Now(), Route: link.Route{
		Workspace: link.DefaultWorkspace, Domain: link.DefaultDomain, Target: targetOf(i), Status: http.StatusFound,
	}}
	switch {
	case i < tagged:
		l.Title = "From the archive"
	case i%10 == 0:
		l.Title = fmt.Sprintf("Notes on topic%dx", i/10%1000)
	}
	if i%(n/tagged) == 1 {
		l.Tags = []string{"campaign"}
	}
	return l
}

// dataset returns a folder with the given number of links, seeding it if need be.
func (b *bench) dataset(ctx context.Context, links int) (d dataset, err error) {
	d.dir = b.path(fmt.Sprint("links-", links))
	list := filepath.Join(d.dir, "codes")
	if d.codes, err = os.ReadFile(list); err == nil {
		return d, nil
	}
	log.Printf("seeding %d links", links)
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return d, err
	}
	db, err := store.OpenSQLite(ctx, d.dir)
	if err != nil {
		return d, err
	}
	defer db.Close()
	if d.codes, err = seed(ctx, db, links, false); err != nil {
		return d, err
	}
	return d, os.WriteFile(list, d.codes, 0o600)
}

// warm reads the database once, so that a round does not depend on what the
// system happens to have kept of it in memory.
func warm(d dataset) error {
	file, err := os.Open(filepath.Join(d.dir, "hop.db"))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// seed stores links, with generated codes or else numbered from firstNumber.
func seed(ctx context.Context, db *store.Store, links int, numbered bool) (codes []byte, err error) {
	key, err := db.Secret(ctx, store.CodeKey)
	if err != nil {
		return nil, err
	}
	minter := mint.New(db.Lease, key, 0, codeLength)
	for done := 0; done < links; {
		creation := &store.Creation{}
		for ; done < links && len(creation.Links) < 1000; done++ {
			l := linkOf(done, links)
			if l.ID, err = minter.ID(ctx); err != nil {
				return nil, err
			}
			if numbered {
				l.Name = strconv.Itoa(firstNumber + done)
			} else if l.Name, err = minter.Code(ctx); err != nil {
				return nil, err
			}
			creation.Links, codes = append(creation.Links, l), append(codes, l.Name...)
		}
		if err := db.Create(ctx, creation); err != nil {
			return nil, err
		}
	}
	return codes, nil
}
