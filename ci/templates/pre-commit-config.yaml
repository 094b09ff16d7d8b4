# Add to .pre-commit-config.yaml. Replace RIR_LIT_GIT_URL and REF by where your copy of rir-lit is, and `tests` by your
# suite. Put rir-reports/ in your .gitignore.
repos:
  - repo: RIR_LIT_GIT_URL
    rev: REF
    hooks:
      - id: rir-lit
        args: [tests]
        files: ^tests/
