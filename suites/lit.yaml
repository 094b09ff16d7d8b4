# The project's own tests. They pass on the bundled optimizer, and with --opt on LLVM 22's.
# A test of something that only the bundled one has says `REQUIRES: builtin-opt`.
name: rir
suffixes: [.ll, .test]
timeout: 120
