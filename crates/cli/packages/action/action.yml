name: ttyward
description: Runs a step under ttyward, and puts the cause of a failure in the job's summary as text.

inputs:
  run:
    description: The script, which bash runs with `-eo pipefail`.
    required: true
  working-directory:
    description: The folder in which it runs.
    default: .
  timeout:
    description: How long it may run, such as `10m`, or `none`.
    default: 30m
  binary:
    description: A ttyward that is installed already. By default the release of this version is downloaded.
    default: ""

outputs:
  binary:
    description: The ttyward that ran the script.
    value: ${{ steps.prepare.outputs.binary }}
  store:
    description: The store that holds the run, for `ttyward --store`.
    value: ${{ steps.prepare.outputs.store }}

# The runner pastes an expression into a script as code, so expressions stand only under `env`.
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        TTYWARD_ACTION_BINARY: ${{ inputs.binary }}
        TTYWARD_ACTION_REPOSITORY: ${{ github.action_repository }}
      run: exec bash "$GITHUB_ACTION_PATH/prepare.sh"
    - id: run
      shell: bash
      env:
        TTYWARD_ACTION_BINARY: ${{ steps.prepare.outputs.binary }}
        TTYWARD_ACTION_STORE: ${{ steps.prepare.outputs.store }}
        TTYWARD_ACTION_FOLDER: ${{ inputs.working-directory }}
        TTYWARD_ACTION_SCRIPT: ${{ inputs.run }}
        TTYWARD_ACTION_TIMEOUT: ${{ inputs.timeout }}
      run: exec bash "$GITHUB_ACTION_PATH/run.sh"
    - id: summarize
      if: always() && steps.run.outcome == 'failure'
      shell: bash
      env:
        TTYWARD_ACTION_BINARY: ${{ steps.prepare.outputs.binary }}
        TTYWARD_ACTION_STORE: ${{ steps.prepare.outputs.store }}
      run: exec bash "$GITHUB_ACTION_PATH/summarize.sh"
