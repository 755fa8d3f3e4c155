version: "2"

run:
  allow-parallel-runners: true

linters:
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
  settings:
    depguard:
      # Imports point one way: cmd, pipeline, gates, stages, contracts.
      rules:
        contracts:
          files: ["**/contracts/**", "!$test"]
          deny:
            - { pkg: baton/cmd, desc: imports point down }
            - { pkg: baton/pipeline, desc: imports point down }
            - { pkg: baton/gates, desc: imports point down }
            - { pkg: baton/stages, desc: imports point down }
            - { pkg: os/exec, desc: contracts start no process }
        stages:
          files: ["**/stages/**"]
          deny:
            - { pkg: baton/cmd, desc: imports point down }
            - { pkg: baton/pipeline, desc: imports point down }
            - { pkg: baton/gates, desc: imports point down }
        gates:
          files: ["**/gates/**"]
          deny:
            - { pkg: baton/cmd, desc: imports point down }
            - { pkg: baton/pipeline, desc: imports point down }
        pipeline:
          files: ["**/pipeline/**"]
          deny:
            - { pkg: baton/cmd, desc: imports point down }
        hcl:
          files: ["!**/pipeline/hclspec/**", "!**/cmd/**"]
          deny:
            - { pkg: github.com/hashicorp/hcl, desc: only hclspec sees HCL }
            - { pkg: github.com/zclconf/go-cty, desc: only hclspec sees HCL }
        sql:
          files: ["!**/pipeline/ledger/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: all SQL is in the ledger }

formatters:
  enable:
    - gofmt
