"""The installed tree, and what the program says about itself."""
import os
import shlex
from pathlib import Path

import pytest

from harness import (BUILD, SHARES, SOURCE, TIMER, assert_known_shares, assert_says, lastprof, need,
                     record, report, run)

EXAMPLE = SOURCE / "examples/regions.c"


def test_installed_tree_can_be_moved(tmp_path):
    need("cmake", "gnuplot")
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    os.rename("first", "second place")
    run("second place/bin/lastprof", "run", "-o", "rec", *TIMER, "--", SHARES, 300)
    assert_known_shares()
    assert os.path.getsize("rec/report/functions.svg") > 0


@pytest.fixture
def moved_tree(tmp_path):
    need("cmake")
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return Path("first").rename(tmp_path / "second")


def assert_example_has_regions(program):
    record(program)
    assert report(by="region").row(region="rows")["region_calls"] == 5


def test_library_through_pkg_config(moved_tree):
    need("pkg-config", "cc", "gfortran")
    (package,) = moved_tree.rglob("lastprof.pc")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", package).stdout)
    flags.append(f"-Wl,-rpath,{package.parents[1]}")
    run("cc", "-O2", EXAMPLE, *flags, "-o", "program")
    assert_example_has_regions("./program")
    Path("small.f90").write_text("use lastprof\ncall lastprof_pause()\nend\n")
    run("gfortran", "small.f90", *flags, "-o", "small")
    assert_says(lastprof("stat", "--", "./small").stderr, "lastprof_pause")
    assert (moved_tree / "include/lastprof/lastprof.f90").exists()


def test_library_through_cmake(moved_tree):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(lastprof 0.1 REQUIRED)
        add_executable(program "{EXAMPLE}")
        target_link_libraries(program lastprof::lastprof)""")
    run("cmake", "-S", ".", "-B", "built", f"-DCMAKE_PREFIX_PATH={moved_tree}")
    run("cmake", "--build", "built")
    assert_example_has_regions("built/program")


def test_library_exports_only_versioned_api_and_needs_only_libc():
    need("nm", "readelf")
    library = BUILD / "probes/liblastprof.so"
    names = run("nm", "-D", "--defined-only", "--format=posix", library).stdout.splitlines()
    names = [line.split()[0] for line in names if not line.startswith("LASTPROF_")]
    assert len(names) == 8
    assert all(name.startswith("lastprof_") and name.endswith("@@LASTPROF_1") for name in names)
    needed = run("readelf", "-d", library).stdout
    assert "libc.so" in needed and "papi" not in needed and "glib" not in needed


def test_version():
    name, version = lastprof("--version").stdout.split()[:2]
    assert name == "lastprof" and version[0].isdigit()


@pytest.mark.parametrize("command, words", [
    ([], ["run", "record", "report", "plot"]),
    (["run"], ["--output", "--pin", "--delay", "--max-size", "--force"]),
    (["record"], ["--output", "--pin", "--delay", "--max-size", "--force"]),
    (["report"], ["--by", "--where", "--sort", "--top", "--format"]),
    (["plot"], ["--output"]),
])
def test_help(command, words):
    assert_says(lastprof(*command, "--help").stdout, *words)
