import os

import lit.formats
from lit.TestingConfig import SubstituteCaptures

config.name = "python"
config.test_format = lit.formats.ShTest(extra_substitutions=[("%first", "%second")])
config.suffixes = [".test"]
config.test_exec_root = lit_config.params["out"]
config.environment["PATH"] = lit_config.params["tools"] + os.pathsep + os.environ["PATH"]
config.available_features.update(["apple", "pear"])
config.substitutions += [
    ("%second", "2"),
    (r"@(\w+)\.(?P<extension>c|cpp)\b", SubstituteCaptures(r"\g<extension>-\1\101\.")),
    (r"(?<![-.])\bword\b(?!-)", "WORD"),
    (r"%{1,2}x[][&]{2}", "class"),
    (r"(?i)%shout", "loud"),
    (r"<(left|right)>|\<middle\>", "side"),
    (r"^echo", "false"),
    (r"%tail$", "end"),
]
lit_config.parallelism_groups["alone"] = 1
