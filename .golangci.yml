version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        link:
          list-mode: lax
          files: ["**/internal/link/**"]
          deny:
            - pkg: hop/
              desc: imports point towards link, so it imports no other hop package
        read-lane:
          list-mode: lax
          files: ["**/internal/redirect/**"]
          deny:
            - pkg: hop/internal/manage
              desc: a redirect never waits for the write lane
            - pkg: hop/internal/mint
              desc: a redirect never waits for the write lane
        sql:
          list-mode: lax
          files: ["$all", "!$test", "!**/internal/store/**"]
          deny:
            - pkg: database/sql
              desc: all SQL lives in internal/store
            - pkg: modernc.org/sqlite
              desc: all SQL lives in internal/store
            - pkg: github.com/jackc/pgx
              desc: all SQL lives in internal/store
            - pkg: github.com/pressly/goose
              desc: all migrations live in internal/store
        # The order from the top is cli, doctor, server, mcp and compat, api, and then everything else.
        cli:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - pkg: hop/internal/cli$
              desc: only main imports cli
        server:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/doctor/**", "!**/internal/server/**"]
          deny:
            - pkg: hop/internal/server
              desc: server assembles the other packages, and only cli and doctor import it
        mcp:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/server/**", "!**/internal/mcp/**"]
          deny:
            - pkg: hop/internal/mcp
              desc: mcp is a thin interface; a rule that others need belongs in manage
        compat:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/server/**", "!**/internal/compat/**"]
          deny:
            - pkg: hop/internal/compat
              desc: compat is a thin interface; a rule that others need belongs in manage
        api:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/server/**", "!**/internal/mcp/**", "!**/internal/console/**", "!**/internal/compat/**", "!**/internal/api/**"]
          deny:
            - pkg: hop/internal/api
              desc: api is a thin interface; a rule that others need belongs in manage
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [hop]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
