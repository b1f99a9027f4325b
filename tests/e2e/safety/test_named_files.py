"""`stat -o` and `export -o` replace their own earlier output, and nothing else."""
import gzip
import os
from pathlib import Path

import pytest

from fake_ranks import launcher
from harness import SHARES, TIMER, assert_says, lastprof, record, sample_file

BATCH = {**os.environ, "SLURM_JOB_ID": "41"}
USERS_FILES = [b"int main(void) { return 0; }\n", b"n,seconds,percent\n1,2.5,100\n",
               b"alpha 1\nbeta 2\n", b"1.5  seconds\n", b'{"columns": ["seconds"]}\n',
               b"name  percent\nx  100\n", b"<svg xmlns='http://www.w3.org/2000/svg'/>\n",
               b"| n | seconds |\n|---|---|\n", gzip.compress(b"data", mtime=0), b"\0\1\2"]


def stat(*flags, command=("touch", "ran"), **options):
    return lastprof("stat", *TIMER, *flags, "--", *command, **options)


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks") / "rec"
    record(SHARES, 100, to=folder, flags=("-g",))
    return folder


def test_a_file_of_the_users_is_refused_before_the_program_starts(stacks):
    for content in *USERS_FILES, sample_file(stacks).read_bytes():
        Path("mine").write_bytes(content)
        assert_says(stat("-o", "mine", status=125).stderr, "mine", "--force")
        done = lastprof("export", stacks, "--format", "folded", "-o", "mine", status=None)
        assert done.returncode != 0
        assert Path("mine").read_bytes() == content and not Path("ran").exists()


def test_force_replaces_it(stacks):
    Path("mine").write_text("notes\n")
    stat("-o", "mine", "--force")
    assert "cpu_clock" in Path("mine").read_text()

    lastprof("export", stacks, "--format", "folded", "-o", "mine", "--force")
    assert ";main;" in Path("mine").read_text()


@pytest.mark.parametrize("shape", [(), ("--repeat", 2), ("--by", "thread"), ("--by", "region"),
                                   ("--by", "cpu", "--repeat", 2), ("--interval", "10ms")])
def test_stat_replaces_each_of_its_tables(shape):
    for name in "table", "csv", "json", "markdown", "table":
        stat("-o", "counts", "--format", name, *shape, command=("sleep", 0.02))
    assert "cpu_clock" in Path("counts").read_text()


@pytest.mark.parametrize("shape", [(), ("--by", "rank")])
def test_ranks_replace_their_table(shape):
    for step, name in enumerate(("table", "markdown", "csv", "table")):
        stat("-o", "counts", "--format", name, *shape, command=("true",), under=launcher(2),
             env={**os.environ, "STEP": str(step)})
    assert os.listdir() == ["counts"]


def test_export_replaces_each_of_its_formats(stacks):
    for name in "folded", "flamegraph", "callgraph", "pprof", "trace", "callgrind", "folded":
        lastprof("export", stacks, "--format", name, "-o", "out")
    assert ";main;" in Path("out").read_text()


@pytest.mark.parametrize("script", ["echo result > res.txt", "echo result > new; mv new res.txt"])
@pytest.mark.parametrize("ranks", [(), launcher(1)], ids=["alone", "rank"])
def test_what_the_program_writes_stays_even_with_force(script, ranks):
    done = stat("-o", "res.txt", "--force", command=("sh", "-c", script), under=ranks)

    assert Path("res.txt").read_text() == "result\n"
    (beside,) = Path().glob("res-*.txt")
    assert "cpu_clock" in beside.read_text()
    assert_says(done.stderr, beside.name)


def test_a_batch_job_runs_and_writes_beside(stacks):
    Path("c.c").write_text("int i;\n")
    stat("-o", "c.c", env=BATCH)
    lastprof("export", stacks, "--format", "folded", "-o", "c.c", env=BATCH)

    assert Path("c.c").read_text() == "int i;\n" and Path("ran").exists()
    assert len(list(Path().glob("c-41*.c"))) == 2
