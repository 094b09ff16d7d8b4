# The root of a test suite. A lit.local.yaml in a folder below changes these settings for that folder.
suffixes: [.ll, .test]

# Seconds, for each test.
timeout: 60

# `opt` is the bundled optimizer, unless this or --opt names another.
# tools:
#   opt: ../build/bin/opt

# substitutions:
#   "%fold": opt -S -passes=instcombine

# For REQUIRES, UNSUPPORTED, XFAIL and %if.
# features: [asserts]
