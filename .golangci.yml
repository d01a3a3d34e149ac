version: "2"

run:
  timeout: 8m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gochecknoinits
    - lll
    - misspell
    - nilnesserr
    - noctx
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Clean-ups whose error changes nothing for the caller.
      exclude-functions:
        - (*database/sql.Tx).Rollback
        - (*github.com/schollz/progressbar/v3.ProgressBar).Finish
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [cancelled, cancelling, catalogue, catalogues]
    # Imports point down: cmd, api and worker, tasks, store, its parts, sale and batch.
    depguard:
      rules:
        leaves:
          files: ["**/sale/*.go", "**/internal/batch/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        store-parts:
          files: ["**/store/gate/*.go", "**/store/ledger/*.go", "**/store/cache/*.go", "!$test"]
          deny:
            - {pkg: doorbuster/store, desc: "the gate, the ledger and the cache know nothing of each other"}
        store:
          files: ["**/store/**", "!$test"]
          deny:
            - {pkg: doorbuster/tasks, desc: imports point down}
        below-the-doors:
          files: ["**/store/**", "**/tasks/**", "**/worker/**", "!$test"]
          deny:
            - {pkg: doorbuster/api, desc: "imports point down, and api and worker never meet"}
        not-the-worker:
          files: ["**/store/**", "**/tasks/**", "**/api/**", "!$test"]
          deny:
            - {pkg: doorbuster/worker, desc: "imports point down, and api and worker never meet"}
        no-wiring:
          files: ["**/store/**", "**/tasks/**", "**/api/**", "**/worker/**", "!$test"]
          deny:
            - {pkg: doorbuster/cmd/doorbuster/app, desc: imports point down}
            - {pkg: doorbuster/cmd/doorbuster/embedded, desc: only the demo and tests use the embedded engines}
            - {pkg: doorbuster/test, desc: the product does not use its test rig}
        no-sql:
          files: ["**/api/**", "**/worker/**", "**/tasks/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: SQL belongs to the ledger}
            - {pkg: github.com/jmoiron/sqlx, desc: SQL belongs to the ledger}
        embedded-engines:
          files: ["!**/cmd/doorbuster/embedded/*.go", "!$test"]
          deny:
            - {pkg: github.com/alicebob/miniredis, desc: use cmd/doorbuster/embedded}
            - {pkg: modernc.org/sqlite, desc: use cmd/doorbuster/embedded}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [doorbuster]
