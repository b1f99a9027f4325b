"""lastprof's agent for Python: names functions in stacks, and tells of garbage collections.

Python imports it at start-up, from the front of PYTHONPATH. It then steps aside for the
sitecustomize that it hides. Any Python must be able to load it, so its types are comments.
probes/agents/messages.h describes the way to the recorder.
"""
import atexit
import gc
import os
import sys
import time

# Young collections come by the thousand each second, so they are told together.
SHORTEST_BATCH_NS = 10000000


class Agent:
    def __init__(self, path):
        # type: (str) -> None
        self.path = path
        self.forget()

    def forget(self):
        # type: () -> None
        self.began_ns = self.told_ns = self.count = self.length_ns = 0

    def say(self, line):
        # type: (str) -> None
        try:
            if os.readlink(self.path).startswith("/memfd:lastprof-messages"):
                fd = os.open(self.path, os.O_WRONLY | os.O_APPEND)
                try:
                    os.write(fd, (line + "\n").encode())
                finally:
                    os.close(fd)
        except OSError:
            pass

    def tell_collections(self):
        # type: () -> None
        self.told_ns = time.monotonic_ns()
        if self.count:
            self.say("gc %d %d %d %d %d" % (os.getpid(), self.thread_id(), self.told_ns,
                                            self.count, self.length_ns))
        self.count = self.length_ns = 0

    thread_id = staticmethod(getattr(sys.modules["_thread"], "get_native_id", os.getpid)
                             if "_thread" in sys.modules else os.getpid)

    def on_collection(self, phase, info):
        # type: (str, dict[str, int]) -> None
        now_ns = time.monotonic_ns()
        if phase == "start":
            self.began_ns = now_ns
        elif self.began_ns:
            self.count += 1
            self.length_ns += now_ns - self.began_ns
            if info["generation"] == 2 or now_ns - self.told_ns >= SHORTEST_BATCH_NS:
                self.tell_collections()

    def finish(self):
        # type: () -> None
        """The modules that a callback needs are about to be torn down."""
        if self.on_collection in gc.callbacks:
            gc.callbacks.remove(self.on_collection)
        self.tell_collections()

    def name_functions(self, has_stacks):
        # type: (bool) -> None
        version = "Python %d.%d" % sys.version_info[:2]
        activate = getattr(sys, "activate_stack_trampoline", None)
        if not activate:
            self.say("note %s shows only its C functions; from 3.12 on, Python functions are in "
                     "the stacks too." % version)
        elif not has_stacks:
            self.say("note Python functions are only in call stacks; record with -g.")
        else:
            try:
                activate("perf")
            except (OSError, ValueError) as error:
                self.say("note This %s cannot name its functions: %s." % (version, error))


def start():
    # type: () -> None
    mode, _, path = os.environ.get("LASTPROF_AGENT", "").partition(":")
    if not path or not hasattr(time, "monotonic_ns"):
        return
    agent = Agent(path)
    agent.say("hello")
    agent.name_functions(mode == "stacks")
    gc.callbacks.append(agent.on_collection)
    os.register_at_fork(after_in_child=agent.forget)
    atexit.register(agent.finish)


def step_aside():
    # type: () -> None
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


start()
step_aside()
