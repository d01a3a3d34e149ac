version: "2"

run:
  timeout: 8m
  build-tags: [upgrade]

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
    # The packages form layers, and each rule lists the lower layers that a package may import.
    # File patterns start at the top of the repository. A package name that ends in $ excludes its subpackages.
    depguard:
      rules:
        cmd:
          files: ["${config-path}/cmd/**", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: doorbuster/, desc: "imports point down the table in docs/architecture.md"}]
          allow: [doorbuster/cmd, doorbuster/api, doorbuster/worker, doorbuster/intake, doorbuster/tasks,
                  doorbuster/store$, doorbuster/sale, doorbuster/internal, doorbuster/shop]
        door:
          files: ["${config-path}/api/*.go", "${config-path}/api/kit/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/api/auth, doorbuster/api/kit, doorbuster/api/orderlist, doorbuster/api/rest,
                  doorbuster/api/salelist,
                  doorbuster/intake, doorbuster/store$, doorbuster/store/query, doorbuster/sale, doorbuster/internal]
        admin:
          files: ["${config-path}/api/{admin,doctor}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/api/auth, doorbuster/api/doctor, doorbuster/api/rest, doorbuster/tasks, doorbuster/store$,
                  doorbuster/store/backoffice, doorbuster/store/query, doorbuster/store/ledger, doorbuster/sale,
                  doorbuster/internal, doorbuster/api/orderlist, doorbuster/api/salelist]
        lists:
          files: ["${config-path}/api/{orderlist,salelist}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/api/rest, doorbuster/store/ledger, doorbuster/sale, doorbuster/internal]
        shop:
          files: ["${config-path}/shop/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/shop, doorbuster/tasks, doorbuster/sale, doorbuster/internal]
        worker:
          files: ["${config-path}/worker/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/worker, doorbuster/tasks, doorbuster/store$, doorbuster/store/reservation,
                  doorbuster/store/schedule, doorbuster/store/ledger, doorbuster/sale, doorbuster/internal]
        intake:
          files: ["${config-path}/intake/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/tasks, doorbuster/store$, doorbuster/store/command, doorbuster/store/reservation,
                  doorbuster/store/ledger, doorbuster/sale, doorbuster/internal]
        store:
          files: ["${config-path}/store/**", "!${config-path}/store/{audit,gate,ledger,cache}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/store/, doorbuster/sale, doorbuster/internal]
        audit:
          files: ["${config-path}/store/audit/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/store/gate, doorbuster/store/ledger, doorbuster/sale, doorbuster/internal]
        http-basics-queue-and-storage:
          files: ["${config-path}/{api/auth,api/rest,tasks,store/gate,store/ledger,store/cache}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/sale, doorbuster/internal]
        formats:
          files: ["${config-path}/internal/{client,codec,wire,salefile}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [doorbuster/sale, doorbuster/internal/money, doorbuster/internal/wire]
        small-things:
          files: ["${config-path}/internal/**", "!${config-path}/internal/{client,codec,wire,salefile}/**", "!$test"]
          deny: *ours
        sale:
          files: ["${config-path}/sale/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        no-http:
          files: ["${config-path}/{intake,tasks,store,sale}/**", "!$test"]
          deny:
            - {pkg: net/http, desc: HTTP belongs to api}
            - {pkg: github.com/valyala/fasthttp, desc: HTTP belongs to api}
            - {pkg: doorbuster/internal/wire, desc: HTTP belongs to api}
        no-sql:
          files: ["${config-path}/{api,worker,intake,tasks}/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: SQL belongs to the ledger}
            - {pkg: github.com/jmoiron/sqlx, desc: SQL belongs to the ledger}
        embedded-engines:
          files: ["!${config-path}/cmd/doorbuster/embedded/*.go", "!$test"]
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
