# Add to .gitlab-ci.yml. Replace RIR_LIT_GIT_URL by where your copy of rir-lit is, and `tests` by your suite.
rir-lit:
  stage: test
  image: rust:1.95
  variables:
    CARGO_TARGET_DIR: $CI_PROJECT_DIR/.rir-lit-build
  cache:
    key: rir-lit
    paths: [.rir-lit-build]
  script:
    - git clone --depth 1 RIR_LIT_GIT_URL /tmp/rir-lit
    - /tmp/rir-lit/ci/gate tests
  artifacts:
    when: always
    paths: [rir-reports]
    reports:
      junit: rir-reports/junit.xml
