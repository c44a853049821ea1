# Checks the lockfile of each pull request. Tests every night with the newest dependencies, and says why when that fails.
# Replace OWNER/depgraph@REF with where depgraph's source is, and the URL with that of your findings.
name: Dependencies

on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"

permissions:
  actions: read
  contents: read

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/depgraph@REF
        with:
          findings: https://example.org/findings.json

  nightly:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustc --version
      - run: cargo update
      - run: cargo test

  # GitHub gives out a job's log only once the job has ended, so this is a job of its own.
  explain:
    needs: nightly
    if: failure()
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/depgraph@REF
