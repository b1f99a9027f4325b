"""The text beside the counts is the one that was compiled, or there is none and the reason."""
import os
import shutil
from pathlib import Path

import pytest

from harness import (assert_says, contents, lastprof, need, record, recorder, run, started,
                     wait_until)

HOT = "sum = sum * 3 + i;"
C_TEXT = f"""volatile long sum;

__attribute__((noinline)) void spin(long n)
{{
    for (long i = 0; i < n; i++)
        {HOT}
}}
"""
MAIN = "int main(int argc, char **argv) { spin(40000000L * argc); return !argv; }\n"
FORTRAN_BODY = "do i = 1, n\n  x = x * 1.0000001d0 + 1d-9\nend do\n"
FORTRAN_TEXT = """program heat
  implicit none
  integer :: i, n
  real(8) :: x
  x = 1
  n = 30000000 + command_argument_count()
  include 'body.h90'
  print *, x
end program
"""


def build(*command, source="hot.c"):
    need(command[0])
    run(*command, "-O1", Path(source).resolve(), "-o", "app")


def edit(path, old, new):
    """Later than the build, however coarse the file system's clock."""
    path = Path(path)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(0, max(path.stat().st_mtime_ns, os.stat("app").st_mtime_ns + 1)))


def copy_to_scratch(keep_original=False):
    os.mkdir("scratch")
    shutil.copy("app", "scratch/app")
    latest = max(path.stat().st_mtime_ns for path in Path().iterdir())
    os.utime("scratch/app", ns=(0, latest + 1))
    if not keep_original:
        os.remove("app")
    return "scratch/app"


def everything_said():
    return lastprof("report", "rec").stdout, lastprof("annotate", "rec").stdout


def assert_shown(text):
    for said in everything_said():
        assert text in said and "left out" not in said, said


def assert_withheld(text, *reason):
    for said in everything_said():
        assert text not in said
        assert_says(" ".join(said.split()), "warning", *reason)


def kept_sources():
    return [path.read_text() for path in Path("rec").glob("*.lpjob/files/sources/[!.]*")]


@pytest.mark.parametrize("compiler", ["gcc -g", "clang -g", "clang -gdwarf-4"])
@pytest.mark.parametrize("edited", ["hot.c", "spin.h"])
def test_edit_is_found_though_the_binary_was_copied(compiler, edited):
    Path("spin.h").write_text(C_TEXT)
    Path("hot.c").write_text((C_TEXT if edited == "hot.c" else '#include "spin.h"\n') + MAIN)
    build(*compiler.split())
    edit(edited, "    for (", "    n += 2;\n    for (")
    done = record(copy_to_scratch(), verb="run")

    assert_says(" ".join(done.stderr.split()), edited, "has changed")
    assert_withheld("i < n", edited, "has changed")
    assert not any("n += 2" in text for text in kept_sources())
    assert b"n += 2" not in b"".join(contents("rec/report").values())


def test_edit_that_moves_nothing_is_found_by_the_checksum():
    Path("hot.c").write_text(C_TEXT + MAIN)
    build("clang", "-gdwarf-5")
    edit("hot.c", "* 3", "* 5")
    record(copy_to_scratch())
    assert_withheld("sum * 5", "checksum")

    edit_time = os.stat("scratch/app").st_mtime_ns + 10**9
    Path("hot.c").write_bytes((C_TEXT + MAIN).replace("\n", "\r\n").encode())
    os.utime("hot.c", ns=(0, edit_time))
    assert_shown(HOT)


def test_edit_that_moves_nothing_is_found_by_the_original_binary():
    Path("hot.c").write_text(C_TEXT + MAIN)
    build("gcc", "-g", "-Wl,--build-id")
    edit("hot.c", "* 3", "* 5")
    record(copy_to_scratch(keep_original=True))
    assert_withheld("sum * 5", "newer")


def test_fortran_include_is_a_source_and_is_judged():
    Path("heat.f90").write_text(FORTRAN_TEXT)
    Path("body.h90").write_text(FORTRAN_BODY)
    build("gfortran", "-g", source="heat.f90")
    record(copy_to_scratch())
    assert_shown("x = x * 1.0000001d0")

    dated = os.stat("body.h90")
    Path("body.h90").write_text("! One step\n" + FORTRAN_BODY)
    os.utime("body.h90", ns=(0, dated.st_mtime_ns))
    assert_withheld("do i = 1, n", "body.h90", "has changed")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_that_a_generator_has_renumbered_are_not_held_against_a_source(compiler):
    Path("origin.c").write_text("the generator's input\n" * 9)
    Path("hot.c").write_text(f'#line 1 "{Path.cwd()}/origin.c"\n' + C_TEXT + MAIN)
    build(compiler, "-g")
    record("./app")
    assert_shown("the generator's input")


def test_two_builds_in_one_recording_share_no_text():
    Path("hot.c").write_text(C_TEXT + MAIN)
    build("clang", "-gdwarf-5")
    os.rename("app", "old")
    Path("hot.c").write_text("\n\n" + C_TEXT + MAIN)
    build("clang", "-gdwarf-5")
    record("sh", "-c", "./old; ./app", verb="run")

    assert HOT in lastprof("annotate", "rec", "--where=module=app").stdout
    assert "i < n" not in lastprof("annotate", "rec", "--where=module=old").stdout


def test_summary_says_that_a_source_is_not_found():
    Path("hot.c").write_text(C_TEXT + MAIN)
    build("gcc", "-g")
    os.remove("hot.c")
    assert record("./app", verb="run").stderr.count("not found") == 1


def run_while(change, verb="record", flags=(), end=None):
    """The sources change once the recorder has had its chance, and before the job ends."""
    Path("idle.c").write_text("int idle(void) { return 1; }\n")
    Path("hot.c").write_text(C_TEXT + MAIN)
    build("gcc", "-g", "idle.c")

    script = "./app; echo ready; read go; true"
    with started(recorder("sh", "-c", script, verb=verb, flags=flags)) as job:
        assert job.stdout.readline() == "ready\n"
        # Samples are flushed a second after the start.
        wait_until(lambda: "spin" in lastprof("report", "rec", "--by=function", status=None).stdout)
        change()
        if end:
            end(job)
        return job.communicate()[1]


@pytest.mark.parametrize("verb, change", [
    ("run", lambda: edit("hot.c", HOT, "edited = 1;\n")),
    ("record", lambda: edit("hot.c", "* 3", "* 5")),
    ("record", lambda: os.remove("hot.c"))])
def test_source_that_changes_during_the_run_is_kept_in_time(verb, change):
    said = run_while(change, verb)
    assert verb == "record" or HOT in said
    assert_shown(HOT)
    assert kept_sources() == [C_TEXT + MAIN]
    assert not list(Path("rec").rglob(".new-*"))


def test_rescued_source_outlives_a_killed_recorder():
    def kill(job):
        wait_until(kept_sources)
        job.kill()

    run_while(lambda: edit("hot.c", "* 3", "* 5"), end=kill)
    assert HOT in lastprof("annotate", "rec").stdout


@pytest.mark.parametrize("verb", ["run", "record"])
def test_no_source_rescues_nothing(verb):
    run_while(lambda: edit("hot.c", "* 3", "* 5"), verb, ["--no-source"])
    assert b"sum * " not in b"".join(contents("rec").values())
