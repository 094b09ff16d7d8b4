"""Evaluates lit's Python configs for rir-lit, and runs the tests whose format only Python knows.

rir-lit starts this once a run, with a socket as standard input. Each line that it sends is a JSON
request, named after a method of Bridge, and gets a line of JSON back. After `finish`, each socket
sent over that socket asks for one test to be run. If the test's format has lit run a script, that
script goes back over the test's socket, and rir-lit runs it.

Start-up counts towards every run, so modules are imported only where they are needed.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import atexit
import gc
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Json = dict[str, Any]

ModuleType = type(sys)

# Modules that lit's own modules import at once, but that reading a config seldom uses.
DEFERRED = (
    "lit.TestRunner",
    "inspect",
    "pathlib",
    "subprocess",
    "shlex",
    "threading",
    "numbers",
    "shutil",
    "signal",
    "unittest",
)

# What runs a finished script. If a config replaces one of them, only Python can run its scripts.
SHELL_FUNCTIONS = ("_runShTest", "executeScript", "executeScriptInternal", "executeShCmd", "_executeShCmd")
# What makes that script. If a config replaces one of them, only Python can read its tests.
SCRIPT_FUNCTIONS = (
    "executeShTest",
    "parseIntegratedTestScript",
    "getDefaultSubstitutions",
    "applySubstitutions",
    "getTempPaths",
)

# A format may define further codes, which count as PASS or FAIL.
CODES = {"EXCLUDED", "SKIPPED", "UNSUPPORTED", "PASS", "FLAKYPASS", "XFAIL", "UNRESOLVED", "TIMEOUT", "FAIL", "XPASS"}


class Deferred(ModuleType):  # type: ignore[misc,valid-type]
    """Stands for a module until something in it is used."""

    def _real(self) -> Any:
        name = self.__name__
        if sys.modules.get(name) is self:
            del sys.modules[name]
        __import__(name)
        return sys.modules[name]

    def __getattribute__(self, name: str) -> Any:
        if name in ("__name__", "__spec__", "__class__", "_real"):
            return super().__getattribute__(name)
        return getattr(self._real(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._real(), name, value)


class LauncherCalledMain(BaseException):
    """Carries the parameters that a `lit` program passes to lit's main."""


class Refusal(Exception):
    """A fault whose message is meant for the user."""


def read_launcher(path: str) -> Json:
    """Runs a `lit` or `llvm-lit` program up to lit's main, for its search path and parameters."""

    def main(builtin_params: Json | None = None) -> NoReturn:
        raise LauncherCalledMain(builtin_params or {})

    stand_in: Any = ModuleType("lit.main")
    stand_in.main = main
    sys.modules["lit.main"] = stand_in
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        with open(path, "rb") as program:
            code = compile(program.read(), path, "exec")
        exec(code, {"__name__": "__main__", "__file__": path})  # noqa: S102 (it is the program that the user would run)
    except LauncherCalledMain as call:
        return dict(call.args[0])
    finally:
        del sys.modules["lit.main"]
    raise Refusal(f"{path} is not a program that starts lit")


def is_importable(package: str) -> bool:
    try:
        return hasattr(__import__(package), "__versioninfo__")
    except ImportError:
        return False


def import_lit() -> Any:
    """Imports the parts of lit that a config expects to be there."""
    lit: Any = __import__("lit")
    stand_ins: Json = {name: Deferred(name) for name in DEFERRED if name not in sys.modules}
    if "lit.TestRunner" in stand_ins:
        lit.TestRunner = sys.modules["lit.TestRunner"] = stand_ins.pop("lit.TestRunner")
    # One module derives its own unit tests from TestCase, which nothing here runs.
    if "unittest" in stand_ins:
        stand_ins["unittest"] = ModuleType("unittest")
        stand_ins["unittest"].TestCase = object
    sys.modules.update(stand_ins)
    __import__("lit.LitConfig")
    # Configs get the real modules.
    for name, stand_in in stand_ins.items():
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
    return lit


def substitution(pair: Any) -> Json:
    pattern, replacement = pair
    if type(replacement).__name__ == "SubstituteCaptures":
        value = {"Template": str(replacement)}
    else:
        value = {"Text": replacement} if isinstance(replacement, str) else {"Invalid": repr(replacement)}
    return {"pattern": text(getattr(pattern, "pattern", pattern)), "replacement": value}


def text(value: Any) -> str:
    path = os.fspath(value)
    return path if isinstance(path, str) else path.decode()


def variable(pair: Any) -> tuple[str, str]:
    return text(pair[0]), text(pair[1])


def converted(setting: str, convert: Any, values: Any, faults: list[str]) -> list[Any]:
    """The values that `convert` takes. The others concern only tests that run, so they are just noted in `faults`."""
    results = []
    for value in values:
        try:
            results.append(convert(value))
        except (TypeError, ValueError):
            faults.append(f"the config's `{setting}` has {value!r}, where strings are needed")
    return results


def copy_of(config: Any) -> Any:
    """A deep copy. Most of a config is collections of strings, for which a shallow one is as good, and far quicker."""
    import copy
    from itertools import chain

    def are_all(kind: type, values: Any) -> bool:
        return set(map(type, values)) <= {kind}

    def is_flat(value: Any) -> bool:
        if type(value) is dict:
            return are_all(str, chain(value, value.values()))
        if type(value) not in (list, set):
            return False
        return are_all(str, value) or (are_all(tuple, value) and are_all(str, chain.from_iterable(value)))

    return copy.deepcopy(config, {id(value): value.copy() for value in vars(config).values() if is_flat(value)})


def group_name(group: object) -> str | None:
    return None if group is None else str(group)


def record(name: str, result: Any, path: str) -> Json:
    """A result in the form of rir-lit's JSON report."""
    code, output = result.code.name, result.output or ""
    if isinstance(output, bytes):
        output = output.decode(errors="replace")
    if code not in CODES:
        code, output = "FAIL" if result.code.isFailure else "PASS", f"Result code: {code}\n{output}"
    metrics = json.dumps({key: value.todata() for key, value in result.metrics.items()})
    return {
        "name": name,
        "code": code,
        "output": output.encode(errors="replace").decode(),
        "elapsed": result.elapsed,
        "file": path,
        # JSON has no NaN and no infinity.
        "metrics": json.loads(metrics, parse_constant=lambda _: None),
        "micro": [record(f"{name}:{key}", micro, path) for key, micro in result.microResults.items()],
    }


class Bridge:
    """Holds lit's objects, which rir-lit refers to by their index."""

    def __init__(self) -> None:
        self.lit: Any = None
        self.lit_config: Any = None
        self.configs: list[tuple[Any, Any]] = []
        # Those of each config, unless one of them is faulty.
        self.substitutions: list[list[Any] | None] = []
        self.tests: list[Any] = []

    def start(self, launcher: str | None, is_fallback: bool, package: str | None, options: Json) -> int:
        if package:
            sys.path.insert(0, package)
        params: Json = {}
        if launcher and not (is_fallback and is_importable("lit")):
            sys.modules.pop("lit", None)
            params = read_launcher(launcher)
        if not is_importable("lit"):
            raise Refusal(
                f"{sys.executable} cannot import the `lit` package, which Python configs need.\n"
                "Install it (`pip install lit`), or name it with --lit PATH or --build DIR."
            )
        self.lit = import_lit()
        # The history file is rir-lit's to read.
        self.lit.Test.read_test_times = lambda *_: None

        class LitConfig(self.lit.LitConfig.LitConfig):  # type: ignore[name-defined,misc]
            # rir-lit enforces time-outs itself, without psutil.
            maxIndividualTestTimeIsSupported = (True, "")

            def fatal(self, message: str) -> NoReturn:
                """Leaves the message to rir-lit, which may yet find a site config under which all is well."""
                raise SystemExit(str(message).rstrip())

        # Each version of lit takes its own selection of the options.
        options.update(params={**params, **options["params"]}, parallelism_groups={}, isWindows=False)
        accepted = LitConfig.__init__.__code__.co_varnames
        self.lit_config = LitConfig(**{key: value for key, value in options.items() if key in accepted})
        return int(self.lit.__versioninfo__[0])

    def load_suite(self, path: str) -> Json:
        folder = os.path.dirname(path)
        config_map = self.lit_config.params.get("config_map")
        if config_map:
            real_path = os.path.realpath(path)
            path = config_map.get(os.path.normcase(real_path)) or config_map.get(path) or real_path
        config = self.lit.TestingConfig.TestingConfig.fromdefaults(self.lit_config)
        config.load_from_path(path, self.lit_config)
        source_root = os.path.realpath(config.test_source_root or folder)
        exec_root = os.path.realpath(config.test_exec_root or folder)
        suite = self.lit.Test.TestSuite(config.name, source_root, exec_root, config)
        return {
            "name": config.name,
            "source_root": source_root,
            "exec_root": exec_root,
            "config": self.describe(suite, config),
        }

    def load_local(self, parent: int, path: str) -> Json:
        suite, original = self.configs[parent]
        config = copy_of(original)
        config.load_from_path(path, self.lit_config)
        return self.describe(suite, config, self.substitutions[parent])

    def replaced(self, names: tuple[str, ...]) -> str | None:
        """The first of these functions of lit's that a config has replaced."""
        runner = sys.modules["lit.TestRunner"]
        if type(runner) is Deferred:
            return None
        own = vars(runner)
        return next(
            (name for name in names if name in own and getattr(own[name], "__globals__", None) is not own), None
        )

    def hands_back(self) -> bool:
        """Whether lit would run a script just as rir-lit does."""
        return not self.lit_config.useValgrind and not self.replaced(SHELL_FUNCTIONS)

    def need_of_python(self, test_format: Any) -> str | None:
        """None if the format is lit's ShTest, with nothing that changes how it works."""
        if self.lit_config.useValgrind:
            return "valgrind"
        if type(test_format) is not self.lit.formats.ShTest:
            return f"the format {type(test_format).__name__}"
        if any(callable(value) for value in vars(test_format).values()):
            return "a ShTest with a replaced method"
        name = self.replaced(SHELL_FUNCTIONS + SCRIPT_FUNCTIONS)
        return name and f"a replaced lit.TestRunner.{name}"

    def bash(self, is_external: bool) -> str | None:
        return (self.lit_config.getBashPath() or "/bin/sh") if is_external else None

    def compares_extensions(self) -> bool:
        """Whether this lit compares suffixes with a file's extension, as older ones do, or with its ending."""
        base = self.lit.formats.FileBasedTest
        search = vars(base).get("getTestsForPath") or base.getTestsInDirectory
        return "splitext" in search.__code__.co_names

    def describe(self, suite: Any, config: Any, inherited: list[Any] | None = None) -> Json:
        """The substitutions are left out if they are those `inherited`, as with most local configs."""
        self.configs.append((suite, config))
        test_format = config.test_format
        needs_python = self.need_of_python(test_format)
        is_plain = needs_python is None
        substitutions = [*test_format.extra_substitutions, *config.substitutions] if is_plain else []
        preamble = test_format.preamble_commands if is_plain else []
        group = config.parallelism_group
        waivers = getattr(config, "rir_waivers", None)
        faults: list[str] = []
        is_inherited = substitutions == inherited
        changed = None if is_inherited else converted("substitutions", substitution, substitutions, faults)
        self.substitutions.append(None if faults else substitutions)
        return {
            "id": len(self.configs) - 1,
            "is_plain": is_plain,
            "needs_python": needs_python,
            "hands_back": self.hands_back(),
            "bash": self.bash(is_plain and test_format.execute_external),
            "preamble": converted("preamble_commands", text, preamble, faults),
            "substitutions": changed,
            "suffixes": list(config.suffixes),
            "suffixes_are_extensions": self.compares_extensions(),
            "excludes": [name for name in config.excludes if isinstance(name, str)],
            "environment": dict(converted("environment", variable, config.environment.items(), faults)),
            "features": [name for name in config.available_features if isinstance(name, str)],
            "limit_to_features": list(config.limit_to_features),
            "unsupported": bool(config.unsupported),
            "pipefail": bool(config.pipefail),
            "standalone": bool(getattr(config, "standalone_tests", False)),
            "recursion_limit": getattr(config, "recursiveExpansionLimit", None),
            "retries": getattr(config, "test_retry_attempts", None),
            "timeout": config.maxIndividualTestTime if self.lit.__versioninfo__[0] >= 23 else None,
            "group": None if callable(group) else group_name(group),
            "has_group_function": callable(group),
            "warm": list(getattr(config, "rir_warm_tools", [])),
            "external": list(getattr(config, "rir_external_tools", [])),
            "validation": {
                "undef": bool(getattr(config, "rir_undef", True)),
                "exempt_passes": list(getattr(config, "rir_exempt_passes", [])),
                "opt_programs": [os.fspath(program) for program in getattr(config, "rir_opt_programs", [])],
                "waivers": waivers and os.path.join(suite.source_root, waivers),
            },
            "faults": faults,
        }

    def group_of(self, config: int, path: str) -> str | None:
        suite, local = self.configs[config]
        return group_name(local.parallelism_group(self.lit.Test.Test(suite, tuple(path.split("/")), local)))

    def find_tests(self, config: int, path: str, is_folder: bool) -> list[Json]:
        """Asks a format other than ShTest for the tests in one folder or file."""
        suite, local = self.configs[config]
        test_format = local.test_format
        components = tuple(path.split("/")) if path else ()
        if is_folder:
            found = test_format.getTestsInDirectory(suite, components, self.lit_config, local) if test_format else []
        elif hasattr(test_format, "getTestsForPath") and not local.standalone_tests:
            found = test_format.getTestsForPath(suite, components, self.lit_config, local)
        else:
            found = [self.lit.Test.Test(suite, components, local)]
        return [self.keep(test) for test in found]

    def keep(self, test: Any) -> Json:
        self.tests.append(test)
        group = test.config.parallelism_group
        return {
            "id": len(self.tests) - 1,
            "path": "/".join(test.path_in_suite),
            "group": group_name(group(test) if callable(group) else group),
        }

    def finish(self) -> Json:
        """What the configs set for the whole run."""
        # From here on, rir-lit decides what Ctrl-C stops.
        _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
        _signal.signal(_signal.SIGQUIT, _signal.SIG_IGN)
        lit_config = self.lit_config
        groups = lit_config.parallelism_groups
        return {
            "timeout": getattr(lit_config, "maxIndividualTestTime", 0) or 0,
            "groups": {str(name): limit for name, limit in groups.items() if limit is not None},
            "per_test_coverage": bool(getattr(lit_config, "per_test_coverage", False)),
            "no_execute": bool(lit_config.noExecute),
            "errors": lit_config.numErrors,
        }

    def compile_patterns(self) -> None:
        """Reads one test of each config, to fill the caches of patterns that each fork would otherwise fill for itself."""
        runner = self.lit.TestRunner
        if self.replaced(SCRIPT_FUNCTIONS):
            return
        scripted = (test for test in self.tests if isinstance(test.config.test_format, self.lit.formats.ShTest))
        for test in {id(test.config): test for test in scripted}.values():
            try:
                runner.applySubstitutions(
                    [runner.buildPdbgCommand("", ":")], runner.getDefaultSubstitutions(test, "/", "/")
                )
                if os.path.isfile(test.getSourcePath()):
                    runner.parseIntegratedTestScript(self.lit.Test.Test(test.suite, test.path_in_suite, test.config))
            except Exception:  # noqa: BLE001, S112 (the tests that it concerns will raise it again)
                continue

    def run_test(self, test_id: int, xfail: bool, marks: Json, environment: Json) -> Json:
        import time

        test = self.tests[test_id]
        test.xfails += ["*"] if xfail else []
        vars(test).update(marks)
        os.environ.update(environment)
        test.config.environment.update(environment)
        self.lit_config._maxIndividualTestTime = test.config.maxIndividualTestTime = 0
        start = time.time()
        result = self.execute(test)
        result.start, result.elapsed = start, time.time() - start
        test.setResult(result)
        answer = record(test.getFullName(), result, test.getFilePath())
        if getattr(test, "gtest_json_file", None):
            cases, _ = self.lit.formats.GoogleTest.post_process_shard_results([test], [test])
            answer["parts"] = [record(case.getFullName(), case.result, case.getFilePath()) for case in cases]
        return {"Done": answer}

    def execute(self, test: Any) -> Any:
        results = self.lit.Test
        if test.config.test_format is None:
            return results.Result(results.UNRESOLVED, "The suite's config sets no test_format.")
        try:
            result = test.config.test_format.execute(test, self.lit_config)
            return result if isinstance(result, results.Result) else results.Result(*result)
        except Exception:  # noqa: BLE001 (a format may raise anything)
            import traceback

            return results.Result(results.UNRESOLVED, "Exception during script execution:\n" + traceback.format_exc())


def hand_scripts_back(bridge: Bridge, requests: Any, replies: Any) -> None:
    """Puts rir-lit in the place of the function that runs a script once its substitutions are done."""
    import _thread
    import re

    runner, results = sys.modules["lit.TestRunner"], bridge.lit.Test
    original, owner = getattr(runner, "_runShTest", None), (os.getpid(), _thread.get_ident())
    expected = ("test", "litConfig", "useExternalSh", "script", "tmpBase")
    if (
        not original
        or not bridge.hands_back()
        or original.__code__.co_varnames[: original.__code__.co_argcount] != expected
    ):
        return

    def command(line: str) -> tuple[int | None, str]:
        labelled = re.fullmatch(runner.kPdbgRegex, line)
        number = labelled and labelled[1].partition("at line ")[2]
        return int(number) if number and number.isdigit() else None, (labelled[2] if labelled else line).strip()

    def run(test: Any, litConfig: Any, useExternalSh: bool, script: list[str], tmpBase: str) -> Any:
        # The socket serves one caller, and rir-lit starts a script two levels above `%t`.
        is_usual = os.path.dirname(os.path.dirname(tmpBase)) == os.path.dirname(test.getExecPath())
        is_same_shell = litConfig is bridge.lit_config and not bridge.replaced(SHELL_FUNCTIONS[1:])
        if not is_usual or not is_same_shell or owner != (os.getpid(), _thread.get_ident()):
            return original(test, litConfig, useExternalSh, script, tmpBase)
        message = {
            "commands": [command(line) for line in script],
            "scratch_stem": tmpBase,
            "environment": dict(map(variable, test.config.environment.items())),
            "bash": bridge.bash(useExternalSh),
            "pipefail": bool(test.config.pipefail),
            "retries": test.allowed_retries,
        }
        replies.write(json.dumps({"Ok": {"Script": message}}).encode() + b"\n")
        replies.flush()
        code, output = json.loads(requests.readline())
        return results.Result(getattr(results, code), output)

    vars(runner)["_runShTest"] = run


def answer(bridge: Bridge, line: bytes) -> bytes:
    request = json.loads(line)
    try:
        reply = json.dumps({"Ok": getattr(bridge, request.pop("method"))(**request)})
    except Refusal as refusal:
        reply = json.dumps({"Err": str(refusal)})
    except SystemExit as stop:
        reply = json.dumps({"Err": stop.code if isinstance(stop.code, str) else "it stopped with the error above"})
    except Exception:  # noqa: BLE001 (a config may raise anything)
        import traceback

        reply = json.dumps({"Err": traceback.format_exc().rstrip()})
    sys.stdout.flush()
    return reply.encode() + b"\n"


def serve_one_test(bridge: Bridge, channel: int) -> NoReturn:
    """In a forked child: names the process group that rir-lit may kill, then runs the test."""
    try:
        os.setpgid(0, 0)
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.signal(_signal.SIGQUIT, _signal.SIG_DFL)
        os.set_inheritable(channel, False)
        with open(channel, "rb", closefd=False) as requests, open(channel, "wb", closefd=False) as replies:
            replies.write(b"%d\n" % os.getpid())
            replies.flush()
            hand_scripts_back(bridge, requests, replies)
            replies.write(answer(bridge, requests.readline()))
    finally:
        os._exit(0)


def serve_tests(bridge: Bridge, control: int) -> None:
    import socket

    # Loaded once here, not in each child.
    vars(bridge.lit.TestRunner)
    bridge.compile_patterns()
    # A fork that looked for garbage among what it inherits would copy all of it.
    gc.freeze()
    gc.enable()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    server = socket.socket(fileno=control)
    while True:
        message, attachments, _, _ = server.recvmsg(1, socket.CMSG_SPACE(4))
        if not message:
            break
        channel = int.from_bytes(attachments[0][2][:4], sys.byteorder)
        if os.fork() == 0:
            server.close()
            serve_one_test(bridge, channel)
        os.close(channel)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)


def main() -> NoReturn:
    # Configs, and the programs that they start, must not read the requests.
    control = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    sys.path[:] = [folder for folder in sys.path if folder]
    # Reading configs makes next to no garbage.
    gc.disable()
    bridge = Bridge()
    with open(control, "rb", closefd=False) as requests, open(control, "wb", closefd=False) as replies:
        for line in requests:
            replies.write(answer(bridge, line))
            replies.flush()
            if bridge.tests and json.loads(line)["method"] == "finish":
                serve_tests(bridge, control)
                break
    # Configs may have left things to clean up. The rest of Python's shut-down only takes time.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
