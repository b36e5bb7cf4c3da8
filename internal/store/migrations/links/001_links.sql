-- Times are Unix milliseconds, and 0 means "not set". A row with a region is
-- inserted and updated only there.

CREATE TABLE secrets (
    name  {{.Name}} PRIMARY KEY,
    value {{.Bytes}} NOT NULL
) {{.Clustered}};

-- The first number that has not been leased. Each region has its own names.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    next BIGINT NOT NULL
) {{.Clustered}};

-- Values that only grow, for other nodes and regions to follow.
CREATE TABLE clocks (
    name   {{.Name}} NOT NULL,
    region BIGINT NOT NULL,
    value  BIGINT NOT NULL,
    PRIMARY KEY (name, region)
) {{.Clustered}};

CREATE TABLE workspaces (
    id         BIGINT PRIMARY KEY,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

INSERT INTO workspaces VALUES (1, 'Default', 0);

CREATE TABLE api_keys (
    id           BIGINT PRIMARY KEY,
    -- SHA-256 of the key.
    hash         {{.Bytes}} NOT NULL UNIQUE,
    workspace_id BIGINT NOT NULL,
    name         TEXT NOT NULL,
    hint         TEXT NOT NULL,
    scopes       TEXT NOT NULL,
    -- Creates a minute, or 0 for the server's default.
    rate_limit   BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    revoked_at   BIGINT NOT NULL
);

CREATE INDEX api_keys_by_workspace ON api_keys (workspace_id, id);

CREATE TABLE people (
    id       BIGINT PRIMARY KEY,
    -- In lower case.
    email    {{.Name}} NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    password TEXT NOT NULL,
    identity TEXT NOT NULL,
    vouched  BOOLEAN NOT NULL,
    admin    BOOLEAN NOT NULL
);

CREATE INDEX people_by_identity ON people (identity);
CREATE INDEX people_who_administer ON people (id) WHERE admin;

CREATE TABLE members (
    workspace_id BIGINT NOT NULL,
    person_id    BIGINT NOT NULL,
    role         TEXT NOT NULL,
    PRIMARY KEY (workspace_id, person_id)
) {{.Clustered}};

CREATE INDEX members_by_person ON members (person_id);

-- Sessions and passes are found by the SHA-256 of their tokens.
CREATE TABLE sessions (
    hash       {{.Bytes}} NOT NULL,
    region     BIGINT NOT NULL,
    person_id  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (hash, region)
) {{.Clustered}};

CREATE INDEX sessions_by_person ON sessions (person_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

-- Invitations and, with a workspace of 0, resets of passwords.
CREATE TABLE passes (
    hash         {{.Bytes}} PRIMARY KEY,
    id           BIGINT NOT NULL,
    workspace_id BIGINT NOT NULL,
    email        {{.Name}} NOT NULL,
    role         TEXT NOT NULL,
    vouched      BOOLEAN NOT NULL,
    created_by   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    UNIQUE (workspace_id, email)
);

CREATE INDEX passes_by_email ON passes (email);

-- A row is never removed, so a host keeps its id and its names for good. The
-- default domain has no host here: it gets its base from a setting.
CREATE TABLE domains (
    id            BIGINT PRIMARY KEY,
    host          {{.Name}} NOT NULL UNIQUE,
    url           TEXT NOT NULL,
    port          TEXT NOT NULL,
    path          TEXT NOT NULL,
    -- 0 if it is shared.
    workspace_id  BIGINT NOT NULL,
    root_url      TEXT NOT NULL,
    not_found_url TEXT NOT NULL,
    removed       BOOLEAN NOT NULL
);

INSERT INTO domains VALUES (1, '', '', '', '', 0, '', '', FALSE);

-- What automatic HTTPS keeps, as files: certificates and their keys, accounts, challenges and locks.
CREATE TABLE certificates (
    path {{.Name}} PRIMARY KEY,
    data {{.Bytes}} NOT NULL,
    at   BIGINT NOT NULL
);

-- A row is never removed: a deleted link stays as a tombstone that holds its
-- name. Every unique index holds fold, so that it can be the shard column.
CREATE TABLE links (
    -- The order of creation: link.Link.Seq. Only imported links can meet in it.
    seq          {{if .Postgres}}BIGINT NOT NULL{{else}}INTEGER PRIMARY KEY ON CONFLICT IGNORE{{end}},
    id           BIGINT NOT NULL,
    fold         {{.Name}} NOT NULL {{if not .Postgres}}ON CONFLICT IGNORE{{end}},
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
    max_clicks   BIGINT NOT NULL,
    spent_clicks BIGINT NOT NULL,
    -- The total that it was imported with. The click tables have a copy.
    carried_clicks BIGINT NOT NULL,
    -- link.Extras as JSON, or ''.
    extras       TEXT NOT NULL,
    disabled     BOOLEAN NOT NULL,
    deleted      BOOLEAN NOT NULL,
    title        TEXT NOT NULL,
    -- One tag to a line.
    tags         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    created_by   BIGINT NOT NULL
{{- if .Postgres}},
    terms        TSVECTOR NOT NULL,
    PRIMARY KEY (fold, domain_id, exact)
);
{{- else}}
);

-- With one writer, the insert's own condition keeps names unique. Each new link
-- costs a random page of this index, so it is as small as can be.
CREATE INDEX links_by_name ON links (fold, domain_id);
{{- end}}

CREATE INDEX links_by_expiry ON links (expires_at) WHERE expires_at > 0;

-- Lists, of all links and of each state that few have.
CREATE INDEX links_by_age ON links (workspace_id, seq, disabled, starts_at, expires_at) WHERE NOT deleted;
CREATE INDEX links_that_expire ON links (workspace_id, seq, expires_at) WHERE NOT deleted AND NOT disabled AND expires_at > 0;
CREATE INDEX links_that_start ON links (workspace_id, seq, starts_at) WHERE NOT deleted AND NOT disabled AND starts_at > 0;
CREATE INDEX links_with_limits ON links (workspace_id, seq) WHERE NOT deleted AND NOT disabled AND max_clicks > 0;
CREATE INDEX links_disabled ON links (workspace_id, seq) WHERE NOT deleted AND disabled;
CREATE INDEX links_deleted ON links (workspace_id, seq) WHERE deleted;

-- Package search makes the terms. They serve searches, with their filters, and reuse.
{{- if .Postgres}}
-- Each search reads the whole pending list, and one unlucky insert empties it.
CREATE INDEX links_by_terms ON links USING GIN (terms) WITH (gin_pending_list_limit = 1024);
{{- else}}
CREATE VIRTUAL TABLE link_terms USING fts5(terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'");
-- A crisis merges a whole level within one write, which takes seconds after a large
-- import. Store.MergeTerms finishes long merges before so many segments pile up behind them.
INSERT INTO link_terms (link_terms, rank) VALUES ('automerge', 16), ('usermerge', 16), ('crisismerge', 256);
{{- end}}

-- The link that each imported row without a name has got.
CREATE TABLE imported_rows (
    workspace_id BIGINT NOT NULL,
    key          {{.Name}} NOT NULL,
    region       BIGINT NOT NULL,
    domain_id    BIGINT NOT NULL,
    name         TEXT NOT NULL,
    PRIMARY KEY (workspace_id, key, region)
) {{.Clustered}};

-- One row for each edit.
CREATE TABLE link_history (
    link_id BIGINT NOT NULL,
    fold    {{.Name}} NOT NULL,
    version BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    author  BIGINT NOT NULL,
    -- JSON, or '' once the link is deleted.
    changes TEXT NOT NULL,
    PRIMARY KEY (link_id, fold, version)
) {{.Clustered}};

-- Each tag's links in a row, with all that their statistics need.
CREATE TABLE link_tags (
    tag_workspace BIGINT NOT NULL,
    tag           {{.Name}} NOT NULL,
    link_seq      BIGINT NOT NULL,
    link_fold     {{.Name}} NOT NULL,
    link_id       BIGINT NOT NULL,
    link_domain   BIGINT NOT NULL,
    link_name     TEXT NOT NULL,
    PRIMARY KEY (tag_workspace, tag, link_seq, link_fold)
) {{.Clustered}};

-- How many links have each tag, as a sum over the regions.
CREATE TABLE tags (
    workspace_id BIGINT NOT NULL,
    name         {{.Name}} NOT NULL,
    region       BIGINT NOT NULL,
    links        BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, name, region)
) {{.Clustered}};

-- What each source says of a target, a host, a key, a workspace or a link. Every
-- node reads these in the order of seq, so one that is withdrawn stays, without a
-- verdict. Of several regions' rows the one with the highest seq counts.
CREATE TABLE rulings (
    -- Of the subject.
    hash    {{.Bytes}} NOT NULL,
    source  TEXT NOT NULL,
    subject TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reason  TEXT NOT NULL,
    at      BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    region  BIGINT NOT NULL,
    PRIMARY KEY (hash, source, region)
);

CREATE INDEX rulings_in_order ON rulings (region, seq);
CREATE INDEX rulings_by_source ON rulings (source, seq) WHERE verdict <> '';

-- Work that needs the network, such as targets that wait for a screening service.
CREATE TABLE tasks (
    -- Never used again, or a worker that has overrun its time could delete another row.
    id       {{.Serial}} {{if .Postgres}}PRIMARY KEY{{else}}AUTOINCREMENT{{end}},
    queue    TEXT NOT NULL,
    size     BIGINT NOT NULL,
    due_at   BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    -- One to a line.
    items    TEXT NOT NULL
);

CREATE INDEX tasks_by_time ON tasks (queue, due_at);

-- Reports that wait for review.
CREATE TABLE reports (
    id          BIGINT PRIMARY KEY,
    domain_id   BIGINT NOT NULL,
    name        TEXT NOT NULL,
    target_hash {{.Bytes}} NOT NULL,
    target      TEXT NOT NULL,
    category    TEXT NOT NULL,
    details     TEXT NOT NULL,
    at          BIGINT NOT NULL
);

CREATE INDEX reports_by_time ON reports (at, id);
CREATE INDEX reports_by_target ON reports (target_hash);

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
-- Empty until a second region joins.
CREATE TABLE regions (
    region BIGINT PRIMARY KEY,
    state  TEXT NOT NULL,
    first  BOOLEAN NOT NULL,
    url    TEXT NOT NULL
);

-- The change feed: a row for each transaction that writes links.
CREATE TABLE changes (
    xid   xid8 NOT NULL DEFAULT pg_current_xact_id(),
    -- By the database's clock. Like xid it is not replicated, but made where the row arrives.
    at    BIGINT NOT NULL DEFAULT (extract(epoch FROM clock_timestamp()) * 1000)::bigint,
    -- Whether any of the changes is not a creation.
    edits BOOLEAN NOT NULL,
    -- A line for each link: id, version, domain id and folded name.
    data  BYTEA NOT NULL
);

CREATE INDEX changes_by_xid ON changes (xid);
CREATE INDEX changes_by_time ON changes (at);
CREATE INDEX changes_with_edits ON changes (at) WHERE edits;
{{end}}
