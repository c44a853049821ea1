name: depgraph
description: Keeps crate versions that are known to break out of Cargo.lock, and says why CI went red.

inputs:
  command:
    description: check, history, or auto, which is check on a pull request and history otherwise
    default: auto
  findings:
    description: >-
      Files or URLs that `depgraph blame --format osv` wrote, one a line.
      Without any, check goes by this repository's own CI runs
    default: ""
  lockfile:
    description: The Cargo.lock to check
    default: Cargo.lock
  fail-on:
    description: The weakest verdict that fails a check (named, culprit, proven or never)
    default: culprit
  toolchain:
    description: Leave out those of the findings that are seen to work on this toolchain
    default: ""
  branch:
    description: The branch whose runs are read, if not the default one
    default: ""
  workflow:
    description: Read only the runs of this workflow, such as ci.yml
    default: ""
  token:
    description: A token that can read Actions and Contents
    default: ${{ github.token }}

# Inputs reach the script only as variables, so no shell ever parses them.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build depgraph
      id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" prepare'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FINDINGS: ${{ inputs.findings }}

    # With the last database, only the runs since then are fetched.
    - uses: actions/cache@v4
      if: steps.prepare.outputs.cache-key != ''
      with:
        path: ${{ runner.temp }}/depgraph/runs.db
        key: ${{ steps.prepare.outputs.cache-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.cache-key }}-

    - name: Run depgraph
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" run'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FINDINGS: ${{ inputs.findings }}
        INPUT_LOCKFILE: ${{ inputs.lockfile }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TOOLCHAIN: ${{ inputs.toolchain }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        GH_TOKEN: ${{ inputs.token }}
