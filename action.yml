# The gate as a composite action. See docs/ci.md.
name: rir-lit gate
description: Run lit tests with validation, lint them, and check that generated CHECK lines are fresh

inputs:
  paths:
    description: Suites, folders or tests, one on each line
    default: suites
  options:
    description: Options of ci/gate such as --opt=build/bin/opt, one on each line
    default: ""
  test-flags:
    description: Flags for the run of the tests such as --baseline=main.json, one on each line
    default: ""
  steps:
    description: Which of tests, lint and update to run, separated by commas; none only provides the program
    default: tests,lint,update
  reports:
    description: The folder for report.json, junit.xml and report.html
    default: rir-reports
  program:
    description: An installed rir-lit. If empty, the action builds and caches its own, which needs Rust and a C++ compiler
    default: ""

outputs:
  program:
    description: The rir-lit that was used
    value: ${{ steps.program.outputs.path }}

runs:
  using: composite
  steps:
    # A build takes minutes, so it is cached under the hash of its sources. hashFiles() cannot see an action's files.
    - id: sources
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -name .git -prune -o -name target -prune -o -type f -print | LC_ALL=C sort |
          git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=rir-lit-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"
    - id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/rir-lit
        key: ${{ steps.sources.outputs.key }}
    - id: build
      if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/runner" --root "$RUNNER_TEMP/rir-lit"
    # Saved at once: actions/cache itself would save only at the end of a job that is green.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/rir-lit
        key: ${{ steps.sources.outputs.key }}
    - id: program
      shell: bash
      env:
        PROGRAM: ${{ inputs.program }}
      run: echo "path=${PROGRAM:-$RUNNER_TEMP/rir-lit/bin/rir-lit}" >> "$GITHUB_OUTPUT"
    # Inputs go through the environment, so that the shell never reads them as code.
    - if: inputs.steps != 'none'
      shell: bash
      env:
        RIR_LIT: ${{ steps.program.outputs.path }}
        PATHS: ${{ inputs.paths }}
        OPTIONS: ${{ inputs.options }}
        TEST_FLAGS: ${{ inputs.test-flags }}
        STEPS: ${{ inputs.steps }}
        REPORTS: ${{ inputs.reports }}
      run: |
        words=(--steps "$STEPS" --reports "$REPORTS")
        while IFS= read -r word; do
          if [[ -n $word ]]; then words+=("$word"); fi
        done < <(printf '%s\n' "$OPTIONS" "$PATHS" -- "$TEST_FLAGS")
        "$GITHUB_ACTION_PATH/ci/gate" "${words[@]}"
