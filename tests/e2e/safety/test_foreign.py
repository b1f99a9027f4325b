"""A recording from someone else reads no other file, writes nowhere else, and runs nothing."""
import os
import shutil
from pathlib import Path

import pytest

from crafted import (COUNT, ENCODING, EVENT, LABEL, METRIC, MODULE, NOTE, RUN, SPAN, SYMBOL, chunk,
                     hits, put, timer_run, write)
from harness import SHARES, assert_says, contents, lastprof, need, parse_csv, record, run

SECRET = "correct horse battery staple"
FORMATS = "folded", "flamegraph", "callgraph", "pprof", "trace", "callgrind"


@pytest.fixture(autouse=True)
def mine():
    """The reader's own files, which must stay as they are."""
    need("zstd", "gnuplot", "gcc")
    Path("mine").mkdir()
    for name in "key", "functions.csv":
        Path("mine", name).write_text(f"{SECRET}\n" * 9)
    os.mkfifo("mine/fifo.c")
    before = contents("mine")
    yield Path("mine").resolve()
    assert contents("mine") == before
    assert not list(Path().rglob("ran"))


def open_every_way(status=0):
    """What the commands print. Neither it nor what they write may hold the secret."""
    before = set(os.listdir())
    said = [lastprof(*command, status=status) for command in [
        ("report", "rec"), ("report", "rec", "--by", "host,thread,region,line"),
        ("report", "rec", "--tree"), ("plot", "rec"), ("merge", "rec", "-o", "merged"),
        *[("export", "rec", "--format", name) for name in FORMATS if name != "pprof"],
        ("export", "rec", "--format", "pprof", "-o", "exported")]]
    said.append(lastprof("annotate", "rec", status=status or None))
    assert said[-1].returncode in (0, 1)
    text = "".join(done.stdout + done.stderr for done in said)
    assert set(os.listdir()) - before <= {"merged", "exported"}
    assert SECRET not in text
    for path in [*Path("rec").rglob("*"), *Path("merged").rglob("*")]:
        assert path.is_symlink() or not path.is_file() or SECRET.encode() not in path.read_bytes()
    return text


def test_modules_that_lead_elsewhere(mine):
    kept = ["../../../mine/key", str(mine / "key"), "../../../mine/fifo.c", "", ".", "x" * 5000]
    paths = [str(mine / name) for name in ("key", "fifo.c", "")]
    modules = [(path, None, name, (mine / "key").stat().st_mtime_ns)
               for path in paths for name in [None, *kept]] + [(path, "ab") for path in paths]
    write(chunk(timer_run() + b"".join(put(MODULE, i, *module) + hits(module=i)
                                       for i, module in enumerate(modules, 2))))
    assert "fifo.c" in open_every_way()


def test_kept_name_cannot_leave_the_recording():
    shutil.copy(SHARES, "shares")
    shutil.copy(SHARES, write() / "files/shares")
    for kept, is_read in ("shares", True), ("../../../shares", False):
        write(chunk(timer_run() + put(MODULE, 2, "/gone", None, kept) + hits(module=2, offset=64)))
        assert ("0x" in lastprof("report", "rec", "--by", "address").stdout) == is_read


@pytest.mark.parametrize("job", ["../../escaped", "/", "..", "a/b\nc"])
def test_job_name_is_no_path(job):
    write(chunk(timer_run(job=job) + hits()))
    open_every_way()
    assert os.listdir("merged") == ["job.merged.lpjob"]


@pytest.mark.parametrize("name, target", [
    ("files", ""), ("files/app", "key"), ("files/sources", ""), ("files/sources/a.c", "key"),
    ("1.lprec", "key"), ("files/app", None), ("1.lprec", None), ("1.lppack", None), ("", "")])
def test_link_or_fifo_in_a_recording_is_refused(mine, name, target):
    path = write(chunk(timer_run() + hits())) / name
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(exist_ok=True)
    if target is None:
        os.mkfifo(path)
    else:
        path.symlink_to(mine / target)
    assert_says(open_every_way(status=1), path, "not safe")


def test_link_that_the_user_names_is_followed():
    folder = write(chunk(timer_run() + hits()))
    for number, target in enumerate([folder.parent, folder, folder / "0.lprec"]):
        link = Path(f"link{number}{target.suffix}")
        link.symlink_to(target)
        assert "[jit]" in lastprof("report", link, "--by", "module").stdout


@pytest.mark.parametrize("name", ["", "functions.csv"])
def test_link_in_the_report_folder_is_refused(mine, name):
    write(chunk(timer_run() + hits()))
    path = Path("rec/report", name)
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(mine / name)
    assert_says(lastprof("plot", "rec", status=1).stderr, path, "not safe")
    lastprof("plot", "rec", "-o", "elsewhere")
    write(chunk(timer_run() + hits()), to="other")
    lastprof("merge", "other", "-o", "rec", "--force")


def record_with_source(path):
    """The binary claims to be built from that file."""
    Path("claims.c").write_text(f'#line 1 "{path}"\n'
                                "int main(void) { for (volatile int i = 0; i < 50000000; i++); }\n")
    run("gcc", "-g", "claims.c", "-o", "claims")
    record("./claims", flags=["-g"])


@pytest.mark.parametrize("name", ["mine/key", "link.c", "mine/fifo.c"])
def test_file_that_is_no_source_stays_out(mine, name):
    Path("link.c").symlink_to(mine / "key")
    record_with_source(Path.cwd() / name)
    assert_says(open_every_way(), "not found" if "fifo" in name else "not named like a source")


def test_source_is_taken():
    Path("real.c").write_text("shown text\n")
    record_with_source(Path("real.c").resolve())
    assert "shown text" in open_every_way()


def test_gnuplot_loads_nothing_from_the_report_folder():
    write(chunk(timer_run() + hits()))
    Path("rec/report").mkdir()
    Path("rec/report/libm.so.6").write_text("This would keep gnuplot from starting.\n" * 9)
    Path("rec/report/.gnuplot").write_text("system 'touch ran'\n")
    lastprof("plot", "rec", env={**os.environ, "LD_LIBRARY_PATH": "/nonexistent:"})
    assert Path("rec/report/functions.svg").exists()


TEXTS = ["`touch ran`$(touch ran)@x", "'.system('touch ran').'\"`touch ran`\"\\",
         "x\n!touch ran\rsystem 'touch ran'\n#", "\x1b]0;title\a\x1b[2J\x9b\udcff%n%s",
         "=1+1", "\t@SUM(1)", "<touch ran"]


def named_events(text, source):
    return (put(EVENT, 1, text, text, None, "sum", None, None, 1, source) +
            put(ENCODING, 1, 0, text, text) + put(COUNT, 1, 0, 10**9, 1, 1) +
            put(EVENT, 2, text, "lost", text, text, None, text) +
            put(METRIC, 0, text + "m", "cpu_clock/seconds") + put(METRIC, 1, "n", None, text))


def assert_stayed_text(said):
    assert not set(said) & set("\x1b\a\x9b")
    for path in Path("rec/report").glob("*.csv"):
        rows = parse_csv(path.read_text())
        for cell in [cell for row in rows for cell in (*row, *row.values())]:
            assert not cell.lstrip().startswith(("=", "+", "-", "@")), path


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_text_stays_text(text):
    for rank in 0, 1:
        write(chunk(timer_run(text, rank=rank) + named_events(text, 0) + put(NOTE, 0, text) +
                    put(LABEL, 1, text) + put(SYMBOL, 1, text) + put(SYMBOL, 2, f"py::f:{text}") +
                    put(MODULE, 2, text) + put(MODULE, 3, "/" + text, text, text) +
                    hits(offset=1, region=1) + hits(offset=2, event=1) + hits(module=2) +
                    hits(module=3)), number=rank)
    write(chunk(timer_run(text, job=text)), number=2)
    Path("rec/job.lpjob", text + ".lprec").touch()
    assert_stayed_text(open_every_way())
    assert all(Path(f"rec/report/{name}.svg").exists() for name in ("functions", "ranks", "cores"))


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_text_of_counts_stays_text(text):
    counted = put(RUN, "job", text, text, text, text, text, "0", 0, 0, "time", 10**8)
    spans = b"".join(put(SPAN, 0, 0, step * 10**5, 10**8) for step in range(10))
    write(chunk(timer_run(text) + counted + named_events(text, 1) + spans +
                hits(event=1, running_ns=1, task_ns=1)))
    said = [lastprof(command, "rec") for command in ("report", "plot")]
    assert_stayed_text("".join(done.stdout + done.stderr for done in said))
    assert Path("rec/report/intervals.gp").exists()
