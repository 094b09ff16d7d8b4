# Copy to .github/workflows/tests.yml. Replace OWNER/rir-lit@REF by where your copy of rir-lit is, and `tests` by your
# suite. A small suite needs only the job `checks`, without its lines `needs` and `steps: lint,update`.
name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # Builds rir-lit unless it is in the cache, where the other jobs then find it.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/rir-lit@REF
        with:
          steps: none

  checks:
    needs: build
    # Also after the build has failed: GitHub counts a required job that was skipped as passed.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/rir-lit@REF
        with:
          paths: tests
          steps: lint,update

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # `merge` gives the verdict and the annotations.
      - uses: OWNER/rir-lit@REF
        with:
          paths: tests
          steps: tests
          test-flags: |
            --num-shards=${{ strategy.job-total }}
            --run-shard=${{ matrix.shard }}
            --no-annotations
            --ignore-fail
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: rir-reports/report.json

  merge:
    needs: shard
    # Also after a shard has broken down.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - id: rir-lit
        uses: OWNER/rir-lit@REF
        with:
          steps: none
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - env:
          RIR_LIT: ${{ steps.rir-lit.outputs.program }}
        run: |
          "$RIR_LIT" merge shards/*/report.json -o report.json --html report.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.*
