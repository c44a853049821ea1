version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, exhaustive, gocritic, gosec, modernize, nilerr, noctx, nolintlint, revive, rowserrcheck, sqlclosecheck, unparam]
  settings:
    errcheck:
      # These are only read from.
      exclude-functions: ["(*database/sql.Rows).Close", "(io.Closer).Close", "(io.ReadCloser).Close", "(*os.File).Close"]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      excludes:
        - G101 # takes every "pass" for a password
        - G115 # ids are narrowed to 32 bits on purpose, to halve the graph
        - G204 # bisect's work is to run cargo and the user's command
        - G301 # what depgraph writes is meant to be handed on, so the umask decides
        - G302
        - G306
        - G304 # it opens the files that its user names
        - G703
        - G705 # only the tests and the generator serve HTTP
        - G404 # random numbers only make up test data
    depguard:
      rules: # Imports run one way; docs/development.md draws it. Each rule lists all of depgraph that its packages may use.
        leaves:
          files: ["**/internal/text/**", "**/internal/plural/**", "**/internal/layout/**", "**/internal/secret/**", "**/internal/sqltext/**", "**/internal/cache/**", "**/internal/filelock/**", "**/query/answer/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        crate:
          files: ["**/internal/crate/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/text$
          deny:
            - {pkg: depgraph/, desc: not below this package}
        run:
          files: ["**/internal/run/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/crate$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        fetch:
          files: ["**/internal/fetch/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/secret$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        registry:
          files: ["**/internal/registry/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/cache$
            - depgraph/internal/crate$
            - depgraph/internal/fetch$
            - depgraph/internal/text$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        source:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/crate$
            - depgraph/internal/fetch$
            - depgraph/internal/plural$
            - depgraph/internal/run$
            - depgraph/internal/text$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        buildlog:
          files: ["**/internal/buildlog/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/buildlog
            - depgraph/internal/crate$
            - depgraph/internal/run$
            - depgraph/internal/text$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        models:
          files: ["**/internal/lockmatch/**", "**/graph/*.go", "**/internal/triage/**", "**/internal/history/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/graph$
            - depgraph/query/answer$
            - depgraph/internal/crate$
            - depgraph/internal/plural$
            - depgraph/internal/run$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        blame:
          files: ["**/internal/blame/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/crate$
            - depgraph/internal/history$
            - depgraph/internal/run$
            - depgraph/graph$
            - depgraph/query/answer$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        rebuild:
          files: ["**/internal/rebuild/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/rebuild
            - depgraph/query/answer$
            - depgraph/internal/buildlog$
            - depgraph/internal/crate$
            - depgraph/internal/fetch$
            - depgraph/internal/plural$
            - depgraph/internal/run$
            - depgraph/internal/secret$
            - depgraph/internal/text$
            - depgraph/internal/cache$
            - depgraph/internal/filelock$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/buildlog$
            - depgraph/internal/buildlog/provenance$
            - depgraph/internal/crate$
            - depgraph/internal/fetch$
            - depgraph/internal/lockmatch$
            - depgraph/internal/run$
            - depgraph/graph$
            - depgraph/query/answer$
            - depgraph/internal/secret$
            - depgraph/internal/source$
            - depgraph/internal/triage$
          deny:
            - {pkg: depgraph/, desc: not below this package}
        dataset:
          files: ["**/internal/dataset/**", "**/internal/trino/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/dataset$
            - depgraph/internal/fetch$
            - depgraph/internal/filelock$
            - depgraph/internal/run$
            - depgraph/internal/sqltext$
            - depgraph/internal/store$
          deny:
            - {pkg: depgraph/, desc: not below this package}
        advisory:
          files: ["**/internal/advisory/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/query/answer$
            - depgraph/internal/buildlog$
            - depgraph/internal/crate$
            - depgraph/internal/fetch$
            - depgraph/internal/run$
            - depgraph/internal/source$
            - depgraph/internal/text$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
        render:
          files: ["**/internal/render/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/internal/advisory$
            - depgraph/graph$
            - depgraph/ingest$
            - depgraph/internal/layout$
            - depgraph/query$
            - depgraph/query/answer$
            - depgraph/internal/crate$
            - depgraph/internal/plural$
            - depgraph/internal/run$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          allow:
            - depgraph/graph$
            - depgraph/query$
            - depgraph/query/answer$
            - depgraph/internal/crate$
            - depgraph/internal/render$
            - depgraph/internal/run$
          deny:
            - {pkg: depgraph/, desc: not below this package}
            - {pkg: database/sql$, desc: no SQL here}
            - {pkg: net/http, desc: no network here}
        ingest:
          files: ["**/ingest/*.go", "!$test"]
          deny:
            - {pkg: depgraph/query, desc: a log goes down; it asks nothing}
            - {pkg: depgraph/graph, desc: a log goes down; it asks nothing}
            - {pkg: depgraph/internal/blame, desc: a log goes down; it asks nothing}
            - {pkg: depgraph/internal/render, desc: above this package}
            - {pkg: depgraph/internal/report, desc: above this package}
        questions:
          files: ["**/query/*.go", "**/internal/advice/**", "!$test"]
          deny:
            - {pkg: depgraph/ingest, desc: an answer comes up; it ingests nothing}
            - {pkg: depgraph/internal/render, desc: above this package}
            - {pkg: depgraph/internal/report, desc: above this package}
  exclusions:
    generated: disable
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
