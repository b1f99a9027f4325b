"""Recordings of many files: reading them on any number of cores, and merging them."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import (BUILD, CPUS, FAULTS, LASTPROF, PROGRAMS, SHARES, SOURCES, assert_says,
                     compile_program, contents, lastprof, need, record, report, run)
from mpi import MPICH, OPEN_MPI

RANKS = 4
HELPER = BUILD / "lastprof-merge-mpi"
QUESTIONS = ((), ("--by", "line", "--across", "rank", "--format", "json"),
             ("--by", "rank,thread,cpu,address", "--format", "csv"))


def as_rank(rank, size=RANKS, job="one"):
    return ("env", f"OMPI_COMM_WORLD_RANK={rank}", f"OMPI_COMM_WORLD_SIZE={size}",
            f"PMIX_NAMESPACE={job}")


def without_assessment(text):
    """A summary's efficiencies and savings use the samples' times, which a merge drops."""
    return re.sub(r"(?s)(exit 0\n).*?\n(?=cpu_clock   )", r"\1", text, count=1)


def answers(recording, **options):
    done = [lastprof("report", recording, *words, **options) for words in QUESTIONS]
    return [without_assessment(each.stdout) + each.stderr for each in done]


def rank_file(recording, rank):
    (path,) = Path(recording).glob(f"*.lpjob/{rank}.lprec")
    return path


def packs(recording):
    return list(Path(recording).glob("*.lpjob/*.lppack"))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Only the last rank runs `shares`, so its source is kept only if that rank is heard."""
    folder = tmp_path_factory.mktemp("job") / "rec"
    for rank in range(RANKS - 1):
        record("awk", "BEGIN { while (i++ < 5e5); }", to=folder, under=as_rank(rank))
    record(SHARES, 100, to=folder, under=as_rank(RANKS - 1))
    return folder


@pytest.fixture(scope="module")
def expected(job):
    return answers(job)


@pytest.fixture(scope="module")
def own_and_other_mpi():
    need("ldd")
    if not HELPER.exists():
        pytest.skip("lastprof was built without MPI")
    return (MPICH, OPEN_MPI) if "libmpich" in run("ldd", HELPER).stdout else (OPEN_MPI, MPICH)


def test_one_core_and_few_descriptors_give_the_same_report(job, expected):
    need("taskset", "prlimit")
    assert answers(job, under=("prlimit", "--nofile=12", "taskset", "-c", CPUS[0])) == expected


def test_only_the_second_executable_links_mpi(own_and_other_mpi):
    assert "libmpi" in run("ldd", HELPER).stdout and "libmpi" not in run("ldd", LASTPROF).stdout


@pytest.mark.parametrize("processes", [1, 2, 3, RANKS + 1])
def test_merge_by_mpi_gives_the_same_reports(job, expected, own_and_other_mpi, processes):
    before = contents(job)
    lastprof("merge", job, "-o", "out", under=own_and_other_mpi[0].mpirun(processes))
    assert len(packs("out")) == min(processes, RANKS)
    assert answers("out") == expected
    assert list(Path("out").rglob("sources/*-shares.c"))
    assert contents(job) == before


def test_under_another_mpi_rank_0_merges_alone(job, expected, own_and_other_mpi):
    done = lastprof("merge", job, "-o", "out", under=own_and_other_mpi[1].mpirun(2))
    assert done.stderr.count("merges alone") == 1
    assert answers("out") == expected


def test_a_failure_under_mpi_is_said_once(job, own_and_other_mpi):
    done = lastprof("merge", job, "-o", job, under=own_and_other_mpi[0].mpirun(2), status=1)
    assert done.stderr.count("to be merged") == 1


def test_a_moved_install_finds_the_mpi_executable(job, own_and_other_mpi, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    os.rename("first", "second place")
    os.symlink(tmp_path / "second place/bin/lastprof", "link")
    run(*own_and_other_mpi[0].mpirun(2), "./link", "merge", job, "-o", "out")
    assert len(packs("out")) == 2


def test_without_the_mpi_executable_rank_0_merges_alone(job):
    shutil.copy(LASTPROF, "lastprof")
    assert run(*as_rank(1, 2), "./lastprof", "merge", job, "-o", "out").stderr == ""
    assert not Path("out").exists()
    done = run(*as_rank(0, 2), "./lastprof", "merge", job, "-o", "out")
    assert_says(done.stderr, "alone", HELPER.name)
    assert sorted(report("out", "rank").values("rank")) == list(range(RANKS))


def test_damaged_and_foreign_files_are_named_and_left_out(job):
    shutil.copytree(job, "rec")
    record(SHARES, 20, to="other", under=as_rank(0, job="two"))
    damaged, foreign = rank_file("rec", 1), rank_file("rec", 0)
    damaged.write_bytes(damaged.read_bytes()[:40])
    shutil.copy(rank_file("other", 0), foreign)
    assert_says(lastprof("merge", "rec", "-o", "out").stderr, damaged)
    for recording in "rec", "out":
        table = report(recording, "rank")
        assert sorted(table.values("rank")) == [2, 3]
        assert_says(table.notes, f"{damaged} is cut", f"{foreign} is of another job")


def test_a_merged_recording_stands_alone():
    source = Path(shutil.copy(SOURCES / "shares.c", "own.c")).resolve()
    record(compile_program("cc", source, "-g", "-D_GNU_SOURCE"), 100)
    summary = lastprof("report", "rec").stdout
    lastprof("merge", "rec", "-o", "out")
    lastprof("merge", "out", "-o", "bare", "--no-source")
    shutil.rmtree("rec")
    source.unlink()
    os.unlink("program")
    assert lastprof("report", "out").stdout == summary
    assert lastprof("report", "bare").stdout != summary
    assert not list(Path("bare").rglob("sources"))
    assert_says(lastprof("report", "out", "--by", "time", status=1).stderr, "merged", "times")


def test_counts_are_spread_and_merged_with_their_times():
    for rank, n in enumerate([3000, 9000]):
        lastprof("stat", "-e", "page-faults", "--interval", "10ms", "--save", "rec", "--", FAULTS,
                 n, under=as_rank(rank, 2))
    lastprof("merge", "rec", "-o", "out")
    assert report("out", "time,rank").rows == report("rec", "time,rank").rows
    low, high = report("rec", "rank").values("page_faults")
    (row,) = report("out", "host", "--across", "rank").rows
    assert [row[name] for name in ("n", "min", "max", "max_rank")] == [2, low, high, 1]


def test_repeats_are_averaged_before_threads_are_compared():
    lastprof("stat", "-e", "page-faults", "--by", "thread", "--repeat", 2, "--save", "rec", "--",
             PROGRAMS / "faulting_threads", 1000)
    (row,) = report("rec", "host", "--across", "thread").rows
    assert (row["n"], row["max_thread"], row["max"]) == (4, 3, pytest.approx(4000, rel=0.05))


def test_a_recording_is_replaced_only_by_force(job, shares_recording):
    shutil.copytree(shares_recording, "out")
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    assert_says(lastprof("merge", job, "-o", "out", status=1).stderr, "--force")
    lastprof("merge", "absent", "-o", "out", "--force", status=1)
    assert contents("out") == before
    lastprof("merge", job, "-o", "out", "--force")
    assert len(report("out", "rank").rows) == RANKS and Path("out/notes.txt").exists()


@pytest.mark.parametrize("out", ["rec", "link", "new/../rec", "{job}", "{job}/files/new"])
def test_the_input_is_never_the_output(job, out):
    shutil.copytree(job, "rec")
    os.symlink("rec", "link")
    out = out.format(job=rank_file("rec", 0).parent)
    assert_says(lastprof("merge", "rec", "-o", out, "--force", status=1).stderr, "another folder")
    assert contents("rec") == contents(job)


def test_a_failed_merge_leaves_the_old_recording(job, shares_recording):
    shutil.copytree(shares_recording, "out")
    small_files = "sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh"
    done = lastprof("merge", job, "-o", "out", "--force", under=small_files, status=1)
    assert_says(done.stderr, "cannot write")
    assert contents("out") == contents(shares_recording)
