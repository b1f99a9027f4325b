"""A report shows the text that was built or none, and --no-source keeps all text out."""
import os
import shutil
from pathlib import Path

import pytest

from harness import assert_says, contents, lastprof, need, record, report, run

HOT_LINE = "s += sqrt(i) * 2.0;"
C_TEXT = f"""#include <math.h>
int main(void) {{
    volatile double s = 0;
    for (long i = 0; i < 30000000; i++)
        {HOT_LINE}
    return 0;
}}
"""
FIXED_FORM = """      program x
      double precision s
      s = 0
      do 10 i = 1, 30000000
         s = s + sqrt(dble(i))
   10 continue
      print *, s
      end
"""
INCLUDER = "real(8) :: s = 0\nn = 30000000\ninclude 'k.h90'\nprint *, s\nend\n"
INCLUDED = "do i = 1, n\n   s = s + sqrt(real(i, 8)) * mod(i, 100)\nend do\n"


def annotated(*flags):
    done = lastprof("annotate", "rec", *flags, status=None)
    return " ".join((done.stdout + done.stderr).split())


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.mark.parametrize("original, copy", [("out/app", "scratch/app"), ("app", "scratch/run1"),
                                            ("../build/app", "scratch/run1")])
def test_the_original_of_a_copied_binary_dates_the_build(original, copy):
    for folder in "src/out", "src/scratch", "build":
        os.makedirs(folder)
    os.chdir("src")
    Path("c.c").write_text(C_TEXT)
    run("gcc", "-g", "c.c", "-lm", "-o", original)
    os.utime("c.c", (1e9, 1e9))
    os.utime(original, (1e9 + 1, 1e9 + 1))
    shutil.copy(original, copy)
    record(copy)
    assert HOT_LINE in annotated()

    edit("c.c", HOT_LINE, "s -= cbrt(i) + 7.0;")
    os.utime("c.c", (1e9 + 2, 1e9 + 2))
    record(copy, flags=("--force",))
    assert "cbrt" not in annotated()
    assert_says(annotated(), "newer than its binary")


@pytest.mark.parametrize("files, edited, old, new", [
    ({"x.f": FIXED_FORM}, "x.f", "      do 10", "      t = 0\n      u = 1\n      do 10"),
    ({"m.f90": INCLUDER, "k.h90": INCLUDED}, "k.h90", "do i", "t = 0\ndo i")], ids=["f", "h90"])
def test_shifted_fortran_is_found_without_any_date(files, edited, old, new):
    need("gfortran")
    for name, text in files.items():
        Path(name).write_text(text)
    run("gfortran", "-g", "-O2", next(iter(files)), "-o", "app")
    record("./app")
    assert "sqrt(" in annotated()

    edit(edited, old, new)
    os.utime("app")
    record("./app", flags=("--force",))
    assert "sqrt(" not in annotated()
    assert_says(annotated(), "has changed")


@pytest.mark.parametrize("separate", [False, True], ids=["within", "debug file"])
def test_no_source_leaves_out_embedded_text(separate):
    need("clang")
    Path("c.c").write_text(C_TEXT)
    run("clang", "-gdwarf-5", "-gembed-source", "c.c", "-lm", "-o", "app")
    if separate:
        run("objcopy", "--only-keep-debug", "app", "app.debug")
        run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")

    def holds_text(folder):
        return any(HOT_LINE.encode() in content for content in contents(folder).values())

    record("./app", to="full")
    lastprof("merge", "full", "-o", "kept")
    assert holds_text("kept")

    record("./app", flags=("--no-source",))
    lastprof("merge", "rec", "-o", "merged")
    lastprof("merge", "kept", "--no-source", "-o", "cleaned")
    for folder in "rec", "merged", "cleaned":
        assert not holds_text(folder), folder
        assert report(folder, "line").where(function="main", line=5)
