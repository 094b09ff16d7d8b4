# Runs suites/shell, which itself needs no Python, under LLVM's lit.
import os

lit_config.load_config(config, os.path.join(os.path.dirname(__file__), "../shell-errors/lit.cfg.py"))
config.name = "shell"
config.test_source_root = os.path.realpath(os.path.join(os.path.dirname(__file__), "../../../../suites/shell"))
