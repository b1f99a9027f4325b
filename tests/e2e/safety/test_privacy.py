"""Source text and arguments reach only those who could read them already."""
import gzip
import html
import os
import re
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

import mpi
from harness import SOURCES, TIMER, assert_says, compile_program, lastprof, need, record, run
from report_folder import copy_unlisted, with_gnuplot

MARKER = "Zq7xKv"
PRIVATE, GROUP, EVERYONE = 0, 0o040, 0o044


@pytest.fixture(autouse=True)
def usual_umask():
    need("gnuplot", "zstd")
    old = os.umask(0o022)
    yield
    os.umask(old)


def marked_copy(source, folder="src"):
    """Copies a program and its header, with a comment at the start of every line of code."""
    for name in source, "work.h":
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (SOURCES / name).read_text()
        path.write_text(re.sub(r"^(?! \*)", f"/*{MARKER}*/", text, flags=re.M))
    return Path(folder, source).resolve()


def decoded(content):
    """The bytes, unpacked and with the escapes of JSON, HTML and gnuplot undone."""
    if content.startswith(b"\x7fELF"):
        return content.decode("latin-1")
    if content.startswith(b"\x1f\x8b"):
        content += gzip.decompress(content)
    start = content.find(b"\x28\xb5\x2f\xfd")
    if start >= 0:
        content += subprocess.run(["zstd", "-dcf"], input=content[start:],
                                  capture_output=True).stdout
    text = html.unescape(content.decode("utf-8", "replace")).replace("\u2060", "")
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)


def files_with_source(*folders):
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert paths
    return [path for path in paths if MARKER in decoded(path.read_bytes())]


def assert_no_source(done, *folders):
    assert MARKER not in done.stdout + done.stderr
    assert not files_with_source(*folders)


def check_no_source(run_with):
    """`run_with` runs the program into a folder. Returns the summary that may show sources."""
    shown = run_with("open", [])
    assert Path("open/report/index.html") in files_with_source("open")
    assert_no_source(run_with("bare", ["--no-source"]), "bare")

    assert_no_source(lastprof("merge", "open", "-o", "merged", "--no-source"), "merged")
    shutil.copytree("open/report", "earlier")
    for out in "fresh", "earlier":
        assert_no_source(lastprof("plot", "open", "-o", out, "--no-source"), out)
    assert_no_source(lastprof("plot", "open", "--no-source"), "open/report")
    assert_no_source(run_with("open", ["--no-source", "--force"]), "open")
    return shown.stderr


def test_no_source_with_stacks_and_probes():
    program = compile_program("gcc", marked_copy("shares.c"), "-g")
    flags = "-g", "--heap", "--io", "--locks", "--off-cpu"
    assert MARKER in check_no_source(
        lambda to, more: record(program, 100, verb="run", to=to, flags=(*flags, *more)))


def test_no_source_with_findings():
    program = compile_program("g++", marked_copy("complex_walk.cpp"), "-g")
    summary = check_no_source(
        lambda to, more: record(program, 1200, verb="run", to=to, flags=("-F", 4000, *more)))
    assert_says(summary, "Strided walk")


def test_no_source_in_an_mpi_job():
    program = mpi.MPICH.compile(marked_copy("mpi/uneven.c"), Path.cwd())

    def run_with(to, more):
        arguments = "run", "-o", to, *TIMER, "-g", "--heap", *more
        return run(*mpi.isolated(),
                   *mpi.job_command("inside", mpi.MPICH.launcher(2), arguments, program, 60))

    summary = check_no_source(run_with)
    assert "Load imbalance" in summary and MARKER in summary


def test_no_source_replaces_a_page_that_has_no_list(built):
    copy_unlisted("report", "out")
    assert "volatile long" in Path("out/index.html").read_text()
    lastprof("plot", "rec", "-o", "out", "--no-source")
    assert not any("volatile long" in path.read_text() for path in Path("out").iterdir())


def test_recording_without_sources_stays_so(built):
    record(built, verb="run", to="bare", flags=["--no-source"])
    record(built, to="unreported", flags=["--no-source"])
    lastprof("merge", "rec", "-o", "merged", "--no-source")
    for recording in "bare", "unreported", "merged":
        assert_says(lastprof("plot", recording).stderr, "--no-source")
        lastprof("plot", recording, "-o", f"{recording}/./report/")
        lastprof("plot", recording, "-o", f"{recording}-shown")
        assert files_with_source(f"{recording}-shown")
        lastprof("merge", recording, "-o", f"{recording}-again")
        done = lastprof("plot", f"{recording}-again")
        assert_no_source(done, recording, f"{recording}-again")


@pytest.fixture
def built():
    """A program without arguments, whose source everyone can read; and its recording."""
    Path("src").mkdir()
    Path("src/app.c").write_text(
        f"int main(void) {{ for (volatile int i = 0; i < 40000000; i++); }} /* {MARKER} */\n")
    program = compile_program("gcc", Path("src/app.c").resolve(), "-g")
    record(program, flags=["-g"])
    return program


def readers(*paths):
    """The read bits of group and others, which must be the same for all files there."""
    files = [path for top in map(Path, paths) for path in [top, *top.rglob("*")] if path.is_file()]
    (bits,) = {path.stat().st_mode & 0o044 for path in files}
    return bits


def other_group():
    groups = {4242} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    return min(groups, default=os.getegid())


@pytest.mark.parametrize("old_report", [False, True])
def test_report_in_an_open_folder_is_private(built, old_report):
    Path("open").mkdir()
    if old_report:
        copy_unlisted("report", "open/report")
    record(built, verb="run", to="open", umask=0)
    assert readers("open/report") == PRIVATE
    assert stat.S_IMODE(Path("open/report").stat().st_mode) == 0o700


def test_counts_in_an_open_folder_are_private(built):
    Path("open").mkdir()
    lastprof("stat", "--interval", "20ms", "--save", "open", "--format", "csv", "-o", "series.csv",
             "--", built, "password")
    assert readers("open/report", "series.gp", "series.svg") == PRIVATE


def test_report_of_a_shared_recording_is_shared_with_the_same_group(built):
    Path("src/app.c").chmod(0o600)
    lastprof("plot", "rec")
    run("chgrp", "-R", other_group(), "rec")
    run("chmod", "-R", "g+rX", "rec")
    lastprof("plot", "rec")
    assert readers("rec/report") == GROUP
    assert Path("rec/report/index.html").stat().st_gid == other_group()


def test_sharing_a_recording_shares_no_source_that_it_lacked(built):
    Path("src/app.c").chmod(0o600)
    for kept in Path("rec").glob("*/files/sources"):
        shutil.rmtree(kept)
    run("chmod", "-R", "a+rX", "rec")
    lastprof("plot", "rec")
    assert readers("rec/report") == PRIVATE


@pytest.mark.parametrize("file_mode, folder_mode, wanted", [
    (0o644, 0o755, EVERYONE), (0o644, 0o711, EVERYONE), (0o600, 0o755, PRIVATE),
    (0o640, 0o755, GROUP), (0o644, 0o700, PRIVATE), (0o644, 0o750, GROUP), (0o604, 0o755, PRIVATE)])
def test_report_elsewhere_is_as_readable_as_its_source(built, file_mode, folder_mode, wanted):
    for path, mode in ("src/app.c", file_mode), ("src", folder_mode):
        os.chown(path, -1, other_group())
        os.chmod(path, mode)
    said = lastprof("plot", "rec", "-o", "out").stderr
    assert files_with_source("out") and readers("out") == wanted
    assert ("chmod" in said) == (wanted != EVERYONE)
    if wanted == GROUP:
        assert Path("out/index.html").stat().st_gid == other_group()


def test_umask_still_holds(built):
    lastprof("plot", "rec", "-o", "out", umask=0o077)
    assert readers("out") == PRIVATE


def test_source_and_folder_of_different_groups(built):
    os.chown("src", -1, other_group())
    os.chmod("src", 0o750)
    os.chmod("src/app.c", 0o640)
    lastprof("plot", "rec", "-o", "out")
    assert readers("out") == (GROUP if other_group() == os.getegid() else PRIVATE)


def let_user_read(path, kind):
    """A POSIX access list with an entry for a further user, and none for the group or others."""
    entries = (1, 7, 0), (2, 5, os.geteuid()), (4, 0, 0), (16, 5, 0), (32, 0, 0)
    os.setxattr(path, f"system.posix_acl_{kind}",
                struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries))


@pytest.mark.parametrize("path, kind", [("src/app.c", "access"), ("out", "default")])
def test_mask_of_an_access_list_is_not_taken_for_the_group(built, path, kind):
    Path("out").mkdir()
    os.chmod("src/app.c", 0o640)
    try:
        let_user_read(path, kind)
    except OSError as error:
        pytest.skip(f"no access lists here: {error}")
    lastprof("plot", "rec", "-o", "out")
    assert readers("out") == PRIVATE


@pytest.mark.parametrize("change", ["removed", "replaced"])
def test_copy_whose_original_cannot_be_checked_is_private(built, change):
    lastprof("merge", "rec", "-o", "merged")
    run("chmod", "-R", "a+rX", "merged")
    os.unlink("src/app.c")
    if change == "replaced":
        Path("src/app.c").write_text("public\n")
    lastprof("plot", "merged", "-o", "out")
    assert files_with_source("out") and readers("out") == PRIVATE


def test_arguments_within_a_script_are_as_private_as_the_recording(built):
    Path("job.sh").write_text(f"#!/bin/sh\n{built} --password=x\nsleep 0.3\ntrue\n")
    Path("job.sh").chmod(0o700)
    record("./job.sh", to="secret")
    lastprof("plot", "secret", "-o", "out", "--no-source")
    assert readers("out") == PRIVATE


def test_arguments_are_as_private_as_the_recording(built):
    record(built, "--password=x", to="secret", flags=["-g"])

    def write_all(recording, out):
        lastprof("plot", recording, "-o", out, "--no-source")
        lastprof("diff", "rec", recording, "-o", out)
        lastprof("diff", "--scaling", "--workers", "1,2", recording, "rec", "-o", out)
        Path(out, "old").touch()
        for name in "old", "new":
            lastprof("export", recording, "--format", "callgrind", "-o", f"{out}/{name}")
        return readers(out)

    assert write_all("rec", "plain") == EVERYONE
    assert write_all("secret", "closed") == PRIVATE
    run("chmod", "-R", "a+rX", "secret")
    assert write_all("secret", "shared") == EVERYONE


def test_export_keeps_the_mode_of_the_file_that_it_replaces(built):
    for mode in 0o600, 0o664:
        Path("old").touch()
        Path("old").chmod(mode)
        lastprof("export", "rec", "--format", "folded", "-o", "old")
        assert stat.S_IMODE(Path("old").stat().st_mode) == mode


def test_nothing_is_readable_while_it_is_written(built):
    Path("src/app.c").chmod(0o600)
    Path("out").mkdir()
    here = Path.cwd()
    watcher = with_gnuplot(
        f"""'{shutil.which("gnuplot")}' "$@"; cd '{here}'; find out -type f >>all
        find out -type d ! -perm /011 -prune -o -type f -perm /044 -print >>readable""")
    lastprof("plot", "rec", "-o", "out", env=watcher, umask=0)
    assert "lines.svg" in Path("all").read_text()
    assert Path("readable").read_text() == ""
    assert readers("out") == PRIVATE
