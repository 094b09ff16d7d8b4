# The twin of lit.cfg.py, read with `--config-prefix native`.
name: scripts
suffixes: [.test]
strict: false
environment:
  GREETING: hello
features: [apple, pear, target=x86_64-pc-linux, c++20]
substitutions:
  "%outer": "[%inner]"
  "%inner": in
  "%late": "%outer"
  "%{flags}": -O1
  "%backslash": 'a\1b\n'
  "%percent": "100%%s"
