-- Times are Unix milliseconds, and 0 means "not set".

CREATE TABLE secrets (
    name  {{.Name}} PRIMARY KEY,
    value {{.Bytes}} NOT NULL
) {{.Clustered}};

-- The first number that has not been leased. Each region has its own names.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    next BIGINT NOT NULL
) {{.Clustered}};

-- A row is never removed: a deleted link stays as a tombstone that holds its
-- name. Every unique index holds fold, so that it can be the shard column.
CREATE TABLE links (
    id           {{if .Postgres}}BIGINT NOT NULL{{else}}INTEGER PRIMARY KEY{{end}},
    fold         {{.Name}} NOT NULL,
    domain_id    BIGINT NOT NULL,
    -- The spelling that a visit must match, or '' for an alias.
    exact        {{.Name}} NOT NULL,
    -- An alias as it was typed, or ''.
    alias        TEXT NOT NULL,
    workspace_id BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    target       TEXT NOT NULL,
    status       SMALLINT NOT NULL,
    starts_at    BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    disabled     BOOLEAN NOT NULL,
    deleted      BOOLEAN NOT NULL,
    title        TEXT NOT NULL,
    -- One tag to a line.
    tags         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    {{if .Postgres}}PRIMARY KEY{{else}}UNIQUE{{end}} (fold, domain_id, exact)
);

CREATE INDEX links_by_expiry ON links (expires_at) WHERE expires_at > 0;

CREATE TABLE idempotency_keys (
    -- A hash of the workspace and the key.
    key         {{.Bytes}} PRIMARY KEY,
    -- A hash of the request that used the key.
    fingerprint {{.Bytes}} NOT NULL,
    -- The name that each link of the request got, one to a line.
    names       TEXT NOT NULL,
    expires_at  BIGINT NOT NULL
) {{.Clustered}};

CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
{{if .Postgres}}
-- The change feed: a row for each transaction that writes links.
CREATE TABLE changes (
    xid   xid8 NOT NULL DEFAULT pg_current_xact_id(),
    -- By the database's clock.
    at    BIGINT NOT NULL,
    -- Whether any of the changes is not a creation.
    edits BOOLEAN NOT NULL,
    -- A line for each link: id, version, domain id and folded name.
    data  BYTEA NOT NULL
);

CREATE INDEX changes_by_xid ON changes (xid);
CREATE INDEX changes_by_time ON changes (at);
CREATE INDEX changes_with_edits ON changes (at) WHERE edits;
{{end}}
