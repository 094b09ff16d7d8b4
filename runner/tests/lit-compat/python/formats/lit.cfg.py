# A suite within the suite, whose tests only Python can run.
import os
import site

site.addsitedir(os.path.dirname(__file__))
import shouting

config.name = "formats"
config.test_format = shouting.Shouting()
config.suffixes = [".test"]
config.test_exec_root = os.path.join(lit_config.params["out"], "formats")
