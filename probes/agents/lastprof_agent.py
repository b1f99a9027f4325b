"""lastprof's agent for Python 3.6 and later: names functions in stacks, and times collections.

probes/agents/messages.h describes the way to the recorder.
"""
import atexit
import gc
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from ctypes import PyDLL
    from typing import Callable

MODE, _, PATH = os.environ.get("LASTPROF_AGENT", "").partition(":")
VERSION = "Python %d.%d" % sys.version_info[:2]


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


class Switch:
    """Stands in for a function of sys that switches names on or off, so that a program which calls
    it finds them as it would have. Like a built-in function, it never becomes a method, and is
    pickled by its name."""

    def __init__(self, name: str, names: "Names") -> None:
        self.original = getattr(sys, name)
        self.names, self.__name__, self.__module__ = names, name, "sys"
        setattr(sys, name, self)

    def __call__(self, *values: str) -> object:
        self.names.hand_over(wants_map=bool(values))
        return self.original(*values)

    def __reduce__(self) -> str:
        return self.__name__


class Names:
    """CPython's trampolines, within the room that probes/agents/python_names.c gives them."""

    def __init__(self, library: "PyDLL") -> None:
        self.library = library
        self.are_ours = True
        self.activate = Switch("activate_stack_trampoline", self).original
        self.deactivate = Switch("deactivate_stack_trampoline", self).original

    def begin(self) -> None:
        if not self.are_ours:
            return
        self.library.lastprof_end_names()
        if not self.library.lastprof_create_map():
            return

        try:
            self.activate("perf")
        except (OSError, RuntimeError, ValueError) as error:
            say(f"note names remark This {VERSION} cannot name its functions: {error}.")
        else:
            self.library.lastprof_guard_names()

    def hand_over(self, wants_map: bool) -> None:
        if wants_map:
            say(f"keep {os.getpid()}")
        else:
            say("note unnamed warning Python functions are not named after the program has called "
                "sys.deactivate_stack_trampoline().")

        if self.are_ours:
            self.are_ours = False
            self.library.lastprof_end_names()
            self.deactivate()


def name_functions(library: "PyDLL") -> None:
    if not hasattr(sys, "activate_stack_trampoline"):
        say(f"note names remark {VERSION} shows only its C functions; from 3.12 on, -g shows "
            "Python functions too.")
    elif MODE != "stacks":
        say("note names remark For the names of Python functions, record with -g; it slows "
            "Python's calls.")
    elif getattr(sys, "is_stack_trampoline_active")():
        say(f"keep {os.getpid()}")
    elif sys.version_info < (3, 12, 3):
        say("note unnamed remark Python functions are not named, since before 3.12.3 names let a "
            "recursion of 750 calls fail. PYTHONPERFSUPPORT=1 names them all the same.")
    else:
        names = Names(library)
        names.begin()
        os.register_at_fork(after_in_child=names.begin)


def time_collections(callback: "Callable[[str, object], None]") -> None:
    def stop() -> None:
        try:
            gc.callbacks.remove(callback)
        except ValueError:
            pass

    gc.callbacks.append(callback)
    atexit.register(stop)
    say("hello")


def start() -> None:
    if not is_heard():
        return

    try:
        import ctypes
        library = ctypes.PyDLL(os.path.dirname(__file__) + "/../liblastprof-python.so")
    except (ImportError, OSError) as error:
        say(f"note names remark This {VERSION} shows neither its functions nor its collections: "
            f"{error}.")
        return

    library.lastprof_collection_callback.restype = ctypes.py_object
    time_collections(library.lastprof_collection_callback())
    name_functions(library)
