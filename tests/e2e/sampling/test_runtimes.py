"""Python, Java, Node.js, and other code that is generated while the program runs."""
import os
import stat
import sys
from pathlib import Path

import pytest

from harness import (PROGRAMS, SOURCES, Noisy, assert_says, lastprof, need, record, recorder,
                     report, run, started)
from mpi import OPEN_MPI, isolated

SHARES_PY = SOURCES / "shares.py"
STACKS = ["-g"]


@pytest.fixture(scope="session")
def python():
    """Python 3.12 or later. scripts/test finds or installs one."""
    found = os.environ.get("LASTPROF_NEW_PYTHON") or sys.version_info >= (3, 12) and sys.executable
    if not found:
        pytest.skip("no Python 3.12 or later: set LASTPROF_NEW_PYTHON=$(scripts/new-python)")
    return os.path.realpath(found)


@pytest.fixture(scope="session")
def java(tmp_path_factory):
    need("java", "javac")
    classes = tmp_path_factory.mktemp("classes")
    run("javac", "-d", classes, SOURCES / "Shares.java")
    return "java", "-cp", classes


def with_variables(**variables):
    return {**os.environ, **variables}


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def maps_left(recording="rec"):
    pids = report(recording, "process").values("process")
    assert pids
    return [map_of(pid) for pid in pids if map_of(pid).exists()]


def assert_three_to_one(table, key, three="three", one="one", **cells):
    """The work is in that ratio; the time is so only as far as the machine's speed is steady."""
    many, few = (table.total("cpu_clock_samples", **{key: name}, **cells) for name in (three, one))
    assert many + few > 0.5 * table.total("cpu_clock_samples", **cells), table
    assert many / (many + few) == Noisy(0.75, abs=0.03 + 4 * (0.1875 / (many + few)) ** 0.5)


def stacks(recording="rec"):
    lines = lastprof("export", recording, "--format", "folded").stdout.splitlines()
    return [line.rpartition(" ")[0].split(";") for line in lines]


def test_python_runs_its_calls_as_ever_by_default(python):
    script = """\
import os, sys
print(sys.is_stack_trampoline_active(), os.path.exists(f"/tmp/perf-{os.getpid()}.map"))
sum(range(5_000_000))
"""
    done = record(python, "-c", script, verb="run")
    assert done.stdout == "False False\n"
    (line,) = (line for line in done.stderr.splitlines() if "Python functions" in line)
    assert_says(line, "record with -g")
    assert "percent_inclusive" not in report().columns

    table = lastprof("report", "rec", "--by", "script_function", "--format", "csv")
    assert_says(table.stderr, "warning", "script_function", "-g")


def test_python_functions_are_in_one_stack_with_c(python):
    done = record(python, SHARES_PY, verb="run", flags=STACKS)
    assert done.stdout == run(python, SHARES_PY).stdout
    assert_says(done.stderr, "script function", "three", "shares.py", "GC pauses")
    table = report("rec", "script_function")
    assert_three_to_one(table, "script_function")
    assert table.row(script_function="three")["script_file"] == str(SHARES_PY)
    assert any("Py_RunMain" in stack[:stack.index("three")] and "<module>" in stack
               and "_PyEval_EvalFrameDefault" in stack[stack.index("three"):]
               for stack in stacks() if "three" in stack)
    assert not maps_left()


def test_pythons_collections_are_counted_once_even_across_a_fork(python):
    record(python, "-c", """\
import gc, os
gc.disable()
for _ in range(50): gc.collect(0)
child = os.fork()
for _ in range(7): gc.collect()
if child: os.wait()
""", flags=STACKS)
    # What comes before the first line differs from one installation to the next.
    record(python, "-c", "import gc; gc.disable()", to="before", flags=STACKS)
    before = report("before", "process").total("gc_count")
    assert sorted(report("rec", "process").values("gc_count")) == [7, before + 57]
    assert not maps_left()


IN_THREAD = "threading.Thread(target=main).start()"


@pytest.mark.parametrize("flags", [[], STACKS], ids=["flat", "stacks"])
@pytest.mark.parametrize("stack_kib, start, calls", [
    (512, "main()", 990),
    (512, IN_THREAD, 990),
    (8192, "resource.setrlimit(resource.RLIMIT_STACK, (256 << 10,) * 2); main()", 990),
    (8192, "sys.setrecursionlimit(10**6); main()", 100_000),
    (8192, f"sys.setrecursionlimit(10**6); {IN_THREAD}", 100_000),
    (8192, f"threading.stack_size(128 << 10); {IN_THREAD}", 900),
    (8192, f"sys.setrecursionlimit(3000); threading.stack_size(2 << 20); {IN_THREAD}", 2900),
    (512, "os.wait() if os.fork() else main()", 990),
    (8192, "main()", 990),
])
def test_deep_recursion_ends_as_it_would_have(python, flags, stack_kib, start, calls):
    done = record(python, "-c", f"""\
import os, resource, sys, threading
def depth(n): return n and 1 + depth(n - 1)
def main(): print(depth({calls}))
{start}
""", flags=flags, under=("prlimit", f"--stack={stack_kib << 10}"))
    assert done.stdout == f"{calls}\n"
    has_room = (stack_kib, start) == (8192, "main()")
    assert ("not named" in report().notes) == (flags == STACKS and not has_room)


def test_names_come_back_after_a_deep_recursion(python):
    record(python, "-c", """\
import sys, time
sys.setrecursionlimit(10**6)
def depth(n): return n and 1 + depth(n - 1)
def later():
    while time.process_time() < 0.4: sum(range(10_000))
depth(50_000)
later()
""", flags=STACKS)
    assert report("rec", "script_function").values("script_function")[0] == "later"


def test_a_program_can_still_switch_names_itself(python):
    record(python, "-c", """\
import pickle, sys
class Names: begin = pickle.loads(pickle.dumps(sys.activate_stack_trampoline))
def is_active(): return sys.is_stack_trampoline_active()
sys.deactivate_stack_trampoline()
assert not is_active()
Names().begin("perf")
assert is_active()
""", flags=STACKS)
    (kept,) = maps_left()
    text = kept.read_text()
    kept.unlink()
    assert "py::is_active" in text


def test_the_gate_judges_a_scripts_functions_while_they_are_named(python):
    script = """\
import sys, time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(10_000))
def main(seconds, is_named):
    burn.__code__ = burn.__code__.replace(co_name="first", co_qualname="first")
    burn(seconds)
    if not is_named: sys.deactivate_stack_trampoline()
    burn.__code__ = burn.__code__.replace(co_name="second", co_qualname="second")
    burn(0.5 - seconds)
    while time.process_time() < 0.7: sum(range(10_000))
main(float(sys.argv[1]), int(sys.argv[2]))
"""
    for name, *arguments in ("base", 0.1, 1), ("shifted", 0.4, 1), ("unnamed", 0.1, 0):
        record(python, "-c", script, *arguments, to=name, flags=STACKS)
    gate = "--fail-above", 10
    assert_says(lastprof("diff", "base", "shifted", *gate, status=3).stderr, "in first")
    assert "in main" not in lastprof("diff", "base", "unnamed", *gate, status=None).stderr


def test_a_forked_python_keeps_the_names_of_its_callers(python):
    record(python, "-c", """\
import os, time
def work():
    while time.process_time() < 0.2: sum(range(10_000))
def outer():
    os.wait() if os.fork() else work()
outer()
""", flags=["--io", *STACKS])
    in_child = [stack for stack in stacks() if "work" in stack]
    assert sum("outer" in stack for stack in in_child) > 0.9 * len(in_child)
    assert not [path for path in report(by="path").values("path")
                if path and ("/tmp/perf-" in path or "lastprof-messages" in path)]


def test_a_signal_during_a_collection_still_raises(python):
    record(python, "-c", """\
import gc, signal, sys
lists = [[] for _ in range(100_000)]
signal.signal(signal.SIGALRM, lambda *_: sys.exit(3))
signal.setitimer(signal.ITIMER_REAL, 0.05)
for _ in range(2000): gc.collect()
""", status=3)


def test_an_older_python_gets_c_functions_and_a_note():
    old = "/usr/bin/python3"
    need(old)
    if run(old, "-c", "import sys; sys.activate_stack_trampoline", status=None).returncode == 0:
        pytest.skip(f"{old} is 3.12 or later")
    record(old, SHARES_PY)
    table = report()
    assert table.notes.count("from 3.12 on") == 1
    assert table.total("percent", module=os.path.realpath(old)) > 50
    assert "percent_inclusive" not in table.columns
    assert table.total("gc_count") >= 7


def test_a_python_that_ignores_the_agent_has_no_count(python):
    record(python, "-I", SHARES_PY)
    table = report()
    assert set(table.values("gc_count")) == {None}
    assert_says(table.notes, "did not load")


def test_no_agents_leaves_the_environment_alone(python):
    command = python, "-c", "import os; print(sorted(os.environ.items()))"
    bare = run(*command).stdout
    assert record(*command, flags=["--no-agents"]).stdout == bare
    assert not {"gc_count", "percent_inclusive"} & set(report().columns)
    assert record(*command, to="with").stdout != bare


def test_the_users_sitecustomize_and_path_still_work(python):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("MARK = 'the own one'")
    environment = with_variables(PYTHONPATH=f"{Path.cwd()}/own:/nowhere")
    done = record(python, SHARES_PY, env=environment, flags=STACKS)
    assert "the own one" in done.stdout and "/nowhere" in done.stdout
    assert done.stdout == run(python, SHARES_PY, env=environment).stdout
    assert report("rec", "script_function").where(script_function="three")


@pytest.mark.parametrize("line", ["{}", "/usr/bin/env python3"])
def test_a_script_is_recognised_by_its_first_line(python, line):
    Path("python3").symlink_to(python)
    Path("script").write_text(f"#!{line.format(python)}\n{SHARES_PY.read_text()}")
    Path("script").chmod(0o755)
    record("./script", flags=STACKS, env=with_variables(PATH=f"{Path.cwd()}:{os.environ['PATH']}"))
    assert_three_to_one(report("rec", "script_function"), "script_function")


@pytest.mark.parametrize("inside", [True, False])
def test_each_rank_has_names_and_collections(python, inside):
    if inside:
        run(*OPEN_MPI.mpirun(2), *recorder(python, SHARES_PY, flags=STACKS))
    else:
        record(*OPEN_MPI.launcher(2), python, SHARES_PY, under=isolated(), flags=STACKS)
    for rank in 0, 1:
        assert_three_to_one(report("rec", "rank,script_function"), "script_function", rank=rank)
        assert report("rec", "rank").row(rank=rank)["gc_count"] >= 7
    assert not maps_left()


def test_a_launchers_option_is_not_taken_for_node():
    need("node")
    done = record(*OPEN_MPI.launcher(1), "--map-by", "node", "printenv", under=isolated())
    assert "OMPI_COMM_WORLD_RANK" in done.stdout and "liblastprof-node" not in done.stdout


def test_java_methods_have_names_and_callers(java):
    done = record(*java, "Shares", flags=["-g"])
    assert_says(done.stderr, "Picked up JAVA_TOOL_OPTIONS")
    assert_three_to_one(report(), "function", "Shares.three", "Shares.one")
    assert report().total("gc_count") == 7 and report().total("gc_ns") > 0
    assert any(stack[-1] == "Shares.three" and "JavaCalls::call_helper" in ";".join(stack)
               for stack in stacks())
    assert not maps_left()


def test_javascript_functions_have_names_and_no_log_is_left():
    need("node")
    record("node", SOURCES / "shares.js")
    table = report()
    assert_three_to_one(table, "function")
    assert table.row(function="three")["file"] == str(SOURCES / "shares.js")
    assert os.listdir() == ["rec"] and not maps_left()


def assert_keeps_map(*command, **variables):
    record(*command, env=with_variables(**variables), flags=["--force", *STACKS])
    kept = maps_left()
    texts = [path.read_bytes() for path in kept]
    for path in kept:
        path.unlink()
    assert len(texts) == 1 and texts[0] and b"\0" not in texts[0]


def test_a_map_that_the_user_asked_for_stays(python, java):
    need("node")
    assert_keeps_map(python, "-X", "perf", "-c", "pass")
    assert_keeps_map(python, "-c", "pass", PYTHONPERFSUPPORT="1")
    assert_keeps_map(python, "-c", "import os, sys; os.system(sys.argv[1])", PROGRAMS / "generates")
    assert_keeps_map(python, "-c", "import os; open(f'/tmp/perf-{os.getpid()}.map', 'a')"
                                   ".write('1000 10 its own code\\n')")
    assert_keeps_map("node", "--perf-basic-prof", "-e", "0")
    assert_keeps_map("node", "-e", "child_process.execSync(process.argv[1])",
                     PROGRAMS / "generates")
    assert_keeps_map("node", "-e", "child_process.execSync('node --perf-basic' + '-prof -e 0')")
    assert_keeps_map("node", "-e", "0", NODE_OPTIONS="--perf-basic-prof-only-functions")
    assert_keeps_map(*java, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-version")


# Each starts a child like itself. Both create a file, print their pid, and wait for stdin's end.
FAMILIES = {
    "python": """\
import os, sys
child = os.fork()
open(str(os.getpid()), "w").close()
os.write(1, b"%d\\n" % os.getpid())
sys.stdin.read()
if child: os.wait()
""",
    "node": """\
const fs = require("fs");
fs.writeFileSync(`${process.pid}`, "");
console.log(process.pid);
if (process.argv[2]) fs.readFileSync(0);
else require("child_process").execSync(`${process.env.BEFORE} node family child`,
                                       {stdio: "inherit"});
""",
    "java": """\
class Family {
    public static void main(String[] arguments) throws Exception {
        long pid = ProcessHandle.current().pid();
        new java.io.File("" + pid).createNewFile();
        System.out.println(pid);
        if (arguments.length > 0) System.in.read();
        else new ProcessBuilder("java", "Family", "child").inheritIO().start().waitFor();
    }
}
"""}


def family(name, python=None):
    Path("family.java" if name == "java" else "family").write_text(FAMILIES[name])
    if name == "python":
        return python, "family"
    if name == "node":
        need("node")
        return "node", "family"
    need("java", "javac")
    run("javac", "family.java")
    return "java", "Family"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("name", FAMILIES)
def test_maps_are_private_and_the_programs_files_are_not(name, python):
    command = recorder(*family(name, python), flags=STACKS)
    with started(command, umask=0, env=with_variables(BEFORE="")) as job:
        pids = [int(job.stdout.readline()) for _ in range(2)]
        assert [mode_of(map_of(pid)) for pid in pids] == [0o600] * 2
        assert all(len(map_of(pid).read_text().splitlines()) > 1 for pid in pids)
        assert [mode_of(Path(str(pid))) for pid in pids] == [0o666] * 2
        job.stdin.close()
        assert job.wait() == 0
    assert not any(map_of(pid).exists() for pid in pids)


def test_a_node_without_the_agent_writes_no_map():
    with started(recorder(*family("node")), env=with_variables(BEFORE="LD_PRELOAD=")) as job:
        pids = [int(job.stdout.readline()) for _ in range(2)]
        assert [map_of(pid).exists() for pid in pids] == [True, False]
        job.stdin.close()
        assert job.wait() == 0

    record("env", "LD_PRELOAD=", "node", "-e", "0", to="without")
    assert_says(report("without").notes, "did not load", "LD_PRELOAD")


@pytest.mark.parametrize("options", [None, "--no-warnings"])
def test_node_keeps_its_options(options):
    need("node")
    environment = with_variables(NODE_OPTIONS=options) if options else None
    command = "node", "-p", "process.env.NODE_OPTIONS"
    assert record(*command, env=environment).stdout == run(*command, env=environment).stdout


@pytest.mark.parametrize("name", FAMILIES)
def test_a_file_in_the_maps_place_is_left_alone(name, python, java):
    need("node")
    command = {"python": (python, "-c", "pass"), "node": ("node", "-e", "0"),
               "java": (*java, "-version")}[name]
    script = 'echo $$; echo "1000 10 earlier" >/tmp/perf-$$.map; exec "$@"'
    path = map_of(record("env", "sh", "-c", script, "sh", *command, flags=STACKS).stdout)
    text = path.read_text()
    path.unlink()
    assert text == "1000 10 earlier\n"
    assert_says(report().notes, "not named", path)


def test_any_programs_map_is_kept_in_the_recording_without_its_malformed_lines():
    Path(record(PROGRAMS / "generates").stdout.strip()).unlink()
    lastprof("merge", "rec", "-o", "merged")
    for recording in "rec", "merged":
        table = report(recording)
        assert_three_to_one(table, "function", 'three, "quarters"', "one quarter")
        assert_says(table.notes, "3 malformed lines")
        assert not table.where(function="stale")
