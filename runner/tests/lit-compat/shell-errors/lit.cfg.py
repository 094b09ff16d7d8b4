# RUN lines that the shell cannot make sense of. They are red, so they have no place in suites/.
import os

import lit.formats

config.name = "shell-errors"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
config.test_exec_root = lit_config.params["out"]
config.environment["PATH"] = lit_config.params["tools"] + os.pathsep + os.environ["PATH"]
