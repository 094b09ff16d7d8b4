# The twin of native.yaml.
import os

import lit.formats

config.name = "scripts"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
config.excludes = ["Inputs"]
config.test_exec_root = lit_config.params["out"]
config.environment["PATH"] = lit_config.params["tools"] + os.pathsep + os.environ["PATH"]
config.environment["GREETING"] = "hello"
config.available_features.update(["apple", "pear", "target=x86_64-pc-linux", "c++20"])
config.substitutions += [
    ("%outer", "[%inner]"),
    ("%inner", "in"),
    ("%late", "%outer"),
    ("%{flags}", "-O1"),
    ("%backslash", r"a\1b\n"),
    ("%percent", "100%%s"),
]
