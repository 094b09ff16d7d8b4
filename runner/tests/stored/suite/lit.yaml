# Every key that the first release knew.
name: stored
suffixes: [.ll, .test]
excludes: [Inputs, skipped]
params: {greeting: hello}
substitutions:
  "%greet": echo ${greeting} %who
  "%who": world
recursion_limit: 3
features: [stored-feature]
requires: stored-feature
unsupported: false
environment: {COLOUR: green, TERM: null}
pass_environment: [LANG]
path: [Inputs]
tools: {opt: builtin, wrong: ./Inputs/wrong-opt}
external: [cat]
warm: [wrong]
timeout: 60
retries: 0
parallelism: 2
pipefail: true
strict: true
validate: true
