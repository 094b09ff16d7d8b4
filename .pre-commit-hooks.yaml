# The gate as a hook for the pre-commit framework. See docs/ci.md.
- id: rir-lit
  name: rir-lit gate
  description: Run lit tests with validation, lint them, and check that generated CHECK lines are fresh
  entry: ci/gate
  language: script
  pass_filenames: false
