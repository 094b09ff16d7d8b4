import os

import lit.formats
from lit.llvm import llvm_config
from lit.llvm.subst import FindTool, ToolSubst

config.name = "llvm"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".test"]
config.test_source_root = os.path.dirname(__file__)
config.substitutions.append(("%flavour", lit_config.params["flavour"]))

llvm_config.with_environment("PATH", config.llvm_tools_dir, append_path=True)
llvm_config.use_default_substitutions()
tools = [
    ToolSubst("%fold", command=FindTool("opt"), extra_args=["-S", "-passes=instsimplify"]),
    ToolSubst("absent-tool", unresolved="ignore"),
    "llvm-as",
    "llvm-dis",
    "split-file",
]
llvm_config.add_tool_substitutions([*tools, ToolSubst("opt", pre="-./")], [config.llvm_tools_dir])
