"""lastprof's agent for Python 3.6 and later: names functions in stacks, and times collections.

probes/agents/messages.h describes the way to the recorder.
"""
import atexit
import gc
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Callable

MODE, _, PATH = os.environ.get("LASTPROF_AGENT", "").partition(":")
VERSION = "Python %d.%d" % sys.version_info[:2]

# A named call takes some 500 bytes of C stack, and counts towards a limit that cannot be raised:
# 5,000 calls in Python 3.12, but 750 before 3.12.3. A plain call does neither.
MOST_CALLS = 3000
LEAST_STACK_BYTES = 2 << 20
INSIST = "PYTHONPERFSUPPORT=1 names them all the same."


def is_heard() -> bool:
    try:
        return os.readlink(PATH).startswith("/memfd:lastprof-messages") and os.access(PATH, os.W_OK)
    except OSError:
        return False


def say(line: str) -> None:
    try:
        if is_heard():
            with open(PATH, "ab", buffering=0) as messages:
                messages.write((line + "\n").encode(errors="replace"))
    except OSError:
        pass


def claim_map() -> None:
    say(f"map {os.getpid()}")


class Watcher:
    """Stands in for a setter, so that the program can recurse as deep as it prepares for. Like a
    built-in function, it never becomes a method, and is pickled by its name."""

    def __init__(self, name: str, is_risky: "Callable[[int], bool]", *modules: str) -> None:
        self.original = getattr(sys.modules[modules[0]], name)
        self.is_risky, self.__name__, self.__module__ = is_risky, name, modules[0]
        for module in modules:
            if module in sys.modules:
                setattr(sys.modules[module], name, self)

    def __call__(self, *values: int) -> object:
        result = self.original(*values)
        if values and self.is_risky(values[0].__index__()) and is_naming():
            getattr(sys, "deactivate_stack_trampoline")()
            # analysis/diff_gate.c looks for these words.
            say("note Warning: Python functions are not named after the call of "
                f"{self.__name__}(), since names would let deep recursion fail. {INSIST}")
        return result

    def __reduce__(self) -> str:
        return self.__name__


def is_naming() -> bool:
    return bool(getattr(sys, "is_stack_trampoline_active")())


def name_functions() -> None:
    activate = getattr(sys, "activate_stack_trampoline", None)
    if not activate:
        say(f"note {VERSION} shows only its C functions; from 3.12 on, Python functions are in "
            "the stacks too.")
    elif MODE != "stacks":
        say("note Python functions are only in call stacks; record with -g.")
    elif is_naming():
        pass
    elif sys.version_info < (3, 12, 3):
        say("note Python functions are not named, since before 3.12.3 names let a recursion of "
            f"750 calls fail. {INSIST}")
    else:
        try:
            activate("perf")
        except (OSError, ValueError) as error:
            say(f"note This {VERSION} cannot name its functions: {error}.")
        else:
            claim_map()
            os.register_at_fork(after_in_child=claim_map)
            Watcher("setrecursionlimit", lambda calls: calls > MOST_CALLS, "sys")
            Watcher("stack_size", lambda size: 0 < size < LEAST_STACK_BYTES, "_thread", "threading")


def time_collections() -> None:
    try:
        import ctypes
        library = ctypes.PyDLL(os.path.dirname(__file__) + "/../liblastprof-python.so")
    except (ImportError, OSError) as error:
        say(f"note The collections of this {VERSION} are not counted: {error}.")
        return
    callback = library.lastprof_on_collection
    callback.argtypes, callback.restype = (ctypes.c_wchar_p, ctypes.py_object), None

    def stop() -> None:
        """ctypes is about to be torn down."""
        try:
            gc.callbacks.remove(callback)
        except ValueError:
            pass

    gc.callbacks.append(callback)
    atexit.register(stop)
    say("hello")


def start() -> None:
    if is_heard():
        time_collections()
        name_functions()
