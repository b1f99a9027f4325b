"""The installed tree and the packages. scripts/check-install builds them from scratch."""
import os
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from harness import (BUILD, SHARES, SOURCE, SOURCES, TIMER, assert_known_shares, assert_says,
                     lastprof, need, record, report, run)
from probed import HEAP, KNOWN_HEAP, PROBED, on_line

EXAMPLE = SOURCE / "examples/regions.c"


@pytest.fixture(scope="module")
def moved_tree(tmp_path_factory):
    need("cmake")
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    need("cpack", "dpkg-deb", "dpkg-shlibdeps", "file")
    folder = tmp_path_factory.mktemp("deb")
    # Compression would take most of this file's time.
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", folder,
        "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")
    (package,) = folder.glob("lastprof_*.deb")
    return package


@pytest.fixture(scope="module", params=["moved", "unpacked"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    if request.param == "moved":
        return shutil.copytree(request.getfixturevalue("moved_tree"), folder / "tree", True)
    run("dpkg-deb", "-x", request.getfixturevalue("deb"), folder / "root")
    return (folder / "root/usr").rename(tmp_path_factory.mktemp("unpacked") / "usr")


def installed(prefix, *arguments):
    return run(prefix / "bin/lastprof", *arguments)


def test_main_job(prefix):
    need("gnuplot")
    installed(prefix, "run", "-o", "rec", *TIMER, "--", SHARES, 300)
    assert_known_shares()
    assert os.path.getsize("rec/report/functions.svg") > 0


def test_heap_probe(prefix):
    installed(prefix, "record", "-o", "rec", *TIMER, "--heap", "--", PROBED)
    assert on_line(report(by="line"), "large", *HEAP) == KNOWN_HEAP["large"]


def test_python_agent(prefix):
    done = installed(prefix, "record", "-o", "rec", *TIMER, "--", sys.executable, "-c",
                     "import gc; [gc.collect() for _ in range(700)]")
    assert report(by="process").total("gc_count") >= 700, done.stderr


def test_java_agent(moved_tree):
    need("java", "javac")
    run("javac", "-d", ".", SOURCES / "Shares.java")
    installed(moved_tree, "record", "-o", "rec", *TIMER, "--", "java", "-cp", ".", "Shares")
    assert any("three" in name for name in report().values("function"))


def test_manual_and_completion_are_installed(prefix):
    need("man")
    found = run("man", "-M", prefix / "share/man", "-w", "lastprof", "lastprof-run")
    assert [Path(page).name for page in found.stdout.splitlines()] == ["lastprof.1",
                                                                       "lastprof-run.1"]
    assert (prefix / "share/bash-completion/completions/lastprof").exists()


def test_deb_names_its_dependencies(deb):
    assert_says(run("dpkg-deb", "-f", deb, "Depends").stdout,
                "libpapi", "libpfm4", "libhwloc", "libdw1", "libglib2.0", "libjansson", "libzstd")
    assert_says(run("dpkg-deb", "-f", deb, "Recommends").stdout, "gnuplot", "binutils", "valgrind")
    assert all(" root/root " in line for line in run("dpkg-deb", "-c", deb).stdout.splitlines())


def test_source_archive_has_the_sources_and_no_build():
    need("cpack")
    run("cpack", "--config", BUILD / "CPackSourceConfig.cmake", "-B", Path.cwd())
    (archive,) = Path().glob("lastprof-*.tar.gz")
    with tarfile.open(archive) as tar:
        names = {name.partition("/")[2] for name in tar.getnames()}
    assert {"CMakeLists.txt", "scripts/build", "cli/manual/run.txt", ".ci/run"} <= names
    assert not [name for name in names if re.search(r"^\.git(/|$)|CMakeCache|\.pyc?[co]$", name)]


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
