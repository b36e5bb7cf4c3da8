package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const openIDClient, openIDSecret = "hop-client", "hop-client-secret"

// OpenIDAccount is somebody at the provider.
type OpenIDAccount struct {
	// Subject is by default made from Email.
	Subject, Email, Name string
	Unverified           bool
	// OnRequest leaves the address out of the ID token, so that only userinfo has it.
	OnRequest bool
	// Claims replace those of the ID token.
	Claims map[string]any
}

// OpenIDProvider is an OpenID Connect provider on loopback that signs in one account, without asking.
type OpenIDProvider struct {
	URL string
	// Away makes it answer 503.
	Away atomic.Bool

	key     *ecdsa.PrivateKey
	account atomic.Pointer[OpenIDAccount]
	// codes and tokens hold openIDGrants.
	codes, tokens sync.Map
}

type openIDGrant struct {
	OpenIDAccount
	request url.Values
}

// StartOpenID returns a provider that denies access until SignsIn is called.
func StartOpenID(t *testing.T) *OpenIDProvider {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	point, err := key.PublicKey.Bytes()
	must(t, err)
	p, mux := &OpenIDProvider{key: key}, http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		sendObject(w, http.StatusOK, map[string]any{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
			"userinfo_endpoint": p.URL + "/userinfo", "jwks_uri": p.URL + "/keys", "id_token_signing_alg_values_supported": []string{"ES256"},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		sendObject(w, http.StatusOK, map[string]any{"keys": []map[string]string{{"kty": "EC", "crv": "P-256", "x": base64URL(point[1:33]), "y": base64URL(point[33:])}}})
	})
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET /userinfo", p.userinfo)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Away.Load() {
			http.Error(w, "away", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	p.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return p
}

// Config is that of a server which uses the provider, and has further flags.
func (p *OpenIDProvider) Config(flags ...string) Config {
	return Config{
		Flags: append([]string{"--oidc-issuer", p.URL, "--oidc-client-id", openIDClient}, flags...),
		Env:   Env{"HOP_OIDC_SECRET=" + openIDSecret},
	}
}

// SignsIn chooses who comes back from the provider from now on.
func (p *OpenIDProvider) SignsIn(account OpenIDAccount) {
	if account.Subject == "" {
		account.Subject = "subject of " + account.Email
	}
	p.account.Store(&account)
}

func (p *OpenIDProvider) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if q.Get("client_id") != openIDClient || q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || !strings.Contains(q.Get("scope"), "openid") {
		http.Error(w, "this is not hop's request for a code with PKCE", http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": {q.Get("state")}}
	if account := p.account.Load(); account == nil {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		p.codes.Store(answer.Get("code"), openIDGrant{*account, q})
	}
	w.Header().Set("Location", q.Get("redirect_uri")+"?"+answer.Encode())
	w.WriteHeader(http.StatusFound)
}

func (p *OpenIDProvider) token(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != openIDClient || secret != openIDSecret {
		sendObject(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
		return
	}
	stored, _ := p.codes.LoadAndDelete(r.PostFormValue("code"))
	grant, ok := stored.(openIDGrant)
	challenge := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
	if !ok || base64URL(challenge[:]) != grant.request.Get("code_challenge") || r.PostFormValue("redirect_uri") != grant.request.Get("redirect_uri") {
		sendObject(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	claims := grant.profile()
	if grant.OnRequest {
		claims = map[string]any{"sub": grant.Subject}
	}
	maps.Copy(claims, map[string]any{"iss": p.URL, "aud": openIDClient, "exp": time.Now().Add(time.Hour).Unix(), "nonce": grant.request.Get("nonce")})
	maps.Copy(claims, grant.Claims)
	signed := base64URL([]byte(`{"alg":"ES256"}`)) + "." + base64URL([]byte(encode(claims)))
	digest := sha256.Sum256([]byte(signed))
	first, second, err := ecdsa.Sign(rand.Reader, p.key, digest[:])
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	signature := append(first.FillBytes(make([]byte, 32)), second.FillBytes(make([]byte, 32))...)
	access := rand.Text()
	p.tokens.Store("Bearer "+access, grant)
	sendObject(w, http.StatusOK, map[string]any{"token_type": "Bearer", "access_token": access, "id_token": signed + "." + base64URL(signature)})
}

func (p *OpenIDProvider) userinfo(w http.ResponseWriter, r *http.Request) {
	if grant, ok := p.tokens.Load(r.Header.Get("Authorization")); ok {
		sendObject(w, http.StatusOK, grant.(openIDGrant).profile())
	} else {
		sendObject(w, http.StatusUnauthorized, map[string]any{"error": "invalid_token"})
	}
}

func (a OpenIDAccount) profile() map[string]any {
	return map[string]any{"sub": a.Subject, "name": a.Name, "email": a.Email, "email_verified": !a.Unverified}
}

func base64URL(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

func sendObject(w http.ResponseWriter, status int, object map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(object))
}
