# Add to .gitlab-ci.yml. Replace RIR_LIT_GIT_URL by where your copy of rir-lit is, and `tests` by your suite.
rir-lit:
  stage: test
  image: rust:1.95
  cache:
    key: rir-lit
    paths: [.rir-lit]
    when: always
  script:
    - git clone --depth 1 RIR_LIT_GIT_URL /tmp/rir-lit
    # The cache holds the programs of one commit, so that each is built once.
    - root=$CI_PROJECT_DIR/.rir-lit/$(git -C /tmp/rir-lit rev-parse HEAD)
    - test -x "$root/bin/rir-lit" || { rm -rf .rir-lit && cargo install --locked --path /tmp/rir-lit/runner --root "$root"; }
    - RIR_LIT=$root/bin/rir-lit /tmp/rir-lit/ci/gate tests
  artifacts:
    when: always
    paths: [rir-reports]
    reports:
      junit: rir-reports/junit.xml
