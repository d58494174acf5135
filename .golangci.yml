version: "2"
run:
  timeout: 30m
  build-tags: [full, wine]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 140
  exclusions:
    presets:
      # Closing what was only read, and printing to the terminal.
      - std-error-handling
formatters:
  enable:
    - gofmt
