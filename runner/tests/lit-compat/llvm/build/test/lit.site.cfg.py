# What CMake would generate.
import os
import sys

import lit.llvm

config.llvm_tools_dir = lit_config.params["tools"]
config.lit_tools_dir = ""
config.host_triple = config.target_triple = "x86_64-unknown-linux-gnu"
config.python_executable = sys.executable
config.test_exec_root = lit_config.params["out"]

lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, os.path.join(os.path.dirname(__file__), "..", "..", "source", "lit.cfg.py"))
