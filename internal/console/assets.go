package console

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

// assetVersion changes with the assets, so that browsers can keep them for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // fails only for a bad pattern
	for _, name := range names {
		data, _ := files.ReadFile(name)
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// Asset returns the address of a style, script or icon.
func (c *call) Asset(name string) string { return c.Root + "/assets/" + name + "?" + assetVersion() }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// During an upgrade another node's page may ask for another version.
	if r.URL.RawQuery == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}
