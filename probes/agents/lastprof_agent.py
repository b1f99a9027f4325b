"""lastprof's agent for Python 3.6 and later: names functions in stacks, and times collections.

probes/agents/messages.h describes the way to the recorder.
"""
import atexit
import gc
import os
import sys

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


def claim_map() -> None:
    say(f"map {os.getpid()}")


def name_functions() -> None:
    activate = getattr(sys, "activate_stack_trampoline", None)
    if not activate:
        say(f"note {VERSION} shows only its C functions; from 3.12 on, Python functions are in "
            "the stacks too.")
    elif MODE != "stacks":
        say("note Python functions are only in call stacks; record with -g.")
    elif not getattr(sys, "is_stack_trampoline_active")():
        try:
            activate("perf")
        except (OSError, ValueError) as error:
            say(f"note This {VERSION} cannot name its functions: {error}.")
        else:
            claim_map()
            os.register_at_fork(after_in_child=claim_map)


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
